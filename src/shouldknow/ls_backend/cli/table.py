"""Tables in a terminal."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

LISTED = 30
_PIPE_WIDTH = 160


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, rest: str = "--json") -> None:
    """Print rows as a table, with each cell as plain text."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0))
    for name in header:
        table.add_column(name, overflow="fold")
    rows = list(rows)
    for row in rows[:LISTED]:
        table.add_row(*map(str, row))
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = console.width if console.is_terminal else _PIPE_WIDTH
    console.print(table)
    if len(rows) > LISTED:
        print(f"And {len(rows) - LISTED} more; {rest} lists them all.")
