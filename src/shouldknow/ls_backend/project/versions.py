"""A project's model versions: approving or rejecting one, and rolling back."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from shouldknow.analysis.core.errors import InputError
from shouldknow.ls_backend.explainers import DEFAULT_EXPLAINER, check_explainer, default_explainer, get_explainer
from shouldknow.ls_backend.models import ModelSpec, describe_model, load_model, match_model, pin_model
from shouldknow.ls_backend.project.copies import holds
from shouldknow.ls_backend.project.explanations import try_again
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.store.models import ModelRecord, seen_in
from shouldknow.ls_backend.store.projects import ProjectRecord
from shouldknow.ls_config.scheme import ProjectFile


def checked(file: ProjectFile, spec: ModelSpec | None, before: ProjectRecord | None = None) -> dict[str, Any]:
    """Return the configuration's fields for a file and a model. Raises `InputError` if they do not fit.

    A project that stays with its model keeps the explainer that it got `before`, whatever the default is today.
    """
    explainer = get_explainer(file.explainer or DEFAULT_EXPLAINER)
    if spec is None:
        unnamed = before and not (file.explainer or before.file.explainer)
        return {"file": file, "explainer": before.explainer if before and unnamed else explainer.name}
    offered = dict.fromkeys((*file.label_names, *file.renaming.names), 0)
    spec = match_model(pin_model(spec), offered, negative_label=file.negative, closed=True)
    model = load_model(spec)
    kept = before.explainer if before and before.model_version == model.version and not before.file.explainer else None
    kept = kept if kept and get_explainer(kept).supports(model) else None
    explainer = get_explainer(file.explainer or kept or default_explainer(model))
    check_explainer(explainer, model)
    return {"file": file, "explainer": explainer.name, "model": spec, "model_version": model.version}


def prepared(
    workspace: Workspace,
    file: ProjectFile,
    spec: ModelSpec | None,
    version: str | None = None,
    before: ProjectRecord | None = None,
) -> dict[str, Any]:
    """Return the `checked` fields, once every machine can get the model. With its `version`, it need not be here."""
    if spec is None:
        return checked(file, None, before)
    fields = checked(file, workspace.copies.locate(spec, version), before)
    workspace.copies.publish(fields["model"], fields["model_version"])
    return fields | {"model": fields["model"].model_copy(update={"source": spec.source})}


def given_or_own(model: ModelSpec | None, record: ProjectRecord | None) -> tuple[ModelSpec | None, str | None]:
    """Return the model that was given, or else the project's own with its version."""
    return (model, None) if model or record is None else (record.model, record.model_version)


def note_use(workspace: Workspace, record: ProjectRecord, before: str | None) -> None:
    """Record that the project now uses its model, in place of the version `before`."""
    if record.model is None or record.model_version is None:
        return
    store = workspace.store.of(record.id)
    known = store.model(record.model_version)
    known = known or ModelRecord(version=record.model_version, spec=record.model, added_at=datetime.now(UTC))
    follows = known.follows if before in (None, known.version) else before
    store.save_model(
        known.model_copy(update={"spec": record.model, "used": True, "rejected": False, "follows": follows})
    )
    if home := workspace.store.home:
        store.put(seen_in(home), record.model_version if holds(record.model, record.model_version) else None)


def use_model(
    workspace: Workspace,
    seen: ProjectRecord,
    model: ModelSpec | ModelRecord,
    *,
    known_as: str | None = None,
    back: bool = False,
) -> str:
    """Switch to a model, and return its version. Refused if someone has changed the project since it was `seen`.

    A spec may name a path on another machine, where it is `known_as` that version.
    """
    spec, known_as = (model.spec, model.version) if isinstance(model, ModelRecord) else (model, known_as)
    fields = prepared(workspace, seen.file, spec, known_as, seen)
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
    record, store, home = workspace.find(project_id), workspace.store.of(project_id), workspace.store.home
    workspace.copies.catch_up([project_id])
    if record.model is None:
        return
    shared, was_here = workspace.copies.is_shared(), home and store.get(seen_in(home)) == record.model_version
    try:
        spec = pin_model(record.model, record.model_version)
        changed = describe_model(spec).version != record.model_version
    except InputError:
        if shared:
            return
        raise
    # On a machine that never had this version, whatever lies at its path is no successor.
    if changed and shared and not was_here:
        return
    if changed or spec != record.model:
        use_model(workspace, record, spec)
    elif home and not was_here:
        store.put(seen_in(home), record.model_version)


@dataclass(frozen=True)
class Version:
    version: str
    state: str
    """`in use`, `waiting`, `rejected` or `earlier`."""
    source: str
    added_at: datetime
    comparison: str | None
    name: str = ""
    """Such as `v2`. It serves wherever `version` does."""


def list_versions(workspace: Workspace, record: ProjectRecord) -> list[Version]:
    """Return the project's versions, oldest first."""
    return [
        Version(
            model.version,
            state_of(model, record),
            model.spec.source,
            model.added_at,
            model.comparison.headline if model.comparison else None,
            name,
        )
        for name, model in workspace.store.of(record.id).named_models().items()
    ]


def state_of(model: ModelRecord, record: ProjectRecord) -> str:
    """Return the `Version.state` of a model."""
    if model.version == record.model_version:
        return "in use"
    return "earlier" if model.used else "rejected" if model.rejected else "waiting"


def reject(workspace: Workspace, project_id: int, name: str) -> None:
    """Stop a version from waiting. It is kept, and can still be compared and used."""
    store = workspace.store.of(project_id)
    with workspace.locked(project_id):
        if (model := store.model(name)) is None or model.used:
            raise InputError(f"Project {project_id} has no version {name} that waits for approval.")
        store.save_model(model.model_copy(update={"rejected": True}))
