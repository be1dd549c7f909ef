"""Explaining a project's instances, each once."""

import logging
from collections.abc import Iterator, Sequence

from shouldknow.analysis.records import Instance
from shouldknow.ls_backend.loop.warm_models import explainer_of, method_of
from shouldknow.ls_backend.loop.workspace import Workspace
from shouldknow.ls_backend.store.records import ProjectRecord

_ATTEMPTS = 3
_SUBJECT = "explain item "
log = logging.getLogger(__name__)


def pending(workspace: Workspace, record: ProjectRecord, *, limit: int | None = None) -> list[Instance]:
    """What the project's model has yet to explain, less what it has failed on again and again."""
    if record.model is None:
        return []
    store = workspace.store.of(record.id)
    given_up = {subject for subject, failure in store.failures().items() if failure.attempts >= _ATTEMPTS}
    keys = store.unexplained(method_of(record))[: limit and limit + len(given_up)]
    tasks = store.tasks_by_key(keys)
    return [tasks[key].instance for key in keys if _subject(tasks[key].instance) not in given_up][:limit]


def explain_missing(workspace: Workspace, record: ProjectRecord, instances: Sequence[Instance]) -> Iterator[Instance]:
    """Explain and store those that have no explanation, yielding each as it is dealt with."""
    if record.model is None:
        return
    store, method, explainer = workspace.store.of(record.id), method_of(record), explainer_of(record)
    for instance in instances:
        if not workspace.store.explanations([instance], method):
            with workspace.models.using(record) as model:
                try:
                    explanation = explainer.explain(model, instance)
                except Exception as error:
                    # The model may be anyone's code, and one item that it chokes on must not hold up the rest.
                    log.warning("Could not explain %r: %s", instance.id, error)
                    store.record_failure(_subject(instance), str(error) or type(error).__name__)
                else:
                    workspace.store.save_explanation(instance, method, explanation)
                    store.clear_failures([_subject(instance)])
        yield instance


def try_again(workspace: Workspace, record: ProjectRecord) -> None:
    store = workspace.store.of(record.id)
    store.clear_failures(subject for subject in store.failures() if subject.startswith(_SUBJECT))


def _subject(instance: Instance) -> str:
    return _SUBJECT + instance.id
