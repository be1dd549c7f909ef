"""Leasing and explaining a project's items, each once, on as many workers as there are."""

import logging
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from shouldknow.analysis.core.answers import NoPredictionError
from shouldknow.analysis.core.records import Instance
from shouldknow.ls_backend.explainers import explain_all, get_explainer
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.progress import track
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.store.projects import ProjectRecord

_BATCH = min(4 * (os.cpu_count() or 1), 32)
_AHEAD = 256
_AHEAD_SECONDS = 3
"""How long explaining ahead keeps a worker from a more urgent job, beyond the leased items."""
_SUBJECT = "explain item "

log = logging.getLogger(__name__)


def explain_some(workspace: Workspace, record: ProjectRecord, after_batch: Callable[[], None]) -> bool:
    """Explain pending items for a few seconds, and return whether there were any."""
    batches = _batches(_pending(workspace, record, limit=_AHEAD))
    deadline = time.monotonic() + _AHEAD_SECONDS
    for batch in batches:
        _lease_and_explain(workspace, record, batch)
        # Not before a batch has gone well, or a model that cannot load would be tried without a pause.
        after_batch()
        if time.monotonic() > deadline:
            break
    return bool(batches)


def explain_pending(workspace: Workspace, record: ProjectRecord) -> None:
    """Try every pending item once, under a progress bar."""
    batches = _batches(_pending(workspace, record))
    for batch in track(batches, "Explaining") if batches else ():
        _lease_and_explain(workspace, record, batch)
    # What a worker has leased may be lost with it.
    explain_now(workspace, record, _pending(workspace, record, leased=True))


def explain_now(workspace: Workspace, record: ProjectRecord, instances: Sequence[Instance]) -> None:
    """Explain what someone is waiting for, even if a worker that may have stopped has leased it."""
    failing = workspace.store.of(record.id).failures()
    wanted = [i for i in _unexplained(workspace, record, instances) if _SUBJECT + i.id not in failing]
    if wanted and record.model:
        _explain(workspace, record, workspace.models.get(record), wanted)


def count_pending(workspace: Workspace, record: ProjectRecord) -> int:
    """Return how many items the model has yet to explain, apart from those that it has failed on."""
    store = workspace.store.of(record.id)
    keys = store.unexplained(record.explanation_key) if record.model else []
    failed = store.failures(_SUBJECT) if keys else {}
    if len(keys) > len(failed):
        return len(keys) - len(failed)
    return sum(_SUBJECT + task.instance.id not in failed for task in store.tasks_by_key(keys).values())


def try_again(workspace: Workspace, record: ProjectRecord) -> None:
    """Forget which items the model has failed on."""
    store = workspace.store.of(record.id)
    store.clear_failures(store.failures(_SUBJECT))


def drop_deleted_failures(workspace: Workspace, record: ProjectRecord) -> None:
    """Forget the failures of deleted items: those that are due for another try, with nothing pending."""
    store = workspace.store.of(record.id)
    due = [subject for subject, failure in store.failures(_SUBJECT).items() if failure.due]
    if due and not _pending(workspace, record, limit=1):
        store.clear_failures(due)


def _pending(
    workspace: Workspace, record: ProjectRecord, *, limit: int | None = None, leased: bool = False
) -> list[Instance]:
    """Return what the model has yet to explain, less recent failures. With `leased`, include what workers hold."""
    if record.model is None:
        return []
    store = workspace.store.of(record.id)
    held = {subject for subject, failure in store.failures().items() if not failure.due}
    held |= set() if leased else store.leased()
    keys = store.unexplained(record.explanation_key, limit and limit + len(held))
    tasks = store.tasks_by_key(keys)
    return [tasks[key].instance for key in keys if _SUBJECT + tasks[key].instance.id not in held][:limit]


def _batches(instances: list[Instance]) -> list[list[Instance]]:
    return [instances[start : start + _BATCH] for start in range(0, len(instances), _BATCH)]


def _lease_and_explain(workspace: Workspace, record: ProjectRecord, instances: Sequence[Instance]) -> None:
    """Explain those of `instances` that no other worker has taken meanwhile."""
    model = workspace.models.get(record)
    while batch := _lease(workspace, record, _unexplained(workspace, record, instances)):
        _explain(workspace, record, model, batch)
        instances = [instance for instance in instances if instance not in batch]


def _lease(workspace: Workspace, record: ProjectRecord, instances: Sequence[Instance]) -> list[Instance]:
    """Lease the next batch of `instances`. An item that kills its worker is found out when the lease expires."""
    store = workspace.store.of(record.id)
    with workspace.store.lock(f"explain-{record.id}"):
        failures = store.failures()
        held = store.leased() | {subject for subject, failure in failures.items() if not failure.due}
        free = [instance for instance in instances if _SUBJECT + instance.id not in held]
        # One that has failed before goes alone, and takes no other with it.
        chosen = [instance for instance in free if _SUBJECT + instance.id not in failures] or free[:1]
        store.lease([_SUBJECT + instance.id for instance in chosen])
    return chosen


def _unexplained(workspace: Workspace, record: ProjectRecord, instances: Sequence[Instance]) -> list[Instance]:
    stored = workspace.store.explained(instances, record.explanation_key)
    return [instance for instance in instances if instance.content_key not in stored]


def _explain(workspace: Workspace, record: ProjectRecord, model: Model, batch: Sequence[Instance]) -> None:
    # A honeypot may share its id with an item of work.
    store, keyed = workspace.store.of(record.id), [replace(i, id=i.content_key) for i in batch]
    try:
        explanations = {e.instance_id: e for e in explain_all(model, get_explainer(record.explainer), keyed)}
    except Exception as error:
        # The model may be anyone's code, and one item that it chokes on must not hold up the rest.
        if len(batch) > 1:
            for instance in batch:
                _explain(workspace, record, model, [instance])
        else:
            log.warning("Could not explain %r: %s", batch[0].id, error)
            store.record_failure(_SUBJECT + batch[0].id, error)
        return
    done = [(i, replace(found, instance_id=i.id)) for i in batch if (found := explanations.get(i.content_key))]
    workspace.store.save_explanations(done, record.explanation_key)
    store.clear_failures(_SUBJECT + instance.id for instance, _ in done)
    for instance in batch:
        if instance.content_key not in explanations:
            store.record_failure(_SUBJECT + instance.id, NoPredictionError("The model gave no prediction."))
