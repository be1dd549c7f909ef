"""An RQ worker that keeps its models loaded, and outlasts Redis."""

import secrets
import socket
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from redis import RedisError
from rq import SimpleWorker
from rq.serializers import JSONSerializer

from shouldknow.analysis.core.errors import InputError
from shouldknow.ls_backend import jobs
from shouldknow.ls_backend.distributed.batches import answer_batch
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.queues import BEAT_SECONDS, FILES, Job, QueueName, RedisQueue

# RQ finds a job's function by name and passes it only JSON, so the rest has to wait here.
_running: tuple[Workspace, RedisQueue] | None = None


class _Worker(SimpleWorker):
    """Not the forking worker: that loads the model again for every job, and can hang once torch has threads."""

    max_connection_wait_time = 5.0
    told_to_stop = False

    def request_stop(self, signum: Any, frame: Any) -> None:
        _Worker.told_to_stop = True
        super().request_stop(signum, frame)


def run_worker(workspace: Workspace, queue_names: Collection[str] = tuple(QueueName), *, burst: bool = False) -> None:
    """Work until stopped, or with `burst` until the queues are empty. Whoever takes `bulk` takes `files` too."""
    global _running
    if workspace.settings.redis_url is None:
        raise InputError("A worker needs Redis. Set REDIS_URL; without it, the backend runs the jobs itself.")
    queue = RedisQueue(workspace.settings, patient=True)
    queue.check()
    queue_names = {*queue_names, FILES} if QueueName.BULK in queue_names else {*queue_names}
    if live := queue_names != {FILES}:
        if workspace.settings.url is None:
            remedy = "Give --url and --token or, to explain only files, add --queue files."
            raise InputError(f"No Label Studio is known. {remedy}")
        workspace.studio.check()
    workspace.store.project_ids()
    _running = workspace, queue
    name = f"{socket.gethostname()}-{secrets.token_hex(4)}"
    if not burst:
        threading.Thread(target=_beat, args=(queue, name, queue_names), daemon=True, name="beat").start()
        workspace.copies.start_upkeep()
    if live and not burst:
        # A worker that was killed took its job with it.
        queue.reset_throttle("sweep")
        jobs.start_sweeping(workspace, queue)
    served = [own for queue_name, own in queue.queues.items() if queue_name in queue_names]
    while True:
        with suppress(RedisError):
            _Worker(served, connection=queue.redis, serializer=JSONSerializer).work(burst=burst)
        if burst or _Worker.told_to_stop:
            break
        # RQ gives up when Redis goes away in the middle of a job.
        time.sleep(BEAT_SECONDS)
    with suppress(RedisError):
        queue.leave(name)


def _beat(queue: RedisQueue, name: str, queue_names: Collection[str]) -> None:
    while True:
        with suppress(RedisError):
            queue.beat(name, queue_names)
        time.sleep(BEAT_SECONDS)


def perform(name: str, *arguments: int) -> None:
    """Run a queued job. Jobs in Redis name this function, so it must not move."""
    assert _running is not None, "start workers with `shouldknow worker`"
    workspace, queue = _running
    job = Job(name, arguments)
    queue.reset_throttle(str(job))
    jobs.run(workspace, job, queue)


def perform_batch(run_id: str, number: int) -> None:
    """Answer a batch of `--queue`. Jobs in Redis name this function too."""
    assert _running is not None, "start workers with `shouldknow worker`"
    answer_batch(*_running, run_id, number)
