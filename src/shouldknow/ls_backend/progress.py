"""Progress and notices, on stderr so that stdout holds only results."""

from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import MofNCompleteColumn, Progress

T = TypeVar("T")
# In a notebook Rich draws a live bar with ipywidgets, and without them would warn in every cell.
_JUPYTER = None if find_spec("ipywidgets") else False
stderr = Console(stderr=True, force_jupyter=_JUPYTER, markup=False, highlight=False, emoji=False, soft_wrap=True)


def track(steps: Iterable[T], description: str, *, total: int | None = None) -> Iterator[T]:
    """Yield `steps` under a progress bar."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=stderr, redirect_stdout=False) as progress:
        yield from progress.track(steps, total=total, description=escape(description))
