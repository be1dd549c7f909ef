"""Whatever a project can hold, its export is valid JSON and reads back."""

import json
import math
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shouldknow import ShouldKnowError, read_data, write_data
from shouldknow.analysis.core.records import Dataset, Decision, Judgment, Verdict
from shouldknow.analysis.report.tables import as_json
from tests.records import instances, relation, subsets

NAMES = st.sampled_from(["good", "bad", "7", "null", "a\0b", "a\u2028b", "x" * 5000])
META = st.recursive(
    st.floats() | st.sampled_from([math.nan, math.inf, 10**30, "", None]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=2),
    max_leaves=3,
)


def strictly(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


@st.composite
def projects(draw):
    fields = {"id": NAMES, "label": st.none() | NAMES, "group": NAMES, "query": st.sampled_from([None, "", "Why?"])}
    item = replace(draw(instances), meta={"score": draw(META)}, **draw(st.fixed_dictionaries(fields)))
    id, words = st.just(item.id), subsets(item)
    judgment = st.builds(
        Judgment,
        id,
        NAMES,
        NAMES | st.sampled_from(["", " "]),
        words,
        seconds=st.none() | st.floats(),
        counts=st.booleans(),
    )
    verdict = st.builds(Verdict, id, st.sampled_from(Decision), NAMES, st.none() | NAMES, st.none() | words)
    judgments = tuple(draw(st.lists(judgment, max_size=3, unique_by=lambda j: j.annotator)))
    verdicts = tuple(draw(st.lists(verdict, max_size=3)))
    return Dataset((item,), judgments, verdicts, unfinished=draw(st.frozensets(id, max_size=1)))


@settings(max_examples=60)
@given(projects())
def test_an_export_reads_back_with_its_gold_labels_answers_and_unfinished_tasks(project):
    with tempfile.TemporaryDirectory() as folder:
        write_data(project, path := Path(folder, "export.jsonl"))
        line, read = strictly(path.read_text()), read_data(path)
    (item,), (found,) = project.instances, read.instances
    assert line.get("label") == project.known_label(item.id)
    assert replace(found, meta=item.meta) == item
    assert (read.verdicts, read.unfinished) == (project.verdicts, project.unfinished)
    assert read.judgments == tuple(
        j if j.seconds is None or 0 <= j.seconds < math.inf else replace(j, seconds=None)
        for j in project.judgments
        if j.label.strip()
    )


@pytest.mark.parametrize("format", ["jsonl", "huggingface", "label-studio", "tacred", "opennre"])
def test_nan_and_infinity_are_written_as_null(tmp_path, format):
    item = replace(relation(label="founded"), meta={"scores": [math.nan, -math.inf, 1.5]})
    write_data(Dataset((item,)), tmp_path / "out", format=format)
    strictly((tmp_path / "out").read_text())
    assert read_data(tmp_path / "out").instances[0].meta["scores"] == [None, None, 1.5]


def test_figures_that_are_not_numbers_are_null_in_a_report():
    assert strictly(as_json({"f1": math.nan, "odds": math.inf})) == {"f1": None, "odds": None}


CORRECTED = {"text": "fine", "label": "good", "verdicts": [{"decision": "label_wrong", "label": "good"}]}


@pytest.mark.parametrize(("format", "gold"), [("jsonl", "bad"), ("huggingface", "bad"), ("csv", "good")])
def test_converting_an_export_keeps_the_correction_and_where_it_can_the_gold_label(save, tmp_path, format, gold):
    write_data(read_data(save(CORRECTED | {"aggregate": {"gold": "bad"}})), tmp_path / "out", format=format)
    read = read_data(tmp_path / "out")
    assert (read.instances[0].label, read.known_label("1")) == (gold, "good")


def test_a_label_that_was_edited_in_an_export_is_the_gold_label(save):
    assert read_data(save(CORRECTED | {"label": "so-so", "aggregate": {"gold": "bad"}})).instances[0].label == "so-so"
    assert read_data(save(CORRECTED)).unfinished is None


def test_a_key_that_would_be_too_deep_once_in_meta_is_refused(save):
    with pytest.raises(ShouldKnowError, match="nested too deeply"):
        read_data(save('{"text": "a", "x": ' + "[" * 63 + "]" * 63 + "}"))
