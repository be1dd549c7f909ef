"""Each format gives back what it has a place for, on arbitrary Unicode."""

import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from shouldknow import ShouldKnowError, read_data, write_data
from shouldknow.analysis.core.records import Dataset, Entity, Judgment
from shouldknow.analysis.core.text import instance_from_text, instance_from_words, split_words
from shouldknow.analysis.io.formats.registry import WRITABLE
from tests.records import relation, subsets, texts

TRICKY = st.sampled_from(["=1+1", "'=x", "-5", '"a"', "a;b|c", "_x000D_", "text", "[1]", "{", "@"])
WORDS = st.lists(
    st.text(st.characters(codec="utf-8", exclude_categories="CZ"), min_size=1, max_size=4) | TRICKY, min_size=2
)
TEXTS = (
    st.lists(texts | TRICKY | st.just("a\tb\nc"), min_size=2, max_size=3)
    .map(" ".join)
    .filter(lambda text: "\0" not in text)
)
META = st.fixed_dictionaries({}, optional={"source": TRICKY, "evaluation": st.booleans()})


@st.composite
def datasets(draw, *, words, entities):
    instances, judgments = [], []
    for number in range(draw(st.integers(1, 2))):
        content = draw(WORDS if words else TEXTS)
        offsets = [(n, n + 1) for n in range(len(content))] if words else split_words(content)
        assume(len(offsets) >= 2)
        places = draw(st.lists(st.sampled_from(offsets), min_size=entities, max_size=entities, unique=True))
        make = (lambda *entity: Entity(*entity)) if words else (lambda *entity: entity)
        fields = {role: make(*place, "T") for role, place in zip(("subject", "object"), places, strict=False)}
        fields |= {"label": "positive", "group": f"g{number}", "query": draw(st.none() | TRICKY), "meta": draw(META)}
        if words:
            fields["lines"] = draw(st.sets(st.integers(1, len(content) - 1), max_size=2))
        instances.append((instance_from_words if words else instance_from_text)(f"i{number}", content, **fields))
        for annotator in ("kim", "bo")[: draw(st.integers(0, 2))]:
            judgments.append(
                Judgment(f"i{number}", annotator, "positive", draw(subsets(instances[-1])), why="It says so")
            )
    return Dataset(tuple(instances), tuple(judgments), exhaustive=draw(st.booleans()))


def spans(instance):
    return [entity.positions for entity in instance.entities]


def each(view):
    return lambda dataset: [view(instance) for instance in dataset.instances]


def everything(dataset):
    return dataset


def instances_and_judgments(dataset):
    return dataset.instances, dataset.judgments


def evidence(dataset):
    marked = [{p for j in dataset.judgments_of(i.id) for p in j.highlights} for i in dataset.instances]
    return marked, [(i.id, i.text, i.words, i.query, i.label, i.group) for i in dataset.instances]


PAIR = each(lambda i: (i.id, i.words, i.entities, i.label, i.group, i.meta))
CASES = [
    *((name, words, 2, everything) for name in ("jsonl", "huggingface") for words in (True, False)),
    *((name, False, n, instances_and_judgments) for name, n in (("csv", 0), ("csv", 2), ("tsv", 1), ("xlsx", 2))),
    *(("parquet", False, n, instances_and_judgments) for n in (0, 2)),
    ("label-studio", False, 2, instances_and_judgments),
    ("eraser", True, 0, evidence),
    ("tacred", True, 2, PAIR),
    *(("opennre", words, 2, PAIR) for words in (True, False)),
    ("spert", True, 2, each(lambda i: (i.words, i.entities, i.label, i.group))),
    ("fewrel", True, 2, each(lambda i: (i.words, spans(i), i.label))),
    ("semeval2010", False, 2, each(lambda i: (i.id, i.text, spans(i), i.label))),
    ("semeval2014", True, 1, each(lambda i: (i.words, spans(i), i.label))),
]


def test_every_writer_has_a_case():
    assert {case[0] for case in CASES} == set(WRITABLE)


@pytest.mark.parametrize(("format", "words", "entities", "view"), CASES, ids=lambda v: getattr(v, "__name__", None))
@settings(max_examples=15)
@given(data=st.data())
def test_round_trip(format, words, entities, view, data):
    dataset = data.draw(datasets(words=words, entities=entities))
    assume(format != "semeval2010" or not any({"\r", "\n"} & set(i.text) for i in dataset.instances))
    with tempfile.TemporaryDirectory() as folder:
        write_data(dataset, Path(folder, "out"), format=format)
        assert view(read_data(Path(folder, "out"))) == view(dataset)


@pytest.mark.parametrize("format", ["tacred", "opennre", "fewrel", "spert", "semeval2010", "semeval2014", "eraser"])
def test_what_a_format_cannot_hold_is_refused_and_nothing_is_written(tmp_path, format):
    instance = relation(label="x") if format == "eraser" else replace(relation(label="x"), subject=None, object=None)
    with pytest.raises(ShouldKnowError, match="Use jsonl"):
        write_data(Dataset((instance,)), tmp_path / "out", format=format)
    assert not list(tmp_path.iterdir())
