"""Data in memory reads as the same data does from a file."""

import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import shouldknow
from shouldknow import ShouldKnowError, read_data, sample
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.io.formats.jsonl import record_of
from tests.studies import study

ROWS = [{"text": "Good soup.", "label": "good"}, {"text": "Cold soup.", "label": "bad"}]
RELATIONS = sample.work_sample().only(sample.work_sample().instances[:12])
LOADERS = {
    "csv": pd.read_csv,
    "xlsx": pd.read_excel,
    "parquet": pd.read_parquet,
    "jsonl": lambda path: pd.read_json(path, lines=True),
    "huggingface": lambda path: pd.read_json(path, lines=True),
    "tacred": lambda path: json.loads(path.read_text()),
    "label-studio": lambda path: json.loads(path.read_text()),
}


@pytest.mark.parametrize("format", LOADERS)
def test_a_file_reads_the_same_once_it_is_loaded(format, tmp_path):
    shouldknow.write_data(RELATIONS, path := tmp_path / f"data.{format}", format=format)
    assert read_data(LOADERS[format](path)) == read_data(path)


@pytest.mark.parametrize("dataset", [RELATIONS, study(6), sample.review_sample()])
def test_to_pandas_reads_back_whole_or_in_part(dataset):
    frame = read_data([record_of(dataset, instance) for instance in dataset.instances]).to_pandas()
    assert read_data(frame) == dataset
    assert read_data(frame.iloc[1:4]) == dataset.only(dataset.instances[1:4])


@settings(max_examples=30)
@given(
    st.lists(st.tuples(st.text("ab é🙂\n\r'=,\"", max_size=8), st.sampled_from([0, 1, None])), min_size=1, max_size=4)
)
def test_every_kind_of_container_gives_the_same_items(pairs):
    rows = [{"text": f"{text}x", "label": label} for text, label in pairs]
    frame = pd.DataFrame(rows)
    kinds = (rows, iter(rows), frame, frame.convert_dtypes(), frame.astype("category"), pa.Table.from_pylist(rows))
    for data in kinds:
        found = [(i.id, i.text, i.label) for i in read_data(data).instances]
        assert found == [(str(n), f"{t}x", None if c is None else str(c)) for n, (t, c) in enumerate(pairs, 1)]


def test_pandas_own_values_become_plain_ones_and_the_frame_is_left_alone():
    frame = pd.DataFrame(
        {
            "Review": ["Good soup.", "Cold soup."],
            7: [np.True_, np.False_],
            "when": pd.to_datetime(["2024-05-01", None]),
            "stars": pd.array([5, None], dtype="Int64"),
            "highlights": [np.array([[0, 4]]), "Cold"],
        },
        index=pd.Index([2**60 + 1, 5], name="id"),
    )
    before = frame.copy()
    data = read_data(frame, columns={"label": 7})
    first, second = data.instances
    assert (first.id, first.label, second.label) == (str(2**60 + 1), "true", "false")
    assert (first.meta, second.meta) == ({"when": "2024-05-01T00:00:00", "stars": 5}, {})
    assert [judgment.highlights for judgment in data.judgments] == [{0}, {0}]
    pd.testing.assert_frame_equal(frame, before)


def test_highlights_may_be_a_list_of_phrases():
    rows = [{"text": "Good hot soup.", "label": "good", "highlights": ["Good", "soup"]}]
    for data in (rows, pd.DataFrame(rows)):
        assert read_data(data).judgments[0].highlights == {0, 2}


def test_a_series_of_strings_is_texts():
    assert [i.text for i in read_data(pd.Series(["Good.", "Cold."], name="body")).instances] == ["Good.", "Cold."]


def test_judgments_join_from_a_frame():
    judgments = pd.DataFrame({"id": [2, 2], "worker": ["kim", "lee"], "label": "bad", "highlights": ["Cold", None]})
    data = read_data(pd.DataFrame(ROWS), judgments=judgments)
    assert [(j.annotator, j.highlights) for j in data.judgments_of("2")] == [("kim", {0}), ("lee", set())]


def test_a_hugging_face_data_set_keeps_its_order_and_its_classes_names():
    datasets = pytest.importorskip("datasets", reason="the run on the lowest versions leaves it out")
    rows = {"sentence": ["Good.", "Cold.", "Soup."], "stars": [1, 0, -1]}
    data = datasets.Dataset.from_dict(rows).cast_column("stars", datasets.ClassLabel(names=["bad", "good"]))
    for chosen in (data.select([2, 0]), data.select([2, 0]).with_format("numpy")):
        assert [(i.text, i.label) for i in read_data(chosen).instances] == [("Soup.", None), ("Good.", "good")]
    with pytest.raises(ShouldKnowError, match="Choose one of them: train, test"):
        read_data(datasets.DatasetDict(train=data, test=data))
    with pytest.raises(ShouldKnowError, match="is streamed"):
        read_data(data.to_iterable_dataset())


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame({"utterance": ["Good."]}), r"Name one of utterance with columns=\{'text': 'NAME'\}\.$"),
        (pd.DataFrame({"text": ["Good.", None], "label": "a"}), "DataFrame, row 2"),
        (pd.DataFrame({"id": [1, 1], "text": ["a", "b"]}), "row 2: the id '1' is repeated from row 1"),
        (pd.DataFrame([["a", "b"]], columns=["text", "text"]), "two columns called 'text'"),
        (pd.DataFrame({"text": []}), "is empty"),
        ([{"text": "a"}, {"text": "half \ud83d"}], "list, row 2"),
        (["data.jsonl"], "row 1: is of type str"),
        (pd.Series([1]), "row 1: is of type int"),
        ({"text": ["Good."]}, "one dictionary"),
        (io.StringIO("text\nGood."), "Give a path, a DataFrame"),
        (Dataset(()), "Give a path, a DataFrame"),
    ],
)
def test_what_cannot_be_read_is_named(data, message):
    with pytest.raises(ShouldKnowError, match=message):
        read_data(data)
