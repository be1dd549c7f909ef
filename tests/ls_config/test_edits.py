"""Whatever people save over each other, nobody's answer is lost or replaced by one that could have been copied."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shouldknow.analysis.core.records import Judgment, Origin
from shouldknow.ls_config.editor.codec import Submission
from shouldknow.ls_config.editor.edits import saved_by, with_answer
from shouldknow.ls_config.payloads import StudioAnnotation

WHEN = datetime(2025, 1, 1, tzinfo=UTC)
PEOPLE = ("ann", "bob", "cy")
OWNER, ANN, BOB = 1, 2, 3


@given(st.lists(st.tuples(st.sampled_from(PEOPLE), st.integers(0, 3)), max_size=12), st.integers(0, 12))
def test_an_answer_made_unaided_gives_way_only_to_another_of_its_kind(saves, flagged_at):
    stored, authors, unaided, touched, knowing = [], {}, {}, {}, set()
    for step, (name, annotation) in enumerate(saves):
        new = Submission(Judgment("a", name, f"label {step}", origin=Origin.BLIND), annotation, WHEN)
        author, closed = authors.setdefault(annotation, name), step >= flagged_at
        versions = with_answer(stored, new, author=author, closed=closed, saw_others=False)
        stored = [s for s in stored if s.annotation_id != annotation] + versions
        if touched.setdefault(annotation, set()) - {name}:
            knowing.add(name)
        touched[annotation].add(name)
        if name not in knowing and not (closed and name in unaided):
            unaided[name] = new.judgment.label

        standing = [s.judgment for s in stored if not s.late]
        assert {j.annotator for j in standing} == {name for name, _ in saves[: step + 1]}
        assert set(unaided.items()) <= {(j.annotator, j.label) for j in standing if j.origin is Origin.BLIND}


@pytest.mark.parametrize(
    ("updated_by", "entry", "lead_time", "expected"),
    [
        (BOB, {"origin": "manual"}, 9, BOB),
        (BOB, {}, 4, BOB),
        (ANN, {"origin": "manual"}, 9, ANN),
        (OWNER, {"origin": "manual"}, 9, OWNER),
        (OWNER, {"origin": "manual"}, 4, None),
        (OWNER, {}, 9, None),
    ],
)
def test_who_saved_a_change(updated_by, entry, lead_time, expected):
    last = Submission(Judgment("a", "ann", "x"), 1, WHEN, digest="then", lead_time=4)
    times = {"created_at": WHEN, "updated_at": WHEN.replace(hour=1), "lead_time": lead_time}
    annotation = StudioAnnotation(id=1, result=[entry], completed_by=ANN, updated_by=updated_by, **times)
    assert saved_by(annotation, last, OWNER) == expected
