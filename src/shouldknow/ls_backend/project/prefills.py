"""Pre-fills: the model's label, and the few words that carry it."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.records import Explanation, Instance
from shouldknow.analysis.metrics.cuts import evidence
from shouldknow.ls_backend.explainers import prefill_explainer
from shouldknow.ls_backend.project.dataset import explanations_of
from shouldknow.ls_backend.project.workspace import OpenProject, Workspace
from shouldknow.ls_backend.store.projects import ProjectRecord
from shouldknow.ls_backend.store.results import Prefill
from shouldknow.ls_backend.store.state import PREFILL_SETTINGS
from shouldknow.ls_backend.store.tasks import TaskRecord
from shouldknow.ls_config.client import PAGE_SIZE
from shouldknow.ls_config.editor.codec import Answer, Codec
from shouldknow.ls_config.ml_backend import TITLE, disconnect_model
from shouldknow.ls_config.payloads import StudioTask
from shouldknow.ls_config.refusals import RefusedError

RULES_VERSION = "rules"
"""The version on predictions from rules."""
_BUDGET_SECONDS = 30
"""Label Studio waits 100 s, and asks again later for a task that got nothing."""

log = logging.getLogger(__name__)


def predictions(
    workspace: Workspace, record: ProjectRecord, codec: Codec, instances: Sequence[Instance | None]
) -> list[dict[str, Any] | None]:
    """Return a prediction for each instance, or None to leave its task blank."""
    shown = [i if i and record.model and not record.file.is_blind(i) else None for i in instances]
    prefills = _prefills(workspace, record, [instance for instance in shown if instance])
    found: list[dict[str, Any] | None] = []
    for instance in shown:
        prefill = instance and prefills.get(instance.content_key)
        if instance and prefill and prefill.answer.label in (codec.controls.labels or record.file.offered(instance)):
            result = codec.encode(instance, prefill.answer)
            found.append({"result": result, "score": prefill.score, "model_version": prefill.model_version})
        else:
            found.append(None)
    return found


def push_prefills(workspace: Workspace, project_id: int) -> None:
    """Send the pre-fills of the explained tasks to a Label Studio that cannot call the backend for them."""
    record = workspace.find(project_id)
    if record.connected or record.model is None or not record.prefills:
        return
    offer = digest(record.served_version, record.file.blind_share)[:12]
    keys = workspace.store.of(project_id).unoffered(record.explanation_key, offer)
    for start in range(0, len(keys), PAGE_SIZE):
        with workspace.open(project_id) as project:
            if project.record.served_version == record.served_version:
                _push(project, keys[start : start + PAGE_SIZE], offer)


def remove_stale_prefills(project: OpenProject, task: StudioTask, record: TaskRecord) -> None:
    """Delete our unused pre-fills of another model version, or all of them if the task is to get none.

    Opened from the task list, a task is only given a new prediction if it has none.
    """
    stale = {prefill.model_version for prefill in project.store.prefills([record.instance.content_key])}
    if project.file.is_blind(record.instance):
        stale.add(RULES_VERSION)
    elif project.record.prefills:
        if task.is_labeled or task.draft_exists:
            return
        stale.discard(project.record.served_version or "")
    used = {annotation.parent_prediction for annotation in task.annotations}
    if ids := [p.id for p in task.predictions if p.model_version in stale and p.id not in used]:
        project.studio.delete_predictions(ids)
        project.store.save_tasks([record.model_copy(update={"offered": ""})], outdating=False)


def stop_prefills(project: OpenProject) -> None:
    """Remove our backend from an attached project, and select the predictions that it showed before."""
    studio, id, before = project.studio, project.record.id, project.store.get(PREFILL_SETTINGS)
    ours, selected = tuple(model.version for model in project.store.models()), studio.project(id).model_version
    backends = disconnect_model(studio, id)
    if selected == TITLE or selected.startswith(ours):
        others = (*backends, *(v for v in studio.prediction_versions(id) if not v.startswith(ours)), "")
        settings = before or {"model_version": others[0]}
        studio.update_project(id, **settings | {"model_version": ""})
        # It refuses a version whose predictions or backend are gone.
        with suppress(RefusedError):
            studio.update_project(id, **settings)
    project.store.put(PREFILL_SETTINGS, {})


def _push(project: OpenProject, keys: Sequence[str], offer: str) -> None:
    record, version = project.record, project.record.served_version
    records = project.store.tasks_by_key(keys).values()
    tasks = {task.task_id: task for task in records if task.task_id and not project.file.is_blind(task.instance)}
    waiting = []
    # Read just now, because sending a prediction twice stores it twice.
    for page in project.studio.pages(record.id, after=min(tasks) - 1) if tasks else ():
        lacking = (t for t in page if not t.is_labeled and all(p.model_version != version for p in t.predictions))
        waiting += [tasks[task.id] for task in lacking if task.id in tasks]
        if page[-1].id >= max(tasks):
            break
    made = predictions(project.workspace, record, project.codec, [task.instance for task in waiting])
    project.studio.import_predictions(
        record.id, [p | {"task": t.task_id} for t, p in zip(waiting, made, strict=True) if p]
    )
    if project.studio.project(record.id).model_version != version:
        # Label Studio pre-fills from the version that this names, and refuses one of which it has no prediction.
        with suppress(RefusedError):
            project.studio.update_project(record.id, model_version=version, show_collab_predictions=True)
    project.store.save_tasks((task.model_copy(update={"offered": offer}) for task in records), outdating=False)


def _prefills(workspace: Workspace, record: ProjectRecord, instances: Sequence[Instance]) -> dict[str, Prefill]:
    """Return pre-fills by content key. One that was served is served again, so that all annotators see the same."""
    store, version = workspace.store.of(record.id), record.served_version or ""
    served = {p.content_key: p for p in store.prefills(i.content_key for i in instances) if p.model_version == version}
    # A honeypot may share its id with an item of work.
    lacking = [replace(i, id=i.content_key) for i in instances if i.content_key not in served]
    if not lacking:
        return served
    stored, new = explanations_of(workspace, record, lacking), {}
    deadline = time.monotonic() + _BUDGET_SECONDS
    for instance in lacking:
        explanation = stored.get(instance.id)
        if explanation is None and time.monotonic() < deadline:
            explanation = _explain_cheaply(workspace, record, instance)
        if explanation:
            negative = explanation.label == record.file.negative
            words = frozenset() if negative else evidence(instance, explanation, rule=record.fitted.evidence)
            answer, key = Answer(explanation.label, words), instance.content_key
            new[key] = Prefill(content_key=key, model_version=version, answer=answer, score=explanation.confidence)
    store.save_prefills(new.values())
    return served | new


def _explain_cheaply(workspace: Workspace, record: ProjectRecord, instance: Instance) -> Explanation | None:
    try:
        model = workspace.models.get(record)
        return record.file.renaming.explanation(prefill_explainer(model).explain(model, instance))
    except Exception as error:
        # A blank task is better than a failed request, which would cost the others their pre-fill too.
        log.warning("No pre-fill for the text %r: %s", instance.text[:40], error)
        return None
