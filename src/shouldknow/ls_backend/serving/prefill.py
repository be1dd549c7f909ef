"""What an annotator finds filled in: the model's label, and the few words that carry it."""

import logging
import time
from collections.abc import Sequence
from typing import Any

from shouldknow.analysis.cuts import evidence
from shouldknow.analysis.records import Instance
from shouldknow.ls_backend.explainers import prefill_explainer
from shouldknow.ls_backend.loop.reading import attached_instance
from shouldknow.ls_backend.loop.warm_models import method_of
from shouldknow.ls_backend.loop.workspace import Workspace
from shouldknow.ls_backend.store.records import Prefill, ProjectRecord
from shouldknow.ls_config.editor.codec import Answer, Codec
from shouldknow.ls_config.editor.screen import KEY
from shouldknow.ls_config.payloads import Task

_BUDGET_SECONDS = 30
"""Label Studio waits 100 s, and asks again later for a task that got nothing."""
log = logging.getLogger(__name__)


def predictions(
    workspace: Workspace, record: ProjectRecord, codec: Codec, tasks: Sequence[Task]
) -> list[dict[str, Any] | None]:
    """A prediction for each task, or None to leave it blank."""
    deadline = time.monotonic() + _BUDGET_SECONDS
    found: list[dict[str, Any] | None] = []
    for instance in _instances(workspace, record, codec, tasks):
        prefill = None
        if instance and record.model and not record.file.is_blind(instance.id):
            prefill = _prefill(workspace, record, instance, may_compute=time.monotonic() < deadline)
        if instance and prefill and _on_offer(record, codec, instance, prefill.answer.label):
            result = codec.encode(instance, prefill.answer)
            found.append({"result": result, "score": prefill.score, "model_version": prefill.model_version})
        else:
            found.append(None)
    return found


def _instances(
    workspace: Workspace, record: ProjectRecord, codec: Codec, tasks: Sequence[Task]
) -> list[Instance | None]:
    if record.attachment:
        return [attached_instance(task, codec.controls) if record.attachment.prefill else None for task in tasks]
    keys = [str(task.data.get(KEY)) for task in tasks]
    known = workspace.store.of(record.id).tasks_by_key(keys)
    return [known[key].instance if key in known else None for key in keys]


def _on_offer(record: ProjectRecord, codec: Codec, instance: Instance, label: str) -> bool:
    return label in (codec.controls.labels or record.file.offered(instance))


def _prefill(workspace: Workspace, record: ProjectRecord, instance: Instance, *, may_compute: bool) -> Prefill | None:
    store, version = workspace.store.of(record.id), record.model_version
    assert version is not None
    for served in store.prefills([instance.content_key]):
        if served.model_version == version:
            return served
    explanation = workspace.store.explanations([instance], method_of(record)).get(instance.id)
    if explanation is None:
        if not may_compute:
            return None
        try:
            with workspace.models.using(record) as model:
                explanation = prefill_explainer(model).explain(model, instance)
        except Exception as error:
            # A blank task is better than a failed request, which would cost the others their pre-fill too.
            log.warning("No pre-fill for %r: %s", instance.id, error)
            return None
    words = frozenset() if explanation.label == record.file.negative else evidence(instance, explanation)
    prefill = Prefill(
        content_key=instance.content_key,
        model_version=version,
        answer=Answer(explanation.label, words),
        score=explanation.confidence,
    )
    store.save_prefill(prefill)
    return prefill
