"""Keeping the garbage collector from searching millions of live records for cycles, which takes a third of a run."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_SELDOM = (100_000, 1000, 1000)


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """Collect only young objects, and those seldom. Where threads overlap, the first to enter restores the rule."""
    if (thresholds := gc.get_threshold()) == _SELDOM:
        yield
        return
    gc.set_threshold(*_SELDOM)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
