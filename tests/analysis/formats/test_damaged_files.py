"""Whatever is done to a file, reading it gives records that can be written and read again, or a plain error."""

import json
import os
import random
import re
from contextlib import suppress

import pytest

from shouldknow import ShouldKnowError, read_data, write_data
from shouldknow.analysis.core import limits
from shouldknow.analysis.core.records import Dataset, Judgment
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.analysis.io import json_stream
from shouldknow.analysis.io.formats.registry import WRITABLE

ROUNDS = int(os.environ.get("SHOULDKNOW_FUZZ_ROUNDS", 40))
ODD = [None, True, -1, 0, 10**30, 1.5, float("nan"), "", " ", "x", "\n", "²", [], [[]], [1], ["x"], {}, {"a": 1}]
SCRAPS = ['"', ",", "\t", "\n", "\r", "[", "{", "<e1>", "</e2>", "$T$", "-1", "9" * 30, "²", "\\ud83d", "**", " ", ""]
SPAN = {"start": 0, "end": 3, "text": "Zoë", "labels": ["P"]}
DRAWN = [{"id": n, "type": "labels", "value": SPAN | {"start": n, "end": n + 3}} for n in (0, 4)]
TURN = {"start": "0", "end": "0", "startOffset": 0, "endOffset": 3, "text": "Zoë", "paragraphlabels": ["P"]}
READ_ONLY = {
    "drawn": json.dumps(
        {
            "data": {"text": "Zoë ran"},
            "annotations": [{"result": [*DRAWN, {"type": "relation", "from_id": 0, "to_id": 4}]}],
        }
    ),
    "json-min": json.dumps(
        [{"id": 1, "text": "Zoë", "label": "x", "marks": [SPAN], "annotator": 1, "annotation_id": 1}]
    ),
    "dialogue": json.dumps(
        {
            "data": {"chat": [{"author": "A", "text": "Zoë ran"}], "n": "c-1"},
            "annotations": [
                {
                    "result": [
                        {"from_name": "t", "to_name": "p", "type": "taxonomy", "value": {"taxonomy": [["a", "b"]]}},
                        {"from_name": "m", "to_name": "p", "type": "paragraphlabels", "value": TURN},
                    ]
                }
            ],
        }
    ),
    "prodigy-choice": json.dumps(
        {"text": "Zoë ran", "answer": "accept", "accept": [1], "options": [{"id": 1, "text": "x"}], "spans": [SPAN]}
    ),
    "prodigy-relations": json.dumps(
        {"text": "Zoë ran", "answer": "accept", "relations": [{"head_span": SPAN, "child_span": DRAWN[1]["value"]}]}
    ),
    "doccano": json.dumps(
        {
            "id": 1,
            "text": "🙂 ran",
            "entities": [{"id": n, "label": "P", "start_offset": n, "end_offset": n + 2} for n in (0, 3)],
            "relations": [{"from_id": 0, "to_id": 3, "type": "x"}],
        }
    ),
    "doccano-csv": "id,data,label\n1,Zoë ran,a#a",
    "xml": '<sentences><sentence><text>a b</text><aspectTerm polarity="x" from="0" to="1"/></sentence></sentences>',
    "xcrowd": "INPUT:id,INPUT:sentence,INPUT:label,INPUT:golden_label,INPUT:agg_annotation_str\n"
    """1:0,"between \'\'a\'\' and \'\'b\'\'?\n**a** **b**",x,x,"""
    '''"[{""weight"":1,""total"":1},{""weight"":0,""total"":1}]"''',
}


def sample(path, format):
    if format in READ_ONLY:
        return READ_ONLY[format].encode()
    entities = {"subject": (0, 3, "P"), "object": (12, 16, "O")}
    fields = dict(list(entities.items())[: {"eraser": 0, "semeval2014": 1}.get(format, 2)])
    instance = instance_from_text("a", "Zoë founded Acme", label="positive", meta={"k": "v"}, **fields)
    write_data(Dataset((instance,), (Judgment("a", "kim", "positive", frozenset({1}), "why"),)), path, format=format)
    return path.read_bytes()


