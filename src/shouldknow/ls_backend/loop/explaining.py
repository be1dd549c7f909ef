"""Explaining a project's instances, each once."""

import logging
import os
from collections.abc import Iterator, Sequence

from shouldknow.analysis.records import Instance
from shouldknow.ls_backend.explainers import explain_all
from shouldknow.ls_backend.loop.warm_models import explainer_of, method_of
from shouldknow.ls_backend.loop.workspace import Workspace
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.store.records import ProjectRecord

_ATTEMPTS = 3
_SUBJECT = "explain item "
_BATCH = min(2 * (os.cpu_count() or 1), 16)
log = logging.getLogger(__name__)


def pending(workspace: Workspace, record: ProjectRecord, *, limit: int | None = None) -> list[Instance]:
    """What the project's model has yet to explain, less what it has failed on again and again."""
    if record.model is None:
        return []
    store = workspace.store.of(record.id)
    given_up = {subject for subject, failure in store.failures().items() if failure.attempts >= _ATTEMPTS}
    keys = store.unexplained(method_of(record))[: limit and limit + len(given_up)]
    tasks = store.tasks_by_key(keys)
    return [tasks[key].instance for key in keys if _SUBJECT + tasks[key].instance.id not in given_up][:limit]


def explain_missing(workspace: Workspace, record: ProjectRecord, instances: Sequence[Instance]) -> Iterator[list[str]]:
    """Explain and store those that have no explanation, yielding the ids of each batch that is dealt with."""
    if record.model is None:
        return
    for start in range(0, len(instances), _BATCH):
        batch = instances[start : start + _BATCH]
        if _unexplained(workspace, record, batch):
            # A worker and a `sync` take turns: a batch uses every core, and they would pick the same items.
            with workspace.models.using(record) as model, workspace.settings.lock(f"explain-{record.id}"):
                _explain(workspace, record, model, _unexplained(workspace, record, batch))
        yield [instance.id for instance in batch]


def try_again(workspace: Workspace, record: ProjectRecord) -> None:
    store = workspace.store.of(record.id)
    store.clear_failures(subject for subject in store.failures() if subject.startswith(_SUBJECT))


def _unexplained(workspace: Workspace, record: ProjectRecord, batch: Sequence[Instance]) -> list[Instance]:
    stored = workspace.store.explanations(batch, method_of(record))
    return [instance for instance in batch if instance.id not in stored]


def _explain(workspace: Workspace, record: ProjectRecord, model: Model, batch: Sequence[Instance]) -> None:
    store = workspace.store.of(record.id)
    try:
        explanations = list(explain_all(model, explainer_of(record), batch))
    except Exception as error:
        # The model may be anyone's code, and one item that it chokes on must not hold up the rest.
        if len(batch) > 1:
            for instance in batch:
                _explain(workspace, record, model, [instance])
        else:
            log.warning("Could not explain %r: %s", batch[0].id, error)
            store.record_failure(_SUBJECT + batch[0].id, str(error) or type(error).__name__)
        return
    for instance, explanation in zip(batch, explanations, strict=True):
        workspace.store.save_explanation(instance, method_of(record), explanation)
    store.clear_failures(_SUBJECT + instance.id for instance in batch)
