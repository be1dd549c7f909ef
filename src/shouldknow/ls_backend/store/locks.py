"""Locks that every process on the store respects, and that end with the process which holds them."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Protocol

from filelock import Timeout
from sqlalchemy import Engine, func, select

from shouldknow.analysis.core.identity import digest

_TURN_SECONDS = 0.5


class Locks(Protocol):
    def lock(self, name: str, *, wait: bool = True) -> AbstractContextManager[object]: ...


@contextmanager
def advisory_lock(engine: Engine, name: str, *, wait: bool) -> Iterator[None]:
    """Hold one of PostgreSQL's advisory locks, which work across machines."""
    take = func.pg_advisory_xact_lock if wait else func.pg_try_advisory_xact_lock
    with engine.begin() as connection:
        if connection.scalar(select(take(int(digest("shouldknow", name)[:15], 16)))) is False:
            raise Timeout(name)
        yield


@contextmanager
def fair_lock(locks: Locks, name: str) -> Iterator[None]:
    """Hold a lock, after whoever is next in line. A loop would otherwise take a file lock again before they look."""
    with ExitStack() as held:
        with locks.lock(_next_in_line(name)):
            held.enter_context(locks.lock(name))
        yield


class Turn:
    """Tells long work under a `fair_lock` when to let go of it. With nobody waiting, it never has to."""

    def __init__(self, locks: Locks, name: str) -> None:
        self._locks, self._name, self._ends = locks, name, time.monotonic() + _TURN_SECONDS

    def is_over(self) -> bool:
        if time.monotonic() < self._ends:
            return False
        try:
            with self._locks.lock(_next_in_line(self._name), wait=False):
                return False
        except Timeout:
            return True


def _next_in_line(name: str) -> str:
    return f"{name}-next"
