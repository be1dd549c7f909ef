"""Flat JSON lines for Hugging Face `datasets`.

It takes a column's type from the first rows, so no cell is null or an empty list, and what varies is JSON in a string.
"""

from typing import IO, Any

from pydantic import BaseModel, Field, Json, JsonValue

from shouldknow.analysis.core.records import Dataset, Instance
from shouldknow.analysis.io.files import TextFile, json_text, write_json_lines
from shouldknow.analysis.io.formats import jsonl
from shouldknow.analysis.io.formats.base import Format, ReadOptions, has_keys, text_writer

VERSION = 1
_MARK = "shouldknow_huggingface"


class _Row(BaseModel):
    shouldknow_huggingface: int = Field(le=VERSION)
    id: JsonValue
    text: str
    words: list[str]
    label: JsonValue = None
    query: str = ""
    group: JsonValue = None
    pretokenised: bool
    details: Json[dict[str, JsonValue]]

    def record(self) -> dict[str, Any]:
        content = {"words": self.words} if self.pretokenised else {"text": self.text}
        return (
            self.details | content | {"query": self.query or None} | self.model_dump(include={"id", "label", "group"})
        )


def read(source: TextFile, options: ReadOptions) -> Dataset:
    """Read back the flat lines that `write` makes."""
    return jsonl.dataset_of(source, ((place, row.record()) for place, row in source.records(_Row)))


def _row(dataset: Dataset, instance: Instance) -> dict[str, Any]:
    record = jsonl.record_of(dataset, instance)
    row: dict[str, Any] = {
        "id": instance.id,
        "text": instance.text,
        "words": instance.words,
        "label": record.get("label", ""),
        "query": instance.query or "",
        "group": instance.group,
    }
    details = {key: value for key, value in record.items() if key not in row}
    for role, entity in (("subject", instance.subject), ("object", instance.object)):
        start, end, kind = (entity.start, entity.end, entity.type) if entity else (-1, -1, "")
        row |= {role: instance.name(entity) if entity else "", f"{role}_start": start, f"{role}_end": end}
        row[f"{role}_type"] = kind
    judgments = [j for j in dataset.judgments_of(instance.id) if j.counts and not j.abstains]
    votes = (sum(position in j.highlights for j in judgments) for position in range(instance.word_count))
    return row | {
        "annotators": len(judgments),
        "rationale": [count / (len(judgments) or 1) for count in votes],
        "pretokenised": instance.pretokenised,
        "details": json_text(details),
        _MARK: VERSION,
    }


def write(dataset: Dataset, stream: IO[str]) -> None:
    """Write one flat line for each instance."""
    write_json_lines(stream, (_row(dataset, instance) for instance in dataset.instances))


HUGGING_FACE = Format("huggingface", has_keys(_MARK), read, text_writer(write), holds_judgments=True)
