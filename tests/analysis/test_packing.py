import copy
import gc
import json
import pickle
import tracemalloc
from dataclasses import FrozenInstanceError, asdict, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from benchmarks.diagnose_scale import made_up
from shouldknow import AnalysisOptions, read_data, read_explanations
from shouldknow.analysis.assessment import assess_all
from shouldknow.analysis.core.garbage import collecting_seldom
from shouldknow.analysis.core.identity import digest, text_key
from shouldknow.analysis.core.records import Entity, Explanation, Flag, FlagKind, Instance, Judgment
from shouldknow.analysis.crowd.aggregation import CrowdSkills

FLOATS = st.floats(allow_nan=False)
POSITIONS = st.frozensets(st.integers(0, 300))
RECORDS = [
    Instance.from_words("1", ["Ada", "joined", "Acme"], subject=Entity(0, 1, "Person"), meta={"source": "news"}),
    Judgment("1", "ann", "works_for", frozenset({1, 700})),
    Explanation("1", "a", (0.1, -2.5, 0.0), {"a": 0.75, "b": 0.25}, settings={"seed": 3}, unread=frozenset({2})),
    Flag("1", FlagKind.LIKELY_ERROR, 40, "It may be wrong."),
]


@given(st.lists(FLOATS), st.dictionaries(st.text(), FLOATS | st.integers()), POSITIONS)
def test_an_explanation_gives_back_exactly_what_it_was_given(weights, figures, unread):
    made = Explanation("1", "a", tuple(weights), figures, unread=unread, diagnostics=figures)
    found = made.weights, made.probabilities, made.diagnostics
    assert repr(found) == repr((tuple(weights), figures, figures))
    assert (type(made.unread), made.unread) == (frozenset, unread)


@given(st.text(min_size=1), st.lists(st.tuples(st.integers(0, 70_000), st.integers(0, 70_000))))
def test_an_instance_keeps_its_offsets_and_its_keys(text, offsets):
    made = Instance("1", text, tuple(offsets))
    assert (made.offsets, made.word_count) == (tuple(offsets), len(offsets))
    assert made.words == tuple(text[start:end] for start, end in offsets)
    assert (made.content_key, made.text_key) == (digest(text, offsets, [None, None], None), text_key(text))


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: type(record).__name__)
def test_a_packed_record_behaves_as_a_plain_frozen_dataclass(record):
    kind, adapter = type(record), TypeAdapter(type(record))
    unpickled = object.__new__(kind)
    # The state in a pickle of a plain dataclass, with one of its cached values.
    unpickled.__setstate__(vars(record) | {"words": ()})
    stored = adapter.validate_json(adapter.dump_json(record))
    copies = [replace(record), kind(**vars(record)), copy.deepcopy(record), pickle.loads(pickle.dumps(record))]
    for other in (*copies, unpickled, stored):
        assert (other, hash(other), repr(other)) == (record, hash(record), repr(record))
    assert json.loads(json.dumps(asdict(record), default=list)) == json.loads(adapter.dump_json(record))
    for name in vars(record):
        with pytest.raises(FrozenInstanceError):
            setattr(record, name, None)


def test_an_assessed_sentence_takes_little_memory(tmp_path):
    def held(count):
        data, explained = tmp_path / "data.jsonl", tmp_path / "explanations.jsonl"
        for path, lines in zip((data, explained), zip(*map(made_up, range(count)), strict=True), strict=True):
            path.write_text("\n".join(map(json.dumps, lines)))
        dataset = read_data(data)
        items = assess_all(
            dataset, read_explanations(explained, dataset), options=AnalysisOptions(), skills=CrowdSkills()
        )
        assert all(item.instance.words and item.evidence for item in items)
        return items

    held(1000)
    tracemalloc.start()
    items = held(1000)
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert size < 3500 * len(items)


def test_overlapping_runs_leave_the_garbage_collector_as_it_was():
    before, first, second = gc.get_threshold(), collecting_seldom(), collecting_seldom()
    first.__enter__(), second.__enter__()
    assert gc.get_threshold() != before
    first.__exit__(None, None, None), second.__exit__(None, None, None)
    assert gc.get_threshold() == before
