"""Using every core once: the outermost loop takes them all, and the loops inside it run in its threads."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
_thread = threading.local()


@cache
def cores() -> int:
    """Return the cores that this process may use, within a container's quota and `OMP_NUM_THREADS`."""
    from joblib import cpu_count

    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(cpu_count(), int(limit)) if limit.isdecimal() and int(limit) else cpu_count()


def spread(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Yield `map`'s results in order, computed on all cores and only a few items ahead."""
    if cores() == 1 or getattr(_thread, "spread", False):
        yield from map(function, items)
        return
    # A pool for each call: one kept for later would have no threads in a forked worker.
    pool = ThreadPoolExecutor(cores(), initializer=setattr, initargs=(_thread, "spread", True))
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= 4 * cores():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def single_threaded_libraries() -> Iterator[None]:
    """Keep torch and BLAS from starting threads of their own while ours fill the cores."""
    from threadpoolctl import threadpool_limits

    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        stack.enter_context(threadpool_limits(1, user_api="blas"))
        yield
