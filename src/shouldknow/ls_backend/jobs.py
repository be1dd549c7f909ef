"""The jobs. Each can be repeated. The store, not Redis, remembers which to try again and when."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from shouldknow.analysis.core.errors import ShouldKnowError
from shouldknow.ls_backend.project import explanations, foreseeing, prefills, reports, training, versions
from shouldknow.ls_backend.project import sync as syncing
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.queues import Job, JobQueue
from shouldknow.ls_backend.store.state import TRAINING_ASKED_AT

_BATCH = 256
_BATCH_SECONDS = 3
"""How long explaining ahead keeps a worker from a more urgent job, beyond the leased items."""
_RECOMPUTE_SECONDS = 10
"""Between passes over a project while it is being explained. The last batch always gets one."""
_PREDICTED_A_SECOND = 100
"""Error predictions read the whole project, so a large one gets them less often."""
_TICK_SECONDS = 2

log = logging.getLogger(__name__)


def sync_task(workspace: Workspace, jobs: JobQueue, project: int, studio_project: int, task: int) -> None:
    if syncing.sync_task(workspace, project, studio_project, task):
        jobs.submit(Job(sync_project.__name__, (project,)))


def sync_project(workspace: Workspace, jobs: JobQueue, project: int) -> None:
    store = workspace.store.of(project)
    covered = [subject for subject in store.failures() if subject.startswith(sync_task.__name__)]
    syncing.sync_project(workspace, project)
    store.clear_failures(covered)
    versions.follow_model(workspace, project)
    jobs.submit(Job(explain_ahead.__name__, (project,)))


def explain_ahead(workspace: Workspace, jobs: JobQueue, project: int) -> None:
    """Explain a few items, leaving the rest to a twin that any idle worker can take."""
    record = workspace.find(project)
    waiting = explanations.pending(workspace, record, limit=_BATCH)
    deadline = time.monotonic() + _BATCH_SECONDS
    for start in range(0, len(waiting), explanations.BATCH):
        explanations.explain_claimed(workspace, record, waiting[start : start + explanations.BATCH])
        # Not before a batch has gone well, or a model that cannot load would be tried without a pause.
        jobs.submit(Job(explain_ahead.__name__, (project,)))
        if time.monotonic() > deadline:
            break
    if not waiting or jobs.throttle(f"recompute {project}", _RECOMPUTE_SECONDS):
        syncing.recompute(workspace, project)
        prefills.push_prefills(workspace, project)
    if not waiting:
        explanations.drop_settled_failures(workspace, record)
        if jobs.throttle(f"foresee {project}", workspace.store.of(project).count_work() // _PREDICTED_A_SECOND):
            jobs.submit(Job(foresee.__name__, (project,)))


def foresee(workspace: Workspace, jobs: JobQueue, project: int) -> None:
    foreseeing.update_error_predictions(workspace, project)


def write_report(workspace: Workspace, jobs: JobQueue, project: int) -> None:
    reports.keep_report(workspace, project)


def train(workspace: Workspace, jobs: JobQueue, project: int) -> None:
    training.train_if_requested(workspace, project)
    jobs.submit(Job(sync_project.__name__, (project,)))


_JOBS: dict[str, Callable[..., None]] = {
    job.__name__: job for job in (sync_task, sync_project, explain_ahead, foresee, write_report, train)
}


def run(workspace: Workspace, job: Job, jobs: JobQueue) -> None:
    """Run a job, and keep its failure where `status` shows it."""
    if workspace.store.owner_of(job.arguments[0]) is None:
        return
    store = workspace.store.of(job.arguments[0])
    try:
        _JOBS[job.name](workspace, jobs, *job.arguments)
    except Exception as error:
        # The store itself may be what failed.
        with suppress(ShouldKnowError):
            store.record_failure(str(job), error)
        if not isinstance(error, ShouldKnowError):
            raise
        log.warning("%s failed: %s", job, error)
    else:
        store.clear_failures([str(job)] * (job.name != train.__name__))


def start_sweeping(workspace: Workspace, jobs: JobQueue) -> None:
    """Sync every project now and then, to find what a lost webhook missed, and retry what failed."""

    def sweep() -> None:
        trouble = ""
        while True:
            try:
                _queue_what_is_due(workspace, jobs)
                trouble = ""
            except Exception as error:
                if str(error) != trouble:
                    log.warning("The sweep cannot queue its jobs: %s", trouble := str(error))
            time.sleep(_TICK_SECONDS)

    threading.Thread(target=sweep, daemon=True, name="sweep").start()


def _queue_what_is_due(workspace: Workspace, jobs: JobQueue) -> None:
    # The turn is kept in Redis, so one that was emptied or restarted brings a sweep at once.
    sweeping = jobs.throttle("sweep", workspace.settings.sweep_seconds)
    if not (jobs.throttle("retry", _TICK_SECONDS) or sweeping):
        return
    for project in workspace.store.project_ids():
        failures, sync = workspace.store.of(project).failures(), Job(sync_project.__name__, (project,))
        due = [sync] * (sweeping and str(sync) not in failures)
        due += [Job(train.__name__, (project,))] * (
            sweeping and workspace.store.of(project).get(TRAINING_ASKED_AT) is not None
        )
        for subject, failure in failures.items():
            name = subject.partition(" ")[0]
            if name != train.__name__ and failure.due and jobs.throttle(f"{project} {subject} {failure.retry_at}", 600):
                # A sync covers a task, and leads on to the explanations and the error predictions.
                due.append(Job(name, (project,)) if name == write_report.__name__ else sync)
        for job in dict.fromkeys(due):
            jobs.submit(job)
