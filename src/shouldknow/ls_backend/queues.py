"""Where jobs wait: in Redis for RQ workers, or without Redis in this process. Both run the same functions."""

import itertools
import logging
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from redis import Redis, RedisError
from rq import Queue, Worker
from rq.serializers import JSONSerializer

from shouldknow.analysis.errors import ServiceError
from shouldknow.ls_backend.settings import Settings

JOB_SECONDS = 3600
_FAILURE_KEPT_SECONDS = 24 * 3600
_WAITING_SECONDS = 600
"""How long a job that was lost from the queue can keep its twins out."""
_POLL_SECONDS = 0.02
_REDIS_SECONDS = 2
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    name: str
    arguments: tuple[int, ...]
    """The project's number comes first."""

    @property
    def urgent(self) -> bool:
        """Someone has just submitted, and waits for the outcome."""
        return self.name == "sync_task"

    def __str__(self) -> str:
        return " ".join(map(str, (self.name, *self.arguments)))


class JobQueue(Protocol):
    def submit(self, job: Job, *, wait: float = 0) -> None:
        """Queue a job, unless it is not urgent and its twin is waiting. Give it `wait` seconds to end."""


@dataclass(frozen=True)
class QueueState:
    kind: str
    """`redis`, `unreachable`, or `none` where jobs run in the backend's process."""
    waiting: int | None = None
    workers: int | None = None


class RedisQueue:
    def __init__(self, settings: Settings, *, patient: bool = False) -> None:
        assert settings.redis_url is not None
        try:
            self.redis = Redis.from_url(
                settings.redis_url.get_secret_value(),
                socket_connect_timeout=_REDIS_SECONDS,
                socket_timeout=None if patient else _REDIS_SECONDS,
            )
        except ValueError:
            raise ServiceError("REDIS_URL is not a Redis address. Write it as in redis://localhost:6379/0.") from None
        # Project numbers mean something only within one home folder, and several may share a Redis.
        self._prefix = f"shouldknow-{settings.secrets().install}"
        self.queues = [
            Queue(f"{self._prefix}-{name}", connection=self.redis, serializer=JSONSerializer)
            for name in ("align", "bulk")
        ]

    def check(self) -> None:
        try:
            self.redis.ping()
        except RedisError as error:
            raise ServiceError(f"Redis cannot be reached ({error}). Start it, or correct REDIS_URL.") from None

    def submit(self, job: Job, *, wait: float = 0) -> None:
        if not job.urgent and not self.redis.set(self._marker(job), 1, nx=True, ex=_WAITING_SECONDS):
            return
        queued = self.queues[0 if job.urgent else 1].enqueue(
            "shouldknow.ls_backend.worker.perform",
            job.name,
            *job.arguments,
            description=str(job),
            job_timeout=JOB_SECONDS,
            failure_ttl=_FAILURE_KEPT_SECONDS,
        )
        deadline = time.monotonic() + wait
        while time.monotonic() < deadline and not (queued.is_finished or queued.is_failed):
            time.sleep(_POLL_SECONDS)

    def started(self, job: Job) -> None:
        self.redis.delete(self._marker(job))

    def _marker(self, job: Job) -> str:
        return f"{self._prefix}:waiting:{job}"


class ProcessQueue:
    def __init__(self, run: Callable[[Job, JobQueue], None]) -> None:
        self._jobs: queue.PriorityQueue[tuple[bool, int, Job, threading.Event]] = queue.PriorityQueue()
        self._waiting: set[Job] = set()
        self._order = itertools.count()
        threading.Thread(target=self._work, args=(run,), daemon=True, name="jobs").start()

    def submit(self, job: Job, *, wait: float = 0) -> None:
        if job.urgent or job not in self._waiting:
            self._waiting.add(job)
            done = threading.Event()
            self._jobs.put((not job.urgent, next(self._order), job, done))
            done.wait(wait)

    def _work(self, run: Callable[[Job, JobQueue], None]) -> None:
        while True:
            _, _, job, done = self._jobs.get()
            self._waiting.discard(job)
            try:
                run(job, self)
            except Exception:
                log.exception("%s failed.", job)
            done.set()


def queue_state(settings: Settings) -> QueueState:
    if settings.redis_url is None:
        return QueueState("none")
    with suppress(RedisError):
        queues = RedisQueue(settings).queues
        return QueueState("redis", sum(map(len, queues)), Worker.count(queue=queues[0]))
    return QueueState("unreachable")
