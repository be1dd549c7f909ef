"""Locks that every process on the store respects, and that end with the process which holds them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Engine, func, select

from shouldknow.analysis.records import digest

_held = threading.local()


@contextmanager
def advisory_lock(engine: Engine, name: str) -> Iterator[None]:
    """PostgreSQL's own, so it holds across machines. A thread may take one that it already has."""
    held = vars(_held).setdefault("names", set())
    if name in held:
        yield
        return
    with engine.begin() as connection:
        connection.execute(select(func.pg_advisory_xact_lock(int(digest("shouldknow", name)[:15], 16))))
        held.add(name)
        try:
            yield
        finally:
            held.remove(name)
