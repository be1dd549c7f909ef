"""The whole loop in one process, with no queue and no call from Label Studio."""

import logging
import time
from collections.abc import Callable

from shouldknow.analysis.core.errors import ShouldKnowError
from shouldknow.ls_backend.progress import track
from shouldknow.ls_backend.project import explanations, versions
from shouldknow.ls_backend.project import sync as syncing
from shouldknow.ls_backend.project.foreseeing import update_error_predictions
from shouldknow.ls_backend.project.prefills import push_prefills
from shouldknow.ls_backend.project.pull import UNREADABLE
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_config.ml_backend import is_connected

_EXPLAINED_EACH_ROUND = 200
_LONGEST_PAUSE = 300

log = logging.getLogger(__name__)


def sync_everything(workspace: Workspace, project_id: int, *, full: bool = False) -> None:
    """Read what has changed, try again whatever failed, explain what is new, and write the results back."""
    store = workspace.store.of(project_id)
    if full:
        syncing.start_over(workspace, project_id)
    store.clear_failures(subject for subject in store.failures() if not subject.startswith(UNREADABLE))
    syncing.sync_project(workspace, project_id)
    _explain(workspace, project_id, limit=None)


def watch(workspace: Workspace, projects: Callable[[], list[int]], *, seconds: float) -> None:
    """Poll until stopped. A project that fails is tried ever more slowly, and holds up no other."""
    pauses: dict[int, float] = {}
    due: dict[int, float] = {}
    while True:
        for id in (id for id in projects() if due.get(id, 0) <= time.monotonic()):
            try:
                _notice_lost_backend(workspace, id)
                syncing.sync_project(workspace, id)
                pauses[id] = 0 if _explain(workspace, id, limit=_EXPLAINED_EACH_ROUND) else seconds
            except ShouldKnowError as error:
                pauses[id] = min(2 * (pauses.get(id) or seconds), max(_LONGEST_PAUSE, seconds))
                log.warning("Project %d: %s Trying again in %.0f seconds.", id, error, pauses[id])
            due[id] = time.monotonic() + pauses[id]
        time.sleep(min(seconds, 0.2))


def _notice_lost_backend(workspace: Workspace, project_id: int) -> None:
    """Label Studio shows no pre-fill while it waits for a backend that has gone, so send them from here."""
    if workspace.find(project_id).connected and not is_connected(workspace.studio, project_id):
        with workspace.locked(project_id):
            workspace.store.of(project_id).update_project(connected=False)


def _explain(workspace: Workspace, project_id: int, *, limit: int | None) -> bool:
    """Returns whether there was anything to explain."""
    versions.follow_model(workspace, project_id)
    record = workspace.find(project_id)
    waiting = explanations.pending(workspace, record, limit=limit)
    batches = [waiting[start : start + explanations.BATCH] for start in range(0, len(waiting), explanations.BATCH)]
    for batch in track(batches, "Explaining") if batches and limit is None else batches:
        explanations.explain_claimed(workspace, record, batch)
    if limit is None:
        # What a worker has leased may be lost with it, and the caller wants all of it done.
        explanations.explain_now(workspace, record, explanations.pending(workspace, record, leased=True))
    syncing.recompute(workspace, project_id)
    push_prefills(workspace, project_id)
    if limit is None or not waiting:
        update_error_predictions(workspace, project_id)
    return bool(waiting)