def with_odd_value(value, chance):
    if not value or not isinstance(value, dict | list) or chance.random() < 0.1:
        return chance.choice(ODD)
    copy = value.copy()
    key = chance.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    copy[key] = with_odd_value(copy[key], chance)
    return copy


def damaged(content, chance):
    if content.startswith((b"PK", b"PAR1")):
        at = chance.randrange(len(content))
        return content[:at] + chance.randbytes(2) + content[at + 2 :]
    if content.startswith((b"{", b"[")) and chance.random() < 0.8:
        return json.dumps(with_odd_value(json.loads(content), chance)).encode()
    parts = re.split(r"(\W)", content.decode())
    for _ in range(chance.randint(1, 3)):
        parts[chance.randrange(len(parts))] = chance.choice(SCRAPS)
    return "".join(parts).encode()


@pytest.mark.parametrize("format", [*WRITABLE, *READ_ONLY])
def test_damage_never_gives_a_traceback(tmp_path, format):
    path, chance = tmp_path / "data", random.Random(0)
    path.write_bytes(content := sample(path, format))
    assert read_data(path).instances
    for _ in range(ROUNDS):
        path.write_bytes(damaged(content, chance))
        dataset = None
        with suppress(ShouldKnowError):
            dataset = read_data(path, negatives=True)
        if dataset:
            write_data(dataset, tmp_path / "again")
            assert read_data(tmp_path / "again").judgments == dataset.judgments, path.read_bytes()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"text": "a" * (limits.TEXT_CHARACTERS + 1)}, "the limit is 1,000,000"),
        ({"words": ["a" * 1000] * 1000}, "the limit is 1,000,000"),
        ({"text": "a", "label": "x" * 1001}, "at most 1000 characters"),
        ("text,label\na," + "x" * 1001, "too many for an id or a label"),
        ('{"text": "a", "x": ' + "[" * 64 + "]" * 64 + "}", "over 64 levels"),
        ("text" + ",x" * limits.COLUMNS, "over 2,000 columns"),
        (
            {
                "tokens": ["a"] * 1001,
                "entities": [{"start": n, "end": n + 1} for n in range(1001)],
                "relations": [{"type": "x", "head": 0, "tail": 1}],
            },
            "1,001 entities to pair",
        ),
    ],
    ids=range(7),
)
def test_the_caps(save, content, message):
    with pytest.raises(ShouldKnowError, match=message):
        read_data(save(content), negatives=True)


def test_the_caps_on_a_record_and_a_workbook(save, tmp_path, monkeypatch):
    sample(tmp_path / "book", "xlsx")
    sample(tmp_path / "columns", "parquet")
    monkeypatch.setattr(json_stream, "_PIECE", 10)
    monkeypatch.setattr(limits, "RECORD_CHARACTERS", 50)
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 50)
    for path in (save({"text": "a" * 99}), save("text\n" + "a" * 99, "table"), tmp_path / "book", tmp_path / "columns"):
        with pytest.raises(ShouldKnowError, match=r"one record has over|unpacks to over"):
            read_data(path)


@pytest.mark.parametrize("piece", [1, 7, 64])
@pytest.mark.parametrize("layout", ["array", "lines", "indented"])
def test_json_reads_the_same_in_pieces_of_any_size(save, monkeypatch, piece, layout):
    monkeypatch.setattr(json_stream, "_PIECE", piece)
    records = [{"text": f'"🙂" é {n}', "meta": {"n": -1.5e-7, "no": [None, False]}} for n in range(9)]
    lines = "\n".join(json.dumps(record, indent=1 if layout == "indented" else None) for record in records)
    dataset = read_data(save(json.dumps(records) if layout == "array" else lines))
    assert [{"text": i.text, "meta": i.meta} for i in dataset.instances] == records
    with pytest.raises(ShouldKnowError, match=f"line {lines.count(chr(10)) + 2}: this is not valid JSON"):
        read_data(save(lines + '\n{"text": "broken off"\n{"text": "a"}'))
