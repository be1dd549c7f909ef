"""Locks that every process on the store respects, and that end with the process which holds them."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import Timeout
from sqlalchemy import Engine, func, select

from shouldknow.analysis.core.identity import digest


@contextmanager
def advisory_lock(engine: Engine, name: str, *, wait: bool) -> Iterator[None]:
    """Hold one of PostgreSQL's advisory locks, which work across machines."""
    take = func.pg_advisory_xact_lock if wait else func.pg_try_advisory_xact_lock
    with engine.begin() as connection:
        if connection.scalar(select(take(int(digest("shouldknow", name)[:15], 16)))) is False:
            raise Timeout(name)
        yield
