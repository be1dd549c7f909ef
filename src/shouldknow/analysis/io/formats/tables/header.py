"""Tells a header from a row of data in which some cell happens to say "comment" or "review"."""

from collections.abc import Sequence

from shouldknow.analysis.core import limits
from shouldknow.analysis.io.formats.tables.columns import KNOWN, OBVIOUS
from shouldknow.analysis.io.formats.tables.grid import key_of

_TELLING = {name for role in ("id", "label", "gold", "annotator", "highlights") for name in OBVIOUS[role]}


def is_header(rows: Sequence[list[str]], index: int) -> bool:
    """Return whether the row at `index`, which names a column of text, is the header of the rows below it."""
    header = rows[index]
    keys = [key_of(cell[: limits.NAME_CHARACTERS]) for cell in header[: limits.COLUMNS]]
    if _TELLING.intersection(keys) or len(KNOWN.intersection(keys)) > 2 or keys == ["text"]:
        return True
    column = next(n for n, key in enumerate(keys) if key in OBVIOUS["text"])
    below = [row for row in rows[index + 1 :] if _width(row) and row != header]
    has_sentences = any(_is_phrase(row[column]) for row in below if len(row) > column)
    if has_sentences and header == keys[:1]:
        # One column is never wider than a title, but a heading in prose would have a capital.
        return True
    if has_sentences and any(_heads_numbers(name, n, below) for n, name in enumerate(header[: limits.COLUMNS])):
        return True
    if widest_above := max(map(_width, rows[:index]), default=0):
        # A title is narrower than its table, or is set apart from it.
        stands_out = widest_above < _width(header) or (not _width(rows[index - 1]) and has_sentences)
        # Under the wrong delimiter, only a stray row is wide.
        filled = sum(len(row) > max(column, _width(header) > 1) for row in below)
        if not stands_out or 2 * filled < len(below):
            return False
    if has_sentences:
        return True
    # Single words under the name are labels or tokens, if the row is like those below it.
    pairs = [(name, cell) for row in below for name, cell in zip(header, row, strict=False) if name.strip()]
    recurs = any(name == cell for name, cell in pairs)
    return not (recurs or (keys[column] != "text" and any(_is_phrase(a) and _is_phrase(b) for a, b in pairs)))


def _heads_numbers(name: str, column: int, below: Sequence[list[str]]) -> bool:
    return name[:1].isalpha() and all(len(row) > column and row[column].strip().isdecimal() for row in below)


def _width(row: list[str]) -> int:
    return max((n for n, cell in enumerate(row, 1) if cell.strip()), default=0)


def _is_phrase(cell: str) -> bool:
    return " " in cell.strip() or not cell.isascii()
