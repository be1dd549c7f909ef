"""Our own format: one instance a line, with its judgments and verdicts."""

from shouldknow.analysis.io.formats.base import Format, text_writer
from shouldknow.analysis.io.formats.jsonl.reading import (
    EntityRecord,
    dataset_of,
    positions_of,
    read,
    read_judgments,
    recognises,
)
from shouldknow.analysis.io.formats.jsonl.writing import record_of, spans_in_file, write, write_instances

__all__ = [
    "JSONL",
    "EntityRecord",
    "dataset_of",
    "positions_of",
    "read_judgments",
    "record_of",
    "spans_in_file",
    "write_instances",
]

JSONL = Format("jsonl", recognises, read, text_writer(write), holds_judgments=True)
