"""A project's model versions: training one, approving it, and rolling back."""

import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from filelock import Timeout

from shouldknow.analysis.core.errors import InputError, ServiceError
from shouldknow.analysis.core.leakage import is_evaluation
from shouldknow.analysis.core.renaming import RenamedModel
from shouldknow.analysis.diagnosis.comparison.records import ModelComparison
from shouldknow.ls_backend.explainers import DEFAULT_EXPLAINER, check_explainer, default_explainer, get_explainer
from shouldknow.ls_backend.models import ModelSpec, describe_model, load_model, match_model, pin_model
from shouldknow.ls_backend.models.card import Architecture
from shouldknow.ls_backend.models.sources.trained import architecture_of
from shouldknow.ls_backend.project.dataset import dataset_of, explanations_of
from shouldknow.ls_backend.project.explanations import try_again
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.store.models import ModelRecord
from shouldknow.ls_backend.store.projects import ProjectRecord
from shouldknow.ls_backend.store.state import TRAINING_ASKED_AT, TRAINING_ATTEMPTS
from shouldknow.ls_backend.training.comparison import compare_models
from shouldknow.ls_backend.training.repair import repair, repaired_spec
from shouldknow.ls_config.scheme import ProjectFile

_ATTEMPTS = 3


def checked(file: ProjectFile, spec: ModelSpec | None) -> dict[str, Any]:
    """Return the configuration's fields for a file and a model. Raises `InputError` if they do not fit."""
    explainer = get_explainer(file.explainer or DEFAULT_EXPLAINER)
    if spec is None:
        return {"file": file, "explainer": explainer.name}
    offered = dict.fromkeys((*file.label_names, *file.renaming.names), 0)
    spec = match_model(pin_model(spec), offered, negative_label=file.negative, closed=True)
    model = load_model(spec)
    explainer = get_explainer(file.explainer or default_explainer(model))
    check_explainer(explainer, model)
    return {"file": file, "explainer": explainer.name, "model": spec, "model_version": model.version}


def note_use(workspace: Workspace, record: ProjectRecord, before: str | None) -> None:
    """Record that the project now uses its model, in place of the version `before`."""
    if record.model is None or record.model_version is None:
        return
    store = workspace.store.of(record.id)
    known = store.model(record.model_version)
    known = known or ModelRecord(version=record.model_version, spec=record.model, added_at=datetime.now(UTC))
    follows = known.follows if before in (None, known.version) else before
    store.save_model(known.model_copy(update={"spec": record.model, "used": True, "follows": follows}))


def use_model(workspace: Workspace, seen: ProjectRecord, model: ModelSpec | ModelRecord, *, back: bool = False) -> str:
    """Switch to a model, and return its version. Refused if someone has changed the project since it was `seen`."""
    spec = pin_model(model.spec, model.version) if isinstance(model, ModelRecord) else model
    fields = checked(seen.file, spec)
    version = fields["model_version"]
    if isinstance(model, ModelRecord) and version != model.version:
        raise InputError(f"no longer holds version {model.version}. Restore it, or use another.", path=spec.source)
    with workspace.locked(seen.id) as record:
        if record.file != seen.file or record.model_version not in (seen.model_version, version):
            raise InputError(f"Someone changed project {seen.id} while the model was loading. Look, and try again.")
        workspace.store.of(seen.id).update_project(**fields)
        # Going back leaves the earlier version's own predecessor as it was, so that one can go further back.
        note_use(workspace, workspace.find(seen.id), None if back else record.model_version)
    try_again(workspace, record)
    return version


def roll_back(workspace: Workspace, record: ProjectRecord) -> str:
    """Switch to the version that was in use before this one, and return it."""
    store = workspace.store.of(record.id)
    earlier = (current := store.model(record.model_version)) and store.model(current.follows)
    if earlier is None:
        raise InputError(f"Project {record.id} has no earlier model to go back to. `model list` shows its versions.")
    return use_model(workspace, record, earlier, back=True)


def follow_model(workspace: Workspace, project_id: int) -> None:
    """Take up a model that its owner has trained again in the same place. One from the hub stays as it was."""
    record = workspace.find(project_id)
    spec = record.pinned_model()
    if spec and (spec != record.model or describe_model(spec).version != record.model_version):
        use_model(workspace, record, spec)


@dataclass(frozen=True)
class Version:
    version: str
    state: str
    """`in use`, `waiting` or `earlier`."""
    source: str
    added_at: datetime
    comparison: str | None


def list_versions(workspace: Workspace, record: ProjectRecord) -> list[Version]:
    """Return the project's versions, oldest first."""
    return [
        Version(
            model.version,
            "in use" if model.version == record.model_version else "earlier" if model.used else "waiting",
            model.spec.source,
            model.added_at,
            model.comparison.headline if model.comparison else None,
        )
        for model in workspace.store.of(record.id).models()
    ]


def request_training(workspace: Workspace, project_id: int) -> bool:
    """Store a request for training, where it outlasts Redis. Returns False if there already is one."""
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
    """Train a version from the stored judgments. It waits for approval, unless it is the project's first."""
    record, store = workspace.find(project_id), workspace.store.of(project_id)
    tasks = store.work()
    dataset = dataset_of(workspace, record, tasks)
    folder = workspace.settings.folder("models") / f"{project_id}-{datetime.now(UTC):%Y%m%d}-{secrets.token_hex(3)}"
    # A model that knows labels which have since been renamed or merged is no place to go on from.
    renamed = isinstance(workspace.model_of(record), RenamedModel)
    options = record.file.repair
    if options.architecture is None and architecture_of(record.model) is Architecture.LINEAR:
        options = options.model_copy(update={"architecture": Architecture.LINEAR.value})
    earlier = None if renamed else record.pinned_model()
    summary = repair(
        dataset,
        folder,
        earlier=earlier,
        evaluation=[instance for instance in dataset.instances if is_evaluation(instance)],
        options=options,
        analysis=record.file.analysis,
        explanations=explanations_of(workspace, record, dataset.instances),
    )
    spec = repaired_spec(folder, earlier)
    model = ModelRecord(
        version=describe_model(spec).version,
        spec=spec,
        added_at=datetime.now(UTC),
        trained=" ".join(summary.lines()),
        learnt_until=max((s.at for task in tasks for s in task.submissions), default=record.created_at),
        comparison=_compared(workspace, record, spec),
    )
    store.add_model(model)
    store.clear_failures([f"train {project_id}"])
    if (record := workspace.find(project_id)).model is None:
        use_model(workspace, record, model)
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
