"""The jobs. None is retried by the queue: each can be repeated, and the sweep finds whatever one left."""

import logging
import threading
import time
from collections.abc import Callable

from shouldknow.ls_backend.loop import explaining, syncing
from shouldknow.ls_backend.loop.workspace import Workspace
from shouldknow.ls_backend.queues import Job, JobQueue

_BATCH = 64
_BATCH_SECONDS = 3
"""How long explaining ahead keeps a worker from an annotator's job, beyond the items in hand."""
log = logging.getLogger(__name__)


def sync_task(workspace: Workspace, jobs: JobQueue, project: int, studio_project: int, task: int) -> None:
    syncing.sync_task(workspace, project, studio_project, task)


def sync_project(workspace: Workspace, jobs: JobQueue, project: int) -> None:
    syncing.sync_project(workspace, project)
    syncing.follow_model(workspace, project)
    store = workspace.store.of(project)
    store.clear_failures(subject for subject in store.failures() if subject.startswith(sync_task.__name__))
    jobs.submit(Job(explain_ahead.__name__, (project,)))


def explain_ahead(workspace: Workspace, jobs: JobQueue, project: int) -> None:
    """Explain a few items, then queue itself again behind whatever is more urgent."""
    record = workspace.find(project)
    deadline, done = time.monotonic() + _BATCH_SECONDS, []
    for ids in explaining.explain_missing(workspace, record, explaining.pending(workspace, record, limit=_BATCH)):
        done += ids
        if time.monotonic() > deadline:
            break
    if done:
        with workspace.open(project) as opened:
            syncing.settle(opened, done)
        jobs.submit(Job(explain_ahead.__name__, (project,)))


_JOBS: dict[str, Callable[..., None]] = {f.__name__: f for f in (sync_task, sync_project, explain_ahead)}


def run(workspace: Workspace, job: Job, jobs: JobQueue) -> None:
    """Run a job, and keep its failure where `status` shows it."""
    store = workspace.store.of(job.arguments[0])
    try:
        _JOBS[job.name](workspace, jobs, *job.arguments)
    except Exception as error:
        store.record_failure(str(job), str(error) or type(error).__name__)
        raise
    store.clear_failures([str(job)])


def start_sweeping(workspace: Workspace, jobs: JobQueue) -> None:
    """Sync every project now and then again, to find what a lost webhook missed."""

    def sweep() -> None:
        while True:
            try:
                for record in workspace.store.projects():
                    jobs.submit(Job(sync_project.__name__, (record.id,)))
            except Exception as error:
                log.warning("The sweep could not queue its jobs: %s", error)
            time.sleep(workspace.settings.sweep_seconds)

    threading.Thread(target=sweep, daemon=True, name="sweep").start()
