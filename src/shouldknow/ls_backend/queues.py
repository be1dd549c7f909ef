"""Where jobs wait: in Redis for RQ workers, or without Redis in this process. All run the same steps."""

import logging
import os
import queue
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Protocol

from redis import Redis, RedisError
from rq import Queue
from rq.exceptions import InvalidJobOperation, NoSuchJobError
from rq.job import Job as QueuedJob
from rq.serializers import JSONSerializer

from shouldknow.analysis.core.errors import ServiceError
from shouldknow.ls_backend.settings import Settings

BEAT_SECONDS = 2
SILENT_SECONDS = 15
"""After this long without a sign of life, a worker is no longer counted."""
_FAILURE_KEPT_SECONDS = 24 * 3600
_WAITING_SECONDS = 600
"""How long a job that was lost from the queue can keep its twins out."""
_POLL_SECONDS = 0.02
_REDIS_SECONDS = 2

log = logging.getLogger(__name__)


class QueueName(StrEnum):
    """The queues, most urgent first."""

    ALIGN = "align"
    BULK = "bulk"
    TRAIN = "train"


FILES = "files"
"""The queue of `--queue`, which comes after all of a live project's. No project needs a worker on it."""
LANES = (*[QueueName.ALIGN] * min(max((os.cpu_count() or 1) // 2, 2), 4), QueueName.BULK, QueueName.TRAIN)
"""The queue of each worker on one machine. No long job, and no one slow submit, then keeps a flag waiting."""
_QUEUE_OF = {"sync_task": QueueName.ALIGN, "publish": QueueName.ALIGN}
_QUEUE_OF |= {"train": QueueName.TRAIN, "measure": QueueName.TRAIN}
_JOB_SECONDS = {QueueName.ALIGN: 3600, QueueName.BULK: 6 * 3600, QueueName.TRAIN: 72 * 3600}


@dataclass(frozen=True)
class Job:
    name: str
    arguments: tuple[int, ...]
    """The project's number comes first."""

    @property
    def queue_name(self) -> QueueName:
        return _QUEUE_OF.get(self.name, QueueName.BULK)

    @property
    def merges(self) -> bool:
        """Whether a twin that is waiting will do in its place. A trainee waits for the job of their own submit."""
        return self.name != "sync_task"

    def __str__(self) -> str:
        return " ".join(map(str, (self.name, *self.arguments)))


class JobQueue(Protocol):
    def submit(self, job: Job, *, wait: float = 0) -> None:
        """Queue a job, unless it `merges` with a twin that is waiting. Give it `wait` seconds to end."""

    def throttle(self, name: str, seconds: float) -> bool:
        """Return True for one caller in each stretch of `seconds`, however many processes ask."""


@dataclass(frozen=True)
class QueueState:
    kind: str
    """`redis`, `unreachable`, or `none` where jobs run in the backend's process."""
    waiting: int | None = None
    workers: int | None = None
    unserved: list[QueueName] = field(default_factory=list)
    """The queues that no worker listens on."""


class RedisQueue:
    def __init__(self, settings: Settings, *, patient: bool = False) -> None:
        assert settings.redis_url is not None
        try:
            self.redis = Redis.from_url(
                settings.redis_url.get_secret_value(),
                socket_connect_timeout=_REDIS_SECONDS,
                socket_timeout=None if patient else _REDIS_SECONDS,
                socket_keepalive=True,
            )
        except ValueError:
            raise ServiceError("REDIS_URL is not a Redis address. Write it as in redis://localhost:6379/0.") from None
        # Project numbers mean something only within one installation, and several may share a Redis.
        self._prefix = f"shouldknow-{settings.secrets().install}"
        self.queues = {
            queue_name: Queue(f"{self._prefix}-{queue_name}", connection=self.redis, serializer=JSONSerializer)
            for queue_name in (*QueueName, FILES)
        }

    def check(self) -> None:
        try:
            self.redis.ping()
        except RedisError as error:
            raise ServiceError(f"Redis cannot be reached ({error}). Start it, or correct REDIS_URL.") from None

    def submit(self, job: Job, *, wait: float = 0) -> None:
        if job.merges and not self.throttle(str(job), _WAITING_SECONDS):
            return
        queued = self.queues[job.queue_name].enqueue(
            "shouldknow.ls_backend.worker.perform",
            job.name,
            *job.arguments,
            description=str(job),
            job_timeout=_JOB_SECONDS[job.queue_name],
            failure_ttl=_FAILURE_KEPT_SECONDS,
        )
        deadline = time.monotonic() + wait
        while time.monotonic() < deadline and not (queued.is_finished or queued.is_failed):
            time.sleep(_POLL_SECONDS)

    def batch_key(self, run_id: str, number: int) -> str:
        return f"{self._prefix}:batch:{run_id}-{number}"

    def submit_batch(self, run_id: str, number: int, message: str, *, kept_seconds: int) -> None:
        """Start a batch's list with `message`, and queue the job that answers it."""
        key, pipeline = self.batch_key(run_id, number), self.redis.pipeline()
        self.queues[FILES].enqueue(
            "shouldknow.ls_backend.worker.perform_batch",
            run_id,
            number,
            job_id=f"{run_id}-{number}",
            description=f"batch {number} of run {run_id}",
            job_timeout=_JOB_SECONDS[QueueName.BULK],
            result_ttl=0,
            failure_ttl=kept_seconds,
            pipeline=pipeline,
        )
        pipeline.rpush(key, message)
        pipeline.expire(key, kept_seconds)
        pipeline.execute()

    def waiting_batches(self, run_id: str) -> set[int]:
        """Return the numbers of a run's batches that no worker has taken."""
        ids = (id.partition("-") for id in self.queues[FILES].get_job_ids())
        return {int(number) for run, _, number in ids if run == run_id}

    def drop_batch(self, run_id: str, number: int, *, abandoned: bool) -> None:
        """Delete a batch, and its job too unless a worker is at it, which then does that."""
        self.redis.delete(self.batch_key(run_id, number))
        if self.queues[FILES].remove(id := f"{run_id}-{number}") or abandoned:
            with suppress(NoSuchJobError, InvalidJobOperation), self.redis.pipeline() as pipeline:
                QueuedJob.fetch(id, self.redis, JSONSerializer).delete(pipeline)
                pipeline.execute()

    def throttle(self, name: str, seconds: float) -> bool:
        return bool(self.redis.set(f"{self._prefix}:turn:{name}", 1, nx=True, px=max(int(1000 * seconds), 1)))

    def reset_throttle(self, name: str) -> None:
        self.redis.delete(f"{self._prefix}:turn:{name}")

    def beat(self, worker: str, queue_names: Collection[str]) -> None:
        """Note that a worker is alive. RQ's own register keeps a killed one for minutes, and can lose a live one."""
        now = self._now()
        for queue_name in queue_names:
            self.redis.zadd(self._alive(queue_name), {worker: now})
            self.redis.zremrangebyscore(self._alive(queue_name), 0, now - SILENT_SECONDS)

    def leave(self, worker: str) -> None:
        for queue_name in self.queues:
            self.redis.zrem(self._alive(queue_name), worker)

    def state(self) -> QueueState:
        alive = self._workers_on(self.queues)
        waiting = sum(len(self.queues[queue_name]) for queue_name in QueueName)
        return QueueState("redis", waiting, len(set().union(*alive.values())), [n for n in QueueName if not alive[n]])

    def file_workers(self) -> int:
        """Return how many workers take batches."""
        return len(self._workers_on([FILES])[FILES])

    def _workers_on(self, queue_names: Collection[str]) -> dict[str, Any]:
        since = self._now() - SILENT_SECONDS
        return {name: self.redis.zrangebyscore(self._alive(name), since, "inf") for name in queue_names}

    def _alive(self, queue_name: str) -> str:
        return f"{self._prefix}:alive:{queue_name}"

    def _now(self) -> int:
        return self.redis.time()[0]  # type: ignore[index]


class _LocalThrottle:
    def __init__(self) -> None:
        self._free_at: dict[str, float] = {}

    def throttle(self, name: str, seconds: float) -> bool:
        free = self._free_at.get(name, 0) <= time.monotonic()
        if free:
            self._free_at[name] = time.monotonic() + seconds
        return free


class InlineQueue(_LocalThrottle):
    """Jobs that wait until the caller takes them."""

    def __init__(self) -> None:
        super().__init__()
        self._waiting: list[Job] = []

    def submit(self, job: Job, *, wait: float = 0) -> None:
        self._waiting += [job] * (job not in self._waiting)

    def take(self) -> Job | None:
        return self._waiting.pop(0) if self._waiting else None


class ProcessQueue(_LocalThrottle):
    """Jobs that run on this process's threads, one for each of `LANES`."""

    def __init__(self, run: Callable[[Job, JobQueue], None]) -> None:
        super().__init__()
        self._jobs = {name: queue.SimpleQueue[tuple[Job, threading.Event]]() for name in QueueName}
        self._waiting: set[Job] = set()
        for name in LANES:
            threading.Thread(target=self._work, args=(name, run), daemon=True, name=name).start()

    def submit(self, job: Job, *, wait: float = 0) -> None:
        if not job.merges or job not in self._waiting:
            self._waiting.add(job)
            done = threading.Event()
            self._jobs[job.queue_name].put((job, done))
            done.wait(wait)

    def _work(self, queue_name: QueueName, run: Callable[[Job, JobQueue], None]) -> None:
        while True:
            job, done = self._jobs[queue_name].get()
            self._waiting.discard(job)
            try:
                run(job, self)
            except Exception:
                log.exception("%s failed.", job)
            done.set()


def queue_state(settings: Settings) -> QueueState:
    """Return how many jobs wait, and which workers are alive."""
    if settings.redis_url is None:
        return QueueState("none")
    with suppress(RedisError):
        return RedisQueue(settings).state()
    return QueueState("unreachable")
