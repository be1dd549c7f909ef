"""Explaining a project's instances, each once, on as many workers as there are."""

import logging
import os
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from shouldknow.analysis.core.records import Instance
from shouldknow.ls_backend.explainers import explain_all, get_explainer
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.store.records import Failure, ProjectRecord

BATCH = min(4 * (os.cpu_count() or 1), 32)
_SUBJECT = "explain item "
_LEASE = timedelta(seconds=60)
_STOPPED = "a worker stopped, or took very long, while explaining it"

log = logging.getLogger(__name__)


def pending(
    workspace: Workspace, record: ProjectRecord, *, limit: int | None = None, in_hand: bool = False
) -> list[Instance]:
    """What the model has yet to explain, less what it has just failed on and what a worker has `in_hand`."""
    if record.model is None:
        return []
    store = workspace.store.of(record.id)
    held = {
        subject for subject, failure in store.failures().items() if not failure.due and (failure.message or not in_hand)
    }
    keys = store.unexplained(record.method, limit and limit + len(held))
    tasks = store.tasks_by_key(keys)
    return [tasks[key].instance for key in keys if _SUBJECT + tasks[key].instance.id not in held][:limit]


def explain_claimed(workspace: Workspace, record: ProjectRecord, instances: Sequence[Instance]) -> None:
    """Explain those of `instances` that no other worker has taken meanwhile."""
    model = workspace.models.get(record)
    while batch := _claim(workspace, record, _unexplained(workspace, record, instances)):
        _explain(workspace, record, model, batch)
        instances = [instance for instance in instances if instance not in batch]


def explain_now(workspace: Workspace, record: ProjectRecord, instances: Sequence[Instance]) -> None:
    """Explain what someone is waiting for, even if a worker that may have stopped has it in hand."""
    failures = workspace.store.of(record.id).failures()
    failing = {subject for subject, failure in failures.items() if failure.message or failure.attempts > 1}
    wanted = [i for i in _unexplained(workspace, record, instances) if _SUBJECT + i.id not in failing]
    if wanted and record.model:
        _explain(workspace, record, workspace.models.get(record), wanted)


def try_again(workspace: Workspace, record: ProjectRecord) -> None:
    store = workspace.store.of(record.id)
    store.clear_failures(subject for subject in store.failures() if subject.startswith(_SUBJECT))


def drop_settled_failures(workspace: Workspace, record: ProjectRecord) -> None:
    """With nothing pending, a failure that is due for another try is of an item that was deleted."""
    store = workspace.store.of(record.id)
    due = [subject for subject, failure in store.failures().items() if subject.startswith(_SUBJECT) and failure.due]
    if due and not pending(workspace, record, limit=1):
        store.clear_failures(due)


def _claim(workspace: Workspace, record: ProjectRecord, instances: Sequence[Instance]) -> list[Instance]:
    """Count the attempt beforehand, so that an item which kills its worker is found out too."""
    store = workspace.store.of(record.id)
    with workspace.store.lock(f"explain-{record.id}"):
        failures = store.failures()
        free = [(i, earlier) for i in instances if (earlier := failures.get(_SUBJECT + i.id)) is None or earlier.due]
        # One that has failed before goes alone, and takes no other with it.
        chosen = [pair for pair in free if pair[1] is None] or free[:1]
        claims = []
        for instance, earlier in chosen:
            counted = earlier and earlier.model_copy(update={"message": earlier.message or _STOPPED})
            claim = Failure.after(counted, _SUBJECT + instance.id, "")
            claims.append(claim.model_copy(update={"retry_at": max(claim.retry_at, datetime.now(UTC) + _LEASE)}))
        store.save_failures(claims)
    return [instance for instance, _ in chosen]


def real_failures(failures: Sequence[Failure]) -> list[Failure]:
    """Without the items that are merely in hand."""
    stopped = (f for f in failures if f.message or f.attempts > 1 or f.due)
    return [failure.model_copy(update={"message": failure.message or _STOPPED}) for failure in stopped]


def _unexplained(workspace: Workspace, record: ProjectRecord, instances: Sequence[Instance]) -> list[Instance]:
    stored = workspace.store.explained(instances, record.method)
    return [instance for instance in instances if instance.content_key not in stored]


def _explain(workspace: Workspace, record: ProjectRecord, model: Model, batch: Sequence[Instance]) -> None:
    store = workspace.store.of(record.id)
    try:
        explanations = list(explain_all(model, get_explainer(record.explainer), batch))
    except Exception as error:
        # The model may be anyone's code, and one item that it chokes on must not hold up the rest.
        if len(batch) > 1:
            for instance in batch:
                _explain(workspace, record, model, [instance])
        else:
            log.warning("Could not explain %r: %s", batch[0].id, error)
            store.record_failure(_SUBJECT + batch[0].id, error)
        return
    workspace.store.save_explanations(zip(batch, explanations, strict=True), record.method)
    store.clear_failures(_SUBJECT + instance.id for instance in batch)
