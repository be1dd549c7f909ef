"""Running the steps of a sync, from a queue or inline. The store, not Redis, remembers what to retry and when."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from shouldknow.analysis.core.errors import ShouldKnowError
from shouldknow.ls_backend.project import requests
from shouldknow.ls_backend.project.companions import notice_lost_backend
from shouldknow.ls_backend.project.pull import UNREADABLE
from shouldknow.ls_backend.project.steps import Steps
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.queues import InlineQueue, Job, JobQueue, QueueName
from shouldknow.ls_backend.store.state import CURSORS, TRAINING_ASKED_AT

_TICK_SECONDS = 2
_IDLE_SECONDS = 0.1
_RETRIED_AS_THEY_ARE = ("write_report", "take_snapshot", "send_items", "measure")

log = logging.getLogger(__name__)


def run(workspace: Workspace, job: Job, queue: JobQueue) -> None:
    """Run a job, and keep its failure where `status` shows it."""
    if job.arguments[0] not in workspace.store.project_ids():
        return
    store = workspace.store.of(job.arguments[0])
    try:
        Steps(workspace, queue).run(job)
    except Exception as error:
        # The store itself may be what failed.
        with suppress(ShouldKnowError):
            store.record_failure(str(job), error)
        if not isinstance(error, ShouldKnowError):
            raise
        log.warning("%s failed: %s", job, error)
    else:
        store.clear_failures([str(job)] * (job.name != "train"))


def sync_now(workspace: Workspace, project_id: int, *, full: bool) -> None:
    """Run a sync and all that follows it in this process, retrying whatever had failed. Errors are raised."""
    store, queue = workspace.store.of(project_id), InlineQueue()
    if full:
        with workspace.locked(project_id):
            store.put(CURSORS, {})
    store.clear_failures(store.failures().keys() - store.failures(UNREADABLE).keys())
    queue.submit(Job("sync_project", (project_id,)))
    while job := queue.take():
        Steps(workspace, queue, at_once=True).run(job)


def watch(workspace: Workspace, projects: Callable[[], Iterable[int]], *, seconds: float) -> None:
    """Sync the projects every `seconds` until stopped, as a worker would, but leave training to others."""
    queue = InlineQueue()
    while True:
        try:
            _queue_what_is_due(workspace, queue, projects, seconds)
            job = queue.take()
            if job is None or job.queue_name is QueueName.TRAIN:
                time.sleep(_IDLE_SECONDS)
                continue
            run(workspace, job, queue)
            if job.name == "sync_project":
                notice_lost_backend(workspace, *job.arguments)
        except ShouldKnowError as error:
            log.warning("%s", error)
            time.sleep(_TICK_SECONDS)


def start_sweeping(workspace: Workspace, queue: JobQueue) -> None:
    """Sync every project now and then, to find what a lost webhook missed, and retry what failed."""

    def sweep() -> None:
        trouble = ""
        while True:
            try:
                _queue_what_is_due(workspace, queue, workspace.store.project_ids, workspace.settings.sweep_seconds)
                trouble = ""
            except Exception as error:
                if str(error) != trouble:
                    log.warning("The sweep cannot queue its jobs: %s", trouble := str(error))
            time.sleep(_TICK_SECONDS)

    threading.Thread(target=sweep, daemon=True, name="sweep").start()


def _queue_what_is_due(
    workspace: Workspace, queue: JobQueue, projects: Callable[[], Iterable[int]], sweep_seconds: float
) -> None:
    # The throttle is kept in Redis, so one that was emptied or restarted brings a sweep at once.
    sweeping = queue.throttle("sweep", sweep_seconds)
    if not (queue.throttle("retry", _TICK_SECONDS) or sweeping):
        return
    for id in projects():
        store = workspace.store.of(id)
        failures = store.failures()
        due = ["sync_project"] * (sweeping and f"sync_project {id}" not in failures)
        due += ["train"] * (sweeping and store.get(TRAINING_ASKED_AT) is not None)
        due += [request.kind.job for request in requests.waiting(workspace, id)] if sweeping else []
        for subject, failure in failures.items():
            name = subject.partition(" ")[0]
            if name != "train" and failure.due and queue.throttle(f"{id} {subject} {failure.retry_at}", 600):
                # A sync covers a task, and leads on to the explanations and the error predictions.
                due.append(name if name in _RETRIED_AS_THEY_ARE else "sync_project")
        for name in dict.fromkeys(due):
            queue.submit(Job(name, (id,)))
