"""Our own format: one instance a line, with its judgments and verdicts."""

from shouldknow.analysis.io.formats.jsonl.reading import (
    EntityRecord,
    dataset_of,
    positions_of,
    read_judgments,
)
from shouldknow.analysis.io.formats.jsonl.writing import record_of, spans_in_file, write, write_instances

__all__ = [
    "EntityRecord",
    "dataset_of",
    "positions_of",
    "read_judgments",
    "record_of",
    "spans_in_file",
    "write",
    "write_instances",
]
