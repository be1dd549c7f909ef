"""Training a project's next version."""

import logging
import secrets
import shutil
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import Timeout

from shouldknow.analysis.core.errors import InputError, ServiceError
from shouldknow.analysis.core.leakage import is_evaluation
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.core.renaming import RenamedModel
from shouldknow.analysis.diagnosis.comparison.records import ModelComparison
from shouldknow.analysis.repair.summary import RepairSummary
from shouldknow.ls_backend.models import ModelSpec, describe_model
from shouldknow.ls_backend.models.card import Architecture
from shouldknow.ls_backend.models.sources.trained import architecture_of
from shouldknow.ls_backend.project.comparisons import compare_versions
from shouldknow.ls_backend.project.dataset import dataset_of, explanations_of
from shouldknow.ls_backend.project.findings import retest, ruled
from shouldknow.ls_backend.project.scores import answers_key
from shouldknow.ls_backend.project.versions import use_model
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.store import ProjectStore
from shouldknow.ls_backend.store.findings import FINDING_LIST, Ruling, detail_of
from shouldknow.ls_backend.store.models import ModelRecord
from shouldknow.ls_backend.store.projects import ProjectRecord
from shouldknow.ls_backend.store.state import TRAINING_ASKED_AT, TRAINING_ATTEMPTS, TRAINING_NOTE
from shouldknow.ls_backend.training.repair import repair, repaired_spec

_ATTEMPTS = 3

log = logging.getLogger(__name__)


def request_training(workspace: Workspace, project_id: int) -> bool:
    """Store a request for training, where it outlasts Redis. Returns False if there already is one."""
    store = workspace.store.of(project_id)
    with workspace.locked(project_id):
        asked_at = store.get(TRAINING_ASKED_AT)
        store.put(TRAINING_NOTE, "")
        store.put(TRAINING_ASKED_AT, asked_at or datetime.now(UTC))
    store.clear_failures([f"train {project_id}"])
    return asked_at is None


def train_if_requested(workspace: Workspace, project_id: int) -> None:
    """Train a version if one was asked for and no other worker is at it. The request outlasts a few passing faults."""
    store = workspace.store.of(project_id)
    with suppress(Timeout), workspace.store.lock(f"train-{project_id}", wait=False):
        if store.get(TRAINING_ASKED_AT) is None:
            return
        # Counted beforehand, so that a run which kills its worker is counted too.
        attempts, finished = store.get(TRAINING_ATTEMPTS) + 1, True
        store.put(TRAINING_ATTEMPTS, attempts)
        try:
            if attempts > _ATTEMPTS:
                raise InputError(f"It stopped {_ATTEMPTS} times before it was done. Check the worker's memory and log.")
            train_version(workspace, project_id)
        except ServiceError:
            finished = attempts >= _ATTEMPTS
            raise
        finally:
            if finished:
                with workspace.locked(project_id):
                    store.put(TRAINING_ATTEMPTS, 0)
                    store.put(TRAINING_ASKED_AT, None)


def training_key(record: ProjectRecord, dataset: Dataset) -> str:
    """Return a digest of what people have given a training to learn from, and of its settings."""
    taught = dataset.only(instance for instance in dataset.instances if not is_evaluation(instance))
    analysis = record.file.analysis.model_dump(mode="json", exclude={"targets", "by"})
    return answers_key(taught, analysis, record.file.repair.model_dump(mode="json"))


def already_trained(store: ProjectStore, record: ProjectRecord, key: str) -> ModelRecord | None:
    """Return the version that makes another training needless: it is in use, or was trained from the one that is."""
    ruled_at = [e.ruled_at for e in store.get(FINDING_LIST) if e.ruled_at and e.ruling_for(record.model_version)]
    same = (m for m in store.models() if m.training_key == key and record.model_version in (m.version, m.started_from))
    return next((model for model in same if all(at < (model.begun_at or at) for at in ruled_at)), None)


def train_version(workspace: Workspace, project_id: int) -> ModelRecord:
    """Train a version from the stored judgments. It waits for approval, unless it is the project's first.

    With nothing new to learn, this returns the version that has learnt it.
    """
    record, store, begun_at = workspace.find(project_id), workspace.store.of(project_id), datetime.now(UTC)
    tasks = store.work()
    dataset = dataset_of(workspace, record, tasks)
    if known := already_trained(store, record, key := training_key(record, dataset)):
        return _nothing_new(store, known)
    folder = workspace.settings.folder("models") / f"{project_id}-{begun_at:%Y%m%d}-{secrets.token_hex(3)}"
    try:
        spec, summary = _repair(workspace, record, dataset, folder)
        model = ModelRecord(
            version=describe_model(spec).version,
            spec=spec,
            added_at=begun_at,
            begun_at=begun_at,
            trained=" ".join(summary.lines()),
            learnt_until=max((s.at for task in tasks for s in task.submissions), default=record.created_at),
            training_key=key,
            started_from=record.model_version,
        )
        if known := store.model(model.version):
            return _nothing_new(store, known)
        model.comparison = _compared(workspace, record, model)
        workspace.copies.publish(spec, model.version)
        with workspace.locked(project_id):
            store.add_model(model := model.model_copy(update={"added_at": datetime.now(UTC)}))
    finally:
        if folder.exists() and all(Path(other.spec.source) != folder for other in store.models()):
            shutil.rmtree(folder)
    store.put(TRAINING_NOTE, "")
    store.clear_failures([f"train {project_id}"])
    if (record := workspace.find(project_id)).model is None:
        use_model(workspace, record, model)
    return model


def _nothing_new(store: ProjectStore, known: ModelRecord) -> ModelRecord:
    note = f"There was nothing new to learn since {store.version_names()[known.version]}, so no version was made."
    log.warning("%s", note)
    store.put(TRAINING_NOTE, note)
    return known


def _repair(
    workspace: Workspace, record: ProjectRecord, dataset: Dataset, folder: Path
) -> tuple[ModelSpec, RepairSummary]:
    # A model that knows labels which have since been renamed or merged is no place to go on from.
    renamed = isinstance(workspace.model_of(record), RenamedModel)
    options, store = record.file.repair, workspace.store.of(record.id)
    spec = workspace.spec_of(record)
    if options.architecture is None and architecture_of(spec) is Architecture.LINEAR:
        options = options.model_copy(update={"architecture": Architecture.LINEAR.value})
    earlier, dismissed = None if renamed else spec, ruled(store, record, Ruling.DISMISSED)
    upheld = (store.get(detail_of(entry.key)) for entry in ruled(store, record, Ruling.UPHELD))
    summary = repair(
        dataset,
        folder,
        earlier=earlier,
        evaluation=[instance for instance in dataset.instances if is_evaluation(instance)],
        options=options,
        analysis=record.file.analysis,
        explanations=explanations_of(workspace, record, dataset.instances),
        upheld=[detail.whole for detail in upheld if detail],
        dismissed=lambda finding: any(entry.is_about(finding) for entry in dismissed),
    )
    return repaired_spec(folder, earlier), summary


def _compared(workspace: Workspace, record: ProjectRecord, model: ModelRecord) -> ModelComparison | None:
    if record.model is None or record.model_version is None:
        return None
    before = ModelRecord(version=record.model_version, spec=record.model, added_at=model.added_at)
    try:
        return compare_versions(workspace, record, before, model).comparison
    except InputError:
        # No evaluation item has been judged yet.
        retest(workspace, record, model.version, workspace.version_of(record, model))
        return None
