import json
from datetime import date

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from shouldknow import ShouldKnowError
from shouldknow.analysis.core import limits
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.io.formats.datasets import read_data, write_data
from tests.records import relation

CLASSES = {"names": ["bad", "good"], "_type": "ClassLabel"}


def parquet(folder, columns, features=None):
    metadata = {"huggingface": json.dumps({"info": {"features": features}})} if features else None
    pq.write_table(pa.table(columns, metadata=metadata), folder / "data")
    return folder / "data"


@pytest.mark.parametrize(
    ("labels", "feature", "expected"),
    [
        ([1, 0, -1], CLASSES, ["good", "bad", None]),
        ([[1], [0], []], {"feature": CLASSES, "_type": "List"}, ["good", "bad", None]),
        ([1, 0, -1], {"dtype": "int64", "_type": "Value"}, ["1", "0", "-1"]),
        ([1.0, float("nan"), None], None, ["1", None, None]),
    ],
)
def test_classes_take_the_names_that_the_file_gives(tmp_path, labels, feature, expected):
    path = parquet(tmp_path, {"sentence": ["a", "b", "c"], "label": labels}, feature and {"label": feature})
    assert [instance.label for instance in read_data(path).instances] == expected


def test_other_columns_become_metadata(tmp_path):
    path = parquet(tmp_path, {"Said": [b"Hot soup"], "stars": [4], "day": [date(2024, 5, 1)], "tags": [["x"]]})
    (instance,) = read_data(path, columns={"text": "Said"}).instances
    assert (instance.text, instance.meta) == ("Hot soup", {"stars": 4, "day": "2024-05-01", "tags": ["x"]})


def test_our_lines_for_hugging_face_read_back_from_parquet(tmp_path):
    write_data(dataset := Dataset((relation(label="x"),)), tmp_path / "lines", format="huggingface")
    pd.read_json(tmp_path / "lines", lines=True, dtype=False).to_parquet(tmp_path / "data")
    assert read_data(tmp_path / "data") == dataset


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"text": ["a", "b"], "label": [0, 2]}, "row 2: the class 2 is not among the 2"),
        ({"text": ["a"], "label": [[0, 1]]}, "row 1: there are several labels"),
        ({"text": ["a", None], "label": [0, 1]}, "row 2: the text is empty"),
        ({"premise": ["a"], "label": [0]}, "premise, label with --column text=NAME"),
        ({"text": ["a"] * 3}, "or 2 rows"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, monkeypatch, columns, message):
    monkeypatch.setattr(limits, "PARQUET_ROWS", 2)
    with pytest.raises(ShouldKnowError, match=message):
        read_data(parquet(tmp_path, columns, {"label": CLASSES}))


@pytest.mark.parametrize(("columns", "label"), [(["topic"], "food"), (["topic", "tone"], None)])
def test_the_only_column_of_classes_is_the_label(tmp_path, columns, label):
    classes = {"_type": "ClassLabel", "names": ["travel", "food"]}
    features = dict.fromkeys(columns, classes) | {"tags": [classes]}
    table = pa.table({"text": ["Hot soup"], "tags": [[0, 1]]} | {column: [1] for column in columns})
    pq.write_table(
        table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})}), tmp_path / "t"
    )
    assert read_data(tmp_path / "t").instances[0].label == label
