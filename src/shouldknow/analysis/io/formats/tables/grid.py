"""The rows of a table under its header, however it was saved."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from shouldknow.analysis.core import limits
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats.tables import excel

Rows = Iterator[tuple[str, list[str]]]
"""Each with its place in the file."""
Fit = Callable[[Sequence[str]], int]
"""How many of a row's cells, as keys, are columns that the reader knows. 0 if it cannot be the header."""

_DELIMITERS = "\t,;|"


def key_of(name: str) -> str:
    """`Subject Start`, `subjectStart` and `subject-start` are all `subject_start`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()).strip("_")


@dataclass(frozen=True)
class Table:
    source: TextFile
    names: tuple[str, ...]
    """The header as written."""
    _all_rows: Callable[[], Rows]
    _above: int

    @property
    def keys(self) -> list[str]:
        return [key_of(name) for name in self.names]

    def rows(self) -> Rows:
        """Those that hold something, each as long as the header."""
        width = len(self.names)
        for place, cells in islice(self._all_rows(), self._above + 1, None):
            if any(cell.strip() for cell in cells[width:]):
                cause = f"this row has more cells than the header's {width}. Put quotes around a text with a separator."
                raise InputError(cause, path=self.source.path, place=place)
            cells = cells[:width] + [""] * (width - len(cells))
            # Files that were joined end to end repeat their header.
            if any(cell.strip() for cell in cells) and (width == 1 or tuple(map(str.strip, cells)) != self.names):
                yield place, cells


def find_table(source: TextFile, fit: Fit, *, sheet: str | None = None) -> Table | None:
    """The table whose header fits best: of a workbook's sheets, of the usual delimiters, or of flat JSON records."""
    if source.packed:
        sheets = {name: partial(excel.rows, source, name) for name in excel.sheet_names(source, only=sheet)}
        found = {name: best[1] for name, rows in sheets.items() if (best := _header(source, rows, fit))}
        if len(found) > 1:
            cause = f"several sheets hold a table: {', '.join(found)}. Choose one with --sheet."
            raise InputError(cause, path=source.path)
        return next(iter(found.values()), None)
    if source.is_json:
        return _json_table(source) if fit([key_of(name) for name in source.first_record]) else None
    headers = filter(None, (_header(source, partial(_peek, source, mark), fit, mark) for mark in _DELIMITERS))
    return max(headers, key=lambda header: header[0], default=(0, None))[1]


def _header(source: TextFile, rows: Callable[[], Rows], fit: Fit, delimiter: str = "") -> tuple[int, Table] | None:
    best: tuple[int, int, list[str]] = (0, 0, [])
    for above, (_, cells) in enumerate(islice(rows(), limits.HEADER_WITHIN_ROWS)):
        score = fit([key_of(cell[: limits.NAME_CHARACTERS]) for cell in cells[: limits.COLUMNS]])
        best = (score, above, cells) if score > best[0] else best
    score, above, cells = best
    if not score:
        return None
    if len(cells) > limits.COLUMNS:
        raise InputError(f"has over {limits.COLUMNS:,} columns. Check that this is the right file.", path=source.path)
    spaced = len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:])
    every_row = partial(_delimited, source, delimiter, spaced) if delimiter else rows
    return score, Table(source, tuple(map(str.strip, cells)), every_row, above)


def _parse(lines: Iterable[str], delimiter: str, **dialect: Any) -> Rows:
    csv.field_size_limit(limits.RECORD_CHARACTERS)
    reader = csv.reader(lines, delimiter=delimiter, **dialect)
    line = 1
    try:
        for cells in reader:
            yield f"line {line}", cells
            line = reader.line_num + 1
    except csv.Error as error:
        cause = f"the table is broken ({error}). Look for a quote that is never closed, or not doubled inside a cell."
        raise InputError(cause, place=f"line {line}") from None


def _peek(source: TextFile, delimiter: str) -> Rows:
    with suppress(InputError):
        yield from _parse(source.raw_lines(), delimiter)


def _delimited(source: TextFile, delimiter: str, spaced: bool) -> Rows:
    try:
        yield from _parse(
            source.raw_lines(), delimiter, strict=True, skipinitialspace=spaced, quoting=_quoting(source, delimiter)
        )
    except InputError as error:
        raise InputError(error.cause, path=source.path, place=error.place) from None


def _quoting(source: TextFile, delimiter: str) -> int:
    """Many TSV files quote nothing, so that a text may start with a quotation mark."""
    if delimiter == "\t":
        try:
            for _ in _parse(source.raw_lines(), delimiter, strict=True):
                pass
        except InputError:
            if len({line.count(delimiter) for _, line in source.lines()}) == 1:
                return csv.QUOTE_NONE
    return csv.QUOTE_MINIMAL


def _json_table(source: TextFile) -> Table:
    names = tuple({name: None for _, record in source.json_records() if isinstance(record, dict) for name in record})

    def rows() -> Rows:
        yield "", list(names)
        for place, record in source.json_records():
            if not isinstance(record, dict):
                raise InputError("expected an object with named keys.", path=source.path, place=place)
            values = (record.get(name) for name in names)
            yield (
                place,
                ["" if v is None else v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values],
            )

    if len(names) > limits.COLUMNS:
        raise InputError(f"has over {limits.COLUMNS:,} keys. Check that this is the right file.", path=source.path)
    return Table(source, names, rows, 0)
