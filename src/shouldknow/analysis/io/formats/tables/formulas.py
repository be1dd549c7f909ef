"""Keeping a spreadsheet from running a CSV cell as a formula."""

import re

_RISKY = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def guarded(cell: str) -> str:
    """Return the cell, with an apostrophe before it if it would run as a formula."""
    return "'" + cell if _RISKY.match(cell) and not _NUMBER.fullmatch(cell) else cell


def unguarded(cell: str) -> str:
    """Return the cell without the apostrophe that `guarded` adds."""
    return cell[1:] if cell.startswith("'") and _RISKY.match(cell, 1) else cell
