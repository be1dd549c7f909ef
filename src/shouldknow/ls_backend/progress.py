"""Progress and notices, on stderr so that stdout holds only results."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.util import find_spec
from threading import Lock
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import MofNCompleteColumn, Progress, TextColumn

from shouldknow.analysis.core.records import Instance

T = TypeVar("T")
# In a notebook Rich draws a live bar with ipywidgets, and without them would warn in every cell.
_JUPYTER = None if find_spec("ipywidgets") else False
stderr = Console(stderr=True, force_jupyter=_JUPYTER, markup=False, highlight=False, emoji=False, soft_wrap=True)
_MANY_WORDS = 128
"""A shorter text moves the bar only when it is done."""
_PERIOD = 600
"""Seconds of work on which the estimate rests. Rich's own 30 may hold no step at all of a long text."""
_bars: list["_WordBar"] = []
_part = ContextVar("part", default=(0, 1))


def track(steps: Iterable[T], description: str, *, total: int | None = None) -> Iterator[T]:
    """Yield `steps` under a progress bar."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=stderr, redirect_stdout=False) as progress:
        yield from progress.track(steps, total=total, description=escape(description))


def track_words(
    results: Iterable[T], description: str, instances: Sequence[Instance], id_of: Callable[[T], str]
) -> Iterator[T]:
    """Yield `results` under a bar and an estimate that follow the words of `instances`.

    Results come in the order of the instances, and some may be missing. `reached` moves the bar in between.
    """
    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[items]}", style="progress.download"))
    with Progress(*columns, console=stderr, redirect_stdout=False, speed_estimate_period=_PERIOD) as progress:
        bar, waiting = _WordBar(progress, description, instances), iter(instances)
        _bars.append(bar)
        try:
            for result in results:
                for instance in waiting:
                    bar.finish(instance)
                    if instance.id == id_of(result):
                        break
                yield result
            for instance in waiting:
                bar.finish(instance)
        finally:
            _bars.remove(bar)


def reached(instance: Instance, share: float) -> None:
    """Tell the bar that follows `instance`, if there is one, that this share of its work is done. Any thread may."""
    number, parts = _part.get()
    for bar in tuple(_bars):
        bar.reach(instance, (number + share) / parts)


@contextmanager
def part(number: int, parts: int) -> Iterator[None]:
    """Count what this thread reports to `reached` as one of several equal parts of the work, from 0."""
    token = _part.set((number, parts))
    try:
        yield
    finally:
        _part.reset(token)


class _WordBar:
    def __init__(self, progress: Progress, description: str, instances: Sequence[Instance]) -> None:
        self._progress, self._lock, self._items, self._finished = progress, Lock(), len(instances), 0
        self._counted = {instance.id: 0 for instance in instances if len(instance.offsets) > _MANY_WORDS}
        words = sum(len(instance.offsets) for instance in instances)
        self._task = progress.add_task(escape(description), total=words, items=f"0/{self._items}")

    def reach(self, instance: Instance, share: float) -> None:
        with self._lock:
            if (words := int(share * len(instance.offsets))) > self._counted.get(instance.id, words):
                self._progress.advance(self._task, words - self._counted[instance.id])
                self._counted[instance.id] = words

    def finish(self, instance: Instance) -> None:
        with self._lock:
            self._finished += 1
            words = len(instance.offsets) - self._counted.pop(instance.id, 0)
            self._progress.update(self._task, advance=words, items=f"{self._finished}/{self._items}")
