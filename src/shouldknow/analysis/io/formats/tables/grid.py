"""Finds the table in a file, and gives the rows under its header."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from shouldknow.analysis.core import limits
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats.base import ReadOptions
from shouldknow.analysis.io.formats.tables import delimited, excel
from shouldknow.analysis.io.formats.tables.delimited import DELIMITERS, UNQUOTED, Rows

Fit = Callable[[Sequence[str]], int]
"""How many of a row's cells, as keys, are columns that the reader knows. 0 if it cannot be the header."""
IsHeader = Callable[[Sequence[list[str]], int], bool]
"""Whether, among a file's first rows, the one at this index is a header and not data that looks like one."""
Records = Iterable[tuple[str, Any]]


@lru_cache(maxsize=1024)
def key_of(name: str) -> str:
    """Return `subject_start` for `Subject Start`, `subjectStart` and `subject-start` alike."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()).strip("_")


class Typed(str):
    """A cell whose source held a number, a list or the like, which metadata keeps."""

    value: Any


@dataclass(frozen=True)
class Table:
    source: TextFile
    names: tuple[str, ...]
    """The header as written."""
    _rows: Callable[[], Rows]
    _titles: int = 0
    _format: str = ""

    @classmethod
    def of_records(
        cls, source: TextFile, names: Sequence[str], records: Callable[[], Records], *, typed: bool
    ) -> "Table":
        """Return the table whose rows are mappings from these names. With `typed`, metadata keeps its types."""

        def rows() -> Rows:
            for place, record in records():
                if not isinstance(record, dict):
                    raise InputError("expected an object with named keys.", path=source.path, place=place)
                yield place, [v if isinstance(v, str) else _cell(v, typed) for v in map(record.get, names)]

        if len(names) > limits.COLUMNS:
            raise InputError(f"has over {limits.COLUMNS:,} keys. Check that this is the right file.", path=source.path)
        return cls(source, tuple(names), rows, _format=source.container or "flat JSON")

    @property
    def keys(self) -> list[str]:
        return [key_of(name) for name in self.names]

    def rows(self) -> Rows:
        """Yield the rows that hold something, each as long as the header."""
        width, account = len(self.names), self.source.account
        account.table = self._format
        account.leave_out("row", "above the header", count=self._titles)
        # A first column with no name holds the row numbers that pandas and R write.
        unnamed = [column for column, name in enumerate(self.names) if column and not name]
        for place, cells in self._rows():
            if len(cells) != width:
                if any(cell.strip() for cell in cells[width:]):
                    cause = (
                        f"this row has more cells than the header's {width}. Put quotes around a text with a separator."
                    )
                    raise InputError(cause, path=self.source.path, place=place)
                cells = cells[:width] + [""] * (width - len(cells))
            stripped = tuple(map(str.strip, cells))
            if width > 1 and stripped == self.names:
                # As in files that were joined end to end.
                account.leave_out("row", "repeating the header", place=place)
            elif any(stripped):
                for column in unnamed:
                    account.leave_out("cell", "in a column with no name", place=place, count=bool(stripped[column]))
                yield place, cells


def _cell(value: Any, typed: bool) -> str:
    if value is None or value != value:
        return ""
    if not typed:
        return json.dumps(value, ensure_ascii=False)
    cell = Typed(
        json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value, ensure_ascii=False)
    )
    cell.value = value
    return cell


def names_in(records: Records) -> list[str]:
    """Return every key that the records have, in order."""
    return list({name: None for _, record in records if isinstance(record, dict) for name in record})


def find_table(
    source: TextFile,
    fit: Fit,
    *,
    sheet: str | None = None,
    format: str | None = None,
    is_header: IsHeader | None = None,
) -> Table | None:
    """Return the table whose header fits best: of a workbook's sheets, of the usual delimiters, or of records."""
    if source.container == "xlsx":
        sheets = {name: partial(excel.rows, source, name) for name in excel.sheet_names(source, only=sheet)}
        found = {name: best for name, rows in sheets.items() if (best := _header(source, rows(), fit, is_header))}
        if len(found) > 1:
            cause = f"several sheets hold a table: {', '.join(found)}. Choose one with --sheet."
            raise InputError(cause, path=source.path)
        if not found:
            return None
        name, header = found.popitem()
        return header.table(source, lambda: islice(sheets[name](), header.above + 1, None), f"xlsx sheet {name!r}")
    format = format if format in DELIMITERS else None
    if source.container or (source.is_json and not format):
        first = list(islice(source.json_records(), 1))
        if not fit([key_of(name) for name in names_in(first)]):
            return None
        names = names_in(first if source.container else source.json_records())
        return Table.of_records(source, names, source.json_records, typed=bool(source.container))
    marks = DELIMITERS[format or UNQUOTED]
    found = {mark: best for mark in marks if (best := _header(source, delimited.peek(source, mark), fit, is_header))}
    if not found:
        return None
    mark, header = max(found.items(), key=lambda entry: (entry[1].score, -entry[1].above, len(entry[1].cells)))
    return header.table(source, partial(delimited.rows_below, source, mark, header.above, header.cells, format))


def side_table(source: TextFile, fit: Fit, options: ReadOptions) -> Table | None:
    """Return the table in a file that goes with the data. The named format and sheet count only where they fit."""
    try:
        return find_table(source, fit, format=None if source.is_json else options.format) or find_table(source, fit)
    except InputError:
        if options.sheet is None:
            raise
        return find_table(source, fit, sheet=options.sheet)


@dataclass(frozen=True)
class _Header:
    score: int
    cells: list[str]
    above: int
    titles: int
    """The rows above that hold something."""

    def table(self, source: TextFile, rows: Callable[[], Rows], format: str = "") -> Table:
        return Table(source, tuple(map(str.strip, self.cells)), rows, self.titles, format)


def _header(source: TextFile, rows: Rows, fit: Fit, is_header: IsHeader | None) -> _Header | None:
    first = [cells for _, cells in islice(rows, limits.HEADER_WITHIN_ROWS)]
    scores = (fit([key_of(cell[: limits.NAME_CHARACTERS]) for cell in cells[: limits.COLUMNS]]) for cells in first)
    fitting = {n: score for n, score in enumerate(scores) if score and (is_header is None or is_header(first, n))}
    if not fitting:
        return None
    above = max(fitting, key=fitting.__getitem__)
    if len(first[above]) > limits.COLUMNS:
        raise InputError(f"has over {limits.COLUMNS:,} columns. Check that this is the right file.", path=source.path)
    return _Header(fitting[above], first[above], above, sum(any(map(str.strip, row)) for row in first[:above]))
