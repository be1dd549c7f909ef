"""Splits a text file into rows of cells, and finds whether its quotation marks quote anything."""

import csv
import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from shouldknow.analysis.core import limits
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.io.files import TextFile

Rows = Iterator[tuple[str, list[str]]]
"""Each with its place in the file."""

UNQUOTED = "unquoted"
DELIMITERS = {"tsv": "\t", "csv": ",;|", UNQUOTED: "\t,;|"}
"""By the name of the format."""
_OFTEN_UNQUOTED = "\t|"
log = logging.getLogger(__name__)


def peek(source: TextFile, delimiter: str) -> Rows:
    """Yield rows for finding the header, and stop at the first that is broken."""
    with suppress(InputError):
        yield from _parse(source.raw_lines(), delimiter)


def rows_below(source: TextFile, delimiter: str, above: int, header: list[str], format: str | None) -> Rows:
    """Yield the rows under a header that has `above` rows above it. `format` is the one that the user named."""
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    start = int(next(islice(peek(source, delimiter), above, None))[0].removeprefix("line "))
    try:
        quoted = format != UNQUOTED if format else _is_quoted(source, delimiter, start, len(header), spaced)
        source.account.table = UNQUOTED if not quoted else "tsv" if delimiter == "\t" else "csv"
        quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
        lines = islice(source.raw_lines(), start - 1, None)
        yield from islice(
            _parse(lines, delimiter, start, strict=True, skipinitialspace=spaced, quoting=quoting), 1, None
        )
    except InputError as error:
        raise InputError(error.cause, path=source.path, place=error.place) from None


def _parse(lines: Iterable[str], delimiter: str, start: int = 1, **dialect: Any) -> Rows:
    csv.field_size_limit(limits.RECORD_CHARACTERS)
    reader = csv.reader(lines, delimiter=delimiter, **dialect)
    line = start
    try:
        for cells in reader:
            yield f"line {line}", cells
            line = start + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"the table is broken ({error}). Look for a quote that is never closed, or not doubled inside a cell. "
            f"If the file quotes nothing, add --format {UNQUOTED}.",
            place=f"line {line}",
        ) from None


def _is_quoted(source: TextFile, delimiter: str, start: int, width: int, spaced: bool) -> bool:
    """Return False for a file that quotes nothing, in which two stray marks would join the rows between them."""

    def lines() -> Iterator[str]:
        return islice(source.raw_lines(), start - 1, None)

    def fits(line: str) -> bool:
        return line.count(delimiter) == width - 1

    def is_even() -> bool:
        return delimiter in _OFTEN_UNQUOTED and all(fits(line) for line in lines() if line.strip())

    if next(lines()).startswith('"') or not _has_quotes(source):
        return True
    doubtful = None
    try:
        for place, cells in _parse(lines(), delimiter, start, strict=True, skipinitialspace=spaced):
            row = delimiter.join(cells)
            if "\n" in row or "\r" in row or row.count(delimiter) >= len(cells) > 0:
                if len(cells) >= width and sum(map(fits, row.splitlines())) < 2:
                    # These quotes make one whole row of what is none without them.
                    return True
                doubtful = doubtful or place
    except InputError:
        return not is_even()
    if doubtful is None:
        return True
    cause = "quotation marks here enclose what could be several cells or rows."
    quoted = "tsv" if delimiter == "\t" else "csv"
    if width == 1 or delimiter not in _OFTEN_UNQUOTED:
        log.warning("%s, %s: %s If they are part of the text, add --format %s.", source.path, doubtful, cause, UNQUOTED)
        return True
    if not is_even():
        remedy = f"Add --format {UNQUOTED} if they are part of the text, or --format {quoted} if they make one cell."
        raise InputError(f"{cause} {remedy}", place=doubtful)
    log.warning("%s, %s: %s If they make one cell, add --format %s.", source.path, doubtful, cause, quoted)
    return False


def _has_quotes(source: TextFile) -> bool:
    with source.open() as stream:
        return any('"' in piece for piece in iter(lambda: stream.read(2**16), ""))
