"""Making a project from a project file, updating it, or attaching to one that the user made."""

from collections import Counter
from typing import Any

from shouldknow.analysis.errors import InputError, ServiceError
from shouldknow.analysis.records import NO_RELATION, digest
from shouldknow.ls_backend.explainers import DEFAULT_EXPLAINER, get_explainer
from shouldknow.ls_backend.loop.companions import connect_backend, exists, set_up_review, set_up_training
from shouldknow.ls_backend.loop.explaining import try_again
from shouldknow.ls_backend.loop.syncing import sync_project
from shouldknow.ls_backend.loop.workspace import OpenProject, Workspace, other_server
from shouldknow.ls_backend.models import ModelSpec, describe_model, load_model
from shouldknow.ls_backend.store.records import Attachment, ProjectRecord, Role
from shouldknow.ls_config.client import NotFoundError
from shouldknow.ls_config.editor.controls import Controls, find_controls
from shouldknow.ls_config.editor.drawn import UNNAMED
from shouldknow.ls_config.editor.screen import instructions, labeling_config
from shouldknow.ls_config.payloads import StudioProject
from shouldknow.ls_config.scheme.model import TITLE_LENGTH, Label, ProjectFile
from shouldknow.ls_config.tabs import Columns, add_work_tabs


def find_by_title(workspace: Workspace, title: str) -> ProjectRecord | None:
    """Our project with this title, if Label Studio still has it."""
    for record in workspace.store.projects():
        if record.file.title == title and record.attachment is None:
            try:
                if workspace.studio.project(record.id).created_at == record.created_at:
                    return record
            except NotFoundError:
                continue
    return None


def create_project(workspace: Workspace, file: ProjectFile, model: ModelSpec | None) -> ProjectRecord:
    workspace.studio.check()
    fields = _checked(file, model)
    made = workspace.studio.create_project(**_settings(file), label_config=labeling_config(file))
    record = ProjectRecord(id=made.id, created_at=made.created_at, **fields)
    record.config_digest = digest(made.label_config)
    project = OpenProject(workspace, record, made.label_config)
    try:
        _refuse_other_server(workspace, made)
    except ServiceError:
        workspace.studio.delete_project(made.id)
        raise
    with workspace.settings.lock(f"project-{record.id}"):
        project.save()
        _finish(project)
    return record


def update_project(
    workspace: Workspace,
    project_id: int,
    file: ProjectFile,
    model: ModelSpec | None,
    *,
    reset_config: bool = False,
) -> ProjectRecord:
    """Apply a changed project file, or a new model, unless that would orphan something that people made."""
    sync_project(workspace, project_id, write=False)
    with workspace.open(project_id) as project:
        record = project.record
        if record.attachment:
            raise InputError(f"Project {record.id} is your own. Change it with `shouldknow project attach`.")
        fields = _checked(file, model or record.model)
        _refuse_losses(project, file)
        config, edited = labeling_config(file), digest(project.config) != record.config_digest
        if edited and not reset_config and config != labeling_config(record.file):
            raise InputError(
                f"The labeling config of project {record.id} was edited in Label Studio, and this change needs "
                "a new one. Add --reset-config to replace those edits."
            )
        settings = _settings(file) | ({} if edited and not reset_config else {"label_config": config})
        updated = project.studio.update_project(record.id, **settings)
        if "label_config" in settings:
            record.config_digest = digest(updated.label_config)
        project.record = record = record.model_copy(update=fields)
        project.save()
        _finish(project)
    try_again(workspace, record)
    sync_project(workspace, project_id)
    return record


