"""Training a project's next model from its judgments. It waits, with its comparison, until someone approves it."""

import secrets
from contextlib import suppress
from datetime import UTC, datetime

from filelock import Timeout

from shouldknow.analysis.core.errors import InputError, ServiceError
from shouldknow.analysis.core.leakage import is_evaluation
from shouldknow.analysis.core.renaming import RenamedModel
from shouldknow.analysis.diagnosis.comparison.records import ModelComparison
from shouldknow.ls_backend.models import ModelSpec, load_model
from shouldknow.ls_backend.project.dataset import dataset_of, explanations_of
from shouldknow.ls_backend.project.sync import sync_project
from shouldknow.ls_backend.project.versions import find_version, use_model
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.store.models import ModelRecord
from shouldknow.ls_backend.store.projects import ProjectRecord
from shouldknow.ls_backend.store.state import TRAINING_ASKED_AT, TRAINING_ATTEMPTS
from shouldknow.ls_backend.training.comparison import compare_models
from shouldknow.ls_backend.training.repair import repair

_ATTEMPTS = 3


def request_training(workspace: Workspace, project_id: int) -> bool:
    """Note the wish in the store, where it outlasts Redis. False if training is already under way."""
    store = workspace.store.of(project_id)
    with workspace.locked(project_id):
        asked_at = store.get(TRAINING_ASKED_AT)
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


def train_version(workspace: Workspace, project_id: int) -> ModelRecord:
    """A project's first model is put to use at once, as there is nothing to weigh it against."""
    sync_project(workspace, project_id, write=False)
    record, store = workspace.find(project_id), workspace.store.of(project_id)
    tasks = store.work()
    dataset = dataset_of(workspace, record, tasks)
    folder = workspace.settings.folder("models") / f"{project_id}-{datetime.now(UTC):%Y%m%d}-{secrets.token_hex(3)}"
    # A model that knows labels which have since been renamed or merged is no place to go on from.
    renamed = isinstance(workspace.model_of(record), RenamedModel)
    summary = repair(
        dataset,
        folder,
        earlier=None if renamed else record.model,
        evaluation=[instance for instance in dataset.instances if is_evaluation(instance)],
        options=record.file.repair,
        analysis=record.file.analysis,
        explanations=explanations_of(workspace, record, dataset.instances),
    )
    spec = ModelSpec(source=str(folder))
    model = find_version(workspace, project_id, summary.version) or ModelRecord(
        version=summary.version,
        spec=spec,
        added_at=datetime.now(UTC),
        trained=" ".join(summary.lines()),
        learnt_until=max((s.at for task in tasks for s in task.submissions), default=record.created_at),
        comparison=_compared(workspace, record, spec),
    )
    store.save_model(model)
    store.clear_failures([f"train {project_id}"])
    if workspace.find(project_id).model is None:
        use_model(workspace, project_id, model)
    return model


def _compared(workspace: Workspace, record: ProjectRecord, spec: ModelSpec) -> ModelComparison | None:
    if (before := workspace.model_of(record)) is None:
        return None
    dataset = dataset_of(workspace, record, workspace.store.of(record.id).evaluation())
    try:
        return compare_models(before, load_model(spec), dataset, analysis=record.file.analysis)
    except InputError:
        # No evaluation item has been judged yet.
        return None
