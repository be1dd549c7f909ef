"""Instances as a table, in the columns that reading takes as obvious."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path

from shouldknow.analysis.core.records import Dataset, Instance
from shouldknow.analysis.core.text import spans_of
from shouldknow.analysis.io.files import json_text, writing, writing_bytes
from shouldknow.analysis.io.formats.inline_tags import refuse_tags
from shouldknow.analysis.io.formats.tables import excel
from shouldknow.analysis.io.formats.tables.columns import KNOWN, OBVIOUS
from shouldknow.analysis.io.formats.tables.formulas import guarded
from shouldknow.analysis.io.formats.tables.grid import key_of

Cell = str | int


def write_delimited(dataset: Dataset, path: Path, *, delimiter: str) -> None:
    """Write a CSV or TSV file that a spreadsheet opens safely."""
    with writing(path) as stream:
        # Without the mark, Excel takes the file for Windows-1252.
        stream.write("\ufeff")
        rows = ([guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in _table(dataset))
        # Quotes around a tab could be taken for part of the text, unless the header has them too.
        tabs = delimiter == "\t" and any("\t" in str(cell) for row in _rows(dataset) for cell in row.values())
        csv.writer(stream, delimiter=delimiter, quoting=csv.QUOTE_ALL if tabs else csv.QUOTE_MINIMAL).writerows(rows)


def write_excel(dataset: Dataset, path: Path) -> None:
    """Write the table as an Excel workbook."""
    excel.write_rows(path, _table(dataset))


def write_parquet(dataset: Dataset, path: Path) -> None:
    """Write the table as a Parquet file, with null for an empty cell."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    columns = zip(*_table(dataset), strict=True)
    with writing_bytes(path) as stream:
        pq.write_table(pa.table({name: [None if c == "" else c for c in cells] for name, *cells in columns}), stream)


def _table(dataset: Dataset) -> Iterator[list[Cell]]:
    used = {name: None for row in _rows(dataset) for name, cell in row.items() if cell != ""}
    names = [*(role for role in OBVIOUS if role in used), *(name for name in used if name not in OBVIOUS)]
    yield list(names)
    for row in _rows(dataset):
        yield [row.get(name, "") for name in names]


def _rows(dataset: Dataset) -> Iterator[dict[str, Cell]]:
    for instance in dataset.instances:
        row = _cells(instance) | {"gold" if dataset.judgments else "label": instance.label or ""}
        for judgment in dataset.judgments_of(instance.id):
            highlights = json.dumps(spans_of(instance, judgment.highlights)) if judgment.highlights else ""
            yield row | {
                "annotator": judgment.annotator,
                "label": judgment.label,
                "highlights": highlights,
                "why": judgment.why,
            }
        if not dataset.judgments_of(instance.id):
            yield row


def _cells(instance: Instance) -> dict[str, Cell]:
    row: dict[str, Cell] = {
        "id": instance.id,
        "text": instance.text,
        "query": instance.query or "",
        "group": instance.group,
    }
    if not instance.subject:
        refuse_tags(instance)
    for role, entity in (("subject", instance.subject), ("object", instance.object)):
        if entity:
            start, end = instance.characters(entity.start, entity.end)
            row |= {
                role: instance.name(entity),
                f"{role}_start": start,
                f"{role}_end": end,
                f"{role}_type": entity.type,
            }
    # What a column of its own would not give back as it is goes into one cell of JSON.
    plain = {
        name: value
        for name, value in instance.meta.items()
        if isinstance(value, str) and value.strip() and name.isidentifier() and key_of(name) not in KNOWN
    }
    rest = {name: value for name, value in instance.meta.items() if name not in plain}
    return row | plain | {"meta": json_text(rest) if rest else ""}