def attach_project(
    workspace: Workspace,
    project_id: int,
    attachment: Attachment,
    file: ProjectFile | None,
    model: ModelSpec | None,
) -> ProjectRecord:
    """Read a project that the user made. `attachment` says what, if anything, may be written to it."""
    found = workspace.studio.project(project_id)
    _refuse_other_server(workspace, found)
    known = workspace.store.owner_of(project_id)
    if known and (known.attachment is None or known.id != project_id):
        raise InputError(f"shouldknow made project {project_id}. Change it with `shouldknow project create`.")
    controls = find_controls(found.label_config, attachment.controls)
    file = _file_for(found, controls, file or (known.file if known else None))
    model = model or (known.model if known else None)
    if attachment.prefill and controls.drawn:
        raise InputError("Drawn relations cannot be pre-filled, as the model needs the entities. Drop --prefill.")
    if attachment.prefill and model is None:
        raise InputError("--prefill needs a model. Give one with --model.")
    changes = _checked(file, model) | {"attachment": attachment}
    with workspace.settings.lock(f"project-{project_id}"):
        record = known or ProjectRecord(id=found.id, created_at=found.created_at, file=file)
        project = OpenProject(workspace, record.model_copy(update=changes), found.label_config)
        project.save()
        _finish(project)
    sync_project(workspace, project_id)
    return workspace.find(project_id)


def _finish(project: OpenProject) -> None:
    attachment = project.record.attachment
    if attachment is None or attachment.flags:
        add_work_tabs(project.studio, project.record.id, Columns(own=attachment is None))
    set_up_review(project)
    if exists(project, project.record.training_id):
        set_up_training(project)
    connect_backend(project)


def _settings(file: ProjectFile) -> dict[str, Any]:
    return {
        "title": file.title,
        "expert_instruction": instructions(file),
        "show_instruction": True,
        "maximum_annotations": file.overlap,
        "enable_empty_annotation": False,
    }


def _checked(file: ProjectFile, spec: ModelSpec | None) -> dict[str, Any]:
    """The fields of a project's record, once it is clear that the model and the explainer fit the file."""
    explainer = get_explainer(file.explainer or DEFAULT_EXPLAINER)
    if spec is None:
        return {"file": file, "explainer": explainer.name}
    if missing := file.unknown(describe_model(spec).labels):
        raise InputError(
            f"The model can predict {', '.join(map(repr, missing))}, which the project does not offer "
            f"({', '.join(file.label_names)}). Add that to the project's labels, or map it with --rename OLD=NEW."
        )
    model = load_model(spec)
    if file.explainer is None and not explainer.supports(model):
        explainer = get_explainer("shap")
    explainer.check(model)
    return {"file": file, "explainer": explainer.name, "model": spec, "model_version": model.version}


def _refuse_losses(project: OpenProject, file: ProjectFile) -> None:
    tasks = project.store.tasks(*Role)
    if tasks and (file.task, file.negative) != (project.file.task, project.file.negative):
        raise InputError("`task` and `negative_label` cannot change once there are tasks. Use a new title.")
    used = Counter(submission.judgment.label for task in tasks for submission in task.submissions)
    used.update(label for task in tasks for label in (task.instance.label, task.answer and task.answer.label) if label)
    used.update(record.verdict.label for record in project.store.verdicts() if record.verdict.label)
    if lost := file.unknown(used):
        raise InputError(
            f"Project {project.record.id} holds {used[lost[0]]} answers with the label {lost[0]!r}, which the new "
            "project file lacks. Keep that label, or use a new title for a new project."
        )


def _refuse_other_server(workspace: Workspace, found: StudioProject) -> None:
    known = workspace.store.owner_of(found.id)
    if known and known.id == found.id and known.created_at != found.created_at:
        raise other_server(workspace, found.id)


def _file_for(found: StudioProject, controls: Controls, given: ProjectFile | None) -> ProjectFile:
    """The labels of the user's config, with any wording and settings from a project file."""
    names = controls.labels or (tuple(given.labels) if given else (UNNAMED,) * controls.drawn)
    if not names:
        raise InputError("The labeling config lists no choices of its own. Name the labels in a --project-file.")
    title = found.title[:TITLE_LENGTH].strip().ljust(3, ".")
    base = given or ProjectFile(title=title, labels={NO_RELATION: Label()})
    return base.model_copy(
        update={
            "title": title,
            "task": "relation" if controls.drawn else "classification",
            "labels": {name: base.labels.get(name, Label()) for name in names},
            "groups": tuple(group for group in base.groups if set(group.labels) <= set(names)),
            "examples": (),
        }
    )
