"""A command's side: cutting items into batches, watching them, and putting the replies back in order."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from operator import length_hint
from typing import Any

from redis import RedisError

from shouldknow.analysis.core.errors import InputError, ServiceError
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.core.wording import counted
from shouldknow.ls_backend.distributed.messages import Reply, Request
from shouldknow.ls_backend.queues import SILENT_SECONDS, RedisQueue

KEPT_SECONDS = 600
"""How long a command that was killed leaves its batches in Redis, and its run in the store."""
_BATCH_SECONDS = 1
"""About how long a batch keeps a worker from a live project's job."""
_MOST_ITEMS = 1000
_OUT, _AHEAD = 2, 32
"""For each worker: batches that wait or run, and batches in all, with those that are done out of turn."""
_ATTEMPTS = 3
_PATIENCE_SECONDS = 60
_POLL_SECONDS = 0.1

log = logging.getLogger(__name__)


@dataclass
class Batch:
    instances: list[Instance]
    number: int | None = None
    """Another for each attempt, so that a worker that was given up on cannot answer. None while it is not in Redis."""
    read: int = 1
    """The entries of its list that have been seen."""
    silent_seconds: float = 0
    host: str = "a machine"
    losses: int = 0
    refused: bool = False
    reply: Reply | None = None


class Dispatcher:
    """Only this process knows what is done, so it sends again whatever a worker or Redis loses."""

    def __init__(self, queue: RedisQueue, run_id: str, renew: Callable[[], None], offer: Callable[[], None]) -> None:
        """`renew` is called at every look, and `offer` when a worker could not get the model."""
        self._queue, self._run_id, self._renew, self._offer = queue, run_id, renew, offer
        self._numbers, self._sent = count(), set[int]()
        self._abandoned: set[int] = set()
        self._characters, self._fewest = 0.0, 1
        self._looked_at, self._stalled_seconds = time.monotonic(), 0.0

    def replies(self, request: Request, instances: Iterable[Instance]) -> Iterator[tuple[Batch, Reply]]:
        """Yield the batches of all the instances in their order, each with its reply to `request`."""
        rest, batches = iter(instances), deque[Batch]()
        self._characters, workers = 0, 1
        while True:
            while sum(b.reply is None for b in batches) < _OUT * workers and len(batches) < _AHEAD * workers:
                if not (taken := self._take(rest, workers)):
                    break
                batches.append(Batch(taken))
            if not batches:
                return
            workers = self._look(request, [batch for batch in batches if batch.reply is None]) or workers
            if batches[0].reply is None:
                time.sleep(_POLL_SECONDS)
            while batches and (reply := batches[0].reply):
                yield batches.popleft(), reply

    def close(self) -> None:
        """Take what is left out of Redis. A worker that is at a batch finishes it, and its reply goes nowhere."""
        for number in self._sent:
            self._queue.drop_batch(self._run_id, number, abandoned=number in self._abandoned)
        self._sent.clear()

    def _take(self, instances: Iterator[Instance], workers: int) -> list[Instance]:
        # Smaller towards the end, so that the workers finish together.
        left = length_hint(instances)
        most = min(max(left // (_OUT * workers), self._fewest), _MOST_ITEMS) if left else _MOST_ITEMS
        taken, characters = [], 0
        for instance in instances:
            # Gold labels stay out of Redis.
            taken.append(replace(instance, label=None, meta={}))
            characters += len(instance.text)
            if len(taken) >= most or (len(taken) >= self._fewest and characters >= self._characters):
                break
        return taken

    def _look(self, request: Request, batches: list[Batch]) -> int:
        """Send and read what there is to, and return how many workers are alive."""
        # At most a second, as nobody was listening while this process was busy or suspended.
        seconds, self._looked_at = min(time.monotonic() - self._looked_at, 1), time.monotonic()
        self._renew()
        try:
            for number in self._sent - {batch.number for batch in batches}:
                self._drop(number)
            waiting = self._queue.waiting_batches(self._run_id)
            for batch in batches:
                if batch.number is not None:
                    self._read(batch, batch.number, 0 if batch.number in waiting else seconds)
                if batch.number is None and batch.reply is None:
                    self._send(request, batch)
            workers, trouble = self._queue.file_workers(), "No worker is left"
        except RedisError as error:
            workers, trouble = 0, f"Redis cannot be reached ({str(error).rstrip('.')})"
        if not workers and not self._stalled_seconds:
            log.warning("%s. Waiting up to %d seconds.", trouble, _PATIENCE_SECONDS)
        self._stalled_seconds = 0 if workers else self._stalled_seconds + seconds
        if self._stalled_seconds > _PATIENCE_SECONDS:
            raise ServiceError(f"{trouble}. Start it again, or leave out --queue.")
        return workers

    def _send(self, request: Request, batch: Batch) -> None:
        self._sent.add(number := next(self._numbers))
        message = request.model_copy(update={"instances": batch.instances}).model_dump_json()
        self._queue.submit_batch(self._run_id, number, message, kept_seconds=KEPT_SECONDS)
        batch.number, batch.read, batch.silent_seconds = number, 1, 0

    def _drop(self, number: int) -> None:
        self._queue.drop_batch(self._run_id, number, abandoned=number in self._abandoned)
        self._sent.remove(number)

    def _read(self, batch: Batch, number: int, seconds: float) -> None:
        key = self._queue.batch_key(self._run_id, number)
        found: Any = self._queue.redis.pipeline().expire(key, KEPT_SECONDS).lrange(key, batch.read, -1)  # type: ignore[union-attr]
        exists, entries = found.execute()
        batch.read += len(entries)
        batch.silent_seconds = 0 if entries else batch.silent_seconds + seconds
        for entry in entries:
            if entry.startswith(b"{"):
                batch.number = None
                self._accept(batch, Reply.model_validate_json(entry))
            else:
                batch.host = entry.decode(errors="replace")
        if not exists:
            batch.number = None
        elif batch.silent_seconds > SILENT_SECONDS:
            self._abandoned.add(number)
            batch.number, batch.losses = None, batch.losses + 1
            items = f"{counted(len(batch.instances), 'item')} from {batch.instances[0].id!r} on"
            if batch.losses >= _ATTEMPTS:
                remedy = "Check their memory and logs, or leave out --queue."
                raise ServiceError(f"Workers stopped {_ATTEMPTS} times while explaining the {items}. {remedy}")
            log.warning("A worker on %s has stopped. Another takes its %s.", batch.host, items)

    def _accept(self, batch: Batch, reply: Reply) -> None:
        if reply.trouble is None:
            batch.reply, self._fewest = reply, reply.cores
            characters = sum(len(instance.text) for instance in batch.instances)
            self._characters = characters * min(_BATCH_SECONDS / max(reply.seconds, 1e-3), 4)
        elif reply.trouble == "model" and not batch.refused:
            # The worker may be the first on another machine, or may have found the store's copy damaged.
            batch.refused = True
            self._offer()
        elif reply.trouble == "crash":
            raise RuntimeError(f"A worker on {batch.host} crashed:\n{reply.message}")
        else:
            raise InputError(f"A worker on {batch.host} failed. {reply.message}")
