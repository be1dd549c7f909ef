"""Making a project from a project file, updating it, or attaching to one that the user made."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from shouldknow.analysis.core.errors import InputError, ServiceError
from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.records import NO_RELATION
from shouldknow.analysis.io.formats.annotations.drawings import UNNAMED
from shouldknow.analysis.io.formats.label_studio.controls import Controls, find_controls
from shouldknow.ls_backend.models import ModelSpec
from shouldknow.ls_backend.project.attachment import surveyed
from shouldknow.ls_backend.project.companions import connect_backend, exists, set_up_review, set_up_training
from shouldknow.ls_backend.project.explanations import try_again
from shouldknow.ls_backend.project.page_settings import with_page_settings
from shouldknow.ls_backend.project.prefills import stop_prefills
from shouldknow.ls_backend.project.scheme import refuse_losses, retire_outdated
from shouldknow.ls_backend.project.sync import sync_project
from shouldknow.ls_backend.project.versions import given_or_own, note_use, prepared
from shouldknow.ls_backend.project.workspace import OpenProject, Workspace, other_server
from shouldknow.ls_backend.store.projects import NO_PRECISION, Attachment, ProjectConfig, ProjectRecord
from shouldknow.ls_backend.store.state import CURSORS, DETACHED, LINKED_TYPES, PREFILL_SETTINGS
from shouldknow.ls_config.editor.highlighter import with_highlighter
from shouldknow.ls_config.editor.screen import instructions, labeling_config
from shouldknow.ls_config.ml_backend import TITLE, disconnect_webhook, refuse_other_backend
from shouldknow.ls_config.payloads import StudioProject
from shouldknow.ls_config.refusals import NotFoundError
from shouldknow.ls_config.scheme.model import TITLE_LENGTH, Label, ProjectFile
from shouldknow.ls_config.tabs import add_work_tabs

log = logging.getLogger(__name__)


def find_by_title(workspace: Workspace, title: str) -> ProjectRecord | None:
    """Return our project with this title, if Label Studio still has it."""
    for record in workspace.store.projects():
        if record.file.title == title and record.attachment is None:
            try:
                if workspace.studio.project(record.id).created_at == record.created_at:
                    return record
            except NotFoundError:
                continue
    return None


def create_project(workspace: Workspace, file: ProjectFile, model: ModelSpec | None) -> ProjectRecord:
    """Make a project and its review project in Label Studio, and connect them to the backend."""
    workspace.studio.check()
    fields = prepared(workspace, file, model)
    made = workspace.studio.create_project(**_settings(file), label_config=labeling_config(file))
    config = ProjectConfig(id=made.id, created_at=made.created_at, config_digest=digest(made.label_config), **fields)
    try:
        _refuse_other_server(workspace, made)
    except ServiceError:
        workspace.studio.delete_project(made.id)
        raise
    with workspace.store.lock(f"project-{made.id}"):
        workspace.store.of(made.id).add_project(config)
        project = OpenProject(workspace, workspace.find(made.id), made.label_config)
        _finish(project)
    return project.record


def update_project(
    workspace: Workspace,
    project_id: int,
    file: ProjectFile,
    model: ModelSpec | None,
    *,
    reset_config: bool = False,
    whole_file: bool = False,
    replace_page_settings: bool = False,
) -> ProjectRecord:
    """Apply a changed project file, or a new model, unless that would orphan something that people made.

    With `whole_file`, `file` is the user's own and not the stored one with changes, so it may lack the page's settings.
    """
    sync_project(workspace, project_id, write=False)
    with workspace.open(project_id) as project:
        record = project.record
        if record.attachment:
            raise InputError(f"Project {record.id} is your own. Change it with `shouldknow project attach`.")
        fields = with_page_settings(record, file, replace=replace_page_settings) if whole_file else {}
        file = fields.get("file", file)
        fields |= prepared(workspace, file, *given_or_own(model, record), record)
        refuse_losses(project, file)
        config, edited = labeling_config(file), digest(project.config) != record.config_digest
        if edited and not reset_config and config != labeling_config(record.file):
            raise InputError(
                f"The labeling config of project {record.id} was edited in Label Studio, and this change needs "
                "a new one. Add --reset-config to replace those edits."
            )
        settings = _settings(file) | ({} if edited and not reset_config else {"label_config": config})
        updated = project.studio.update_project(record.id, **settings)
        if "label_config" in settings:
            fields["config_digest"] = digest(updated.label_config)
        else:
            log.warning("The labeling config was edited in Label Studio, so it stays. --reset-config replaces it.")
        if updated.label_config != project.config:
            # Open tasks and cards are then read again, and given the data that the new screens need.
            project.store.put(CURSORS, {})
        if reopened := retire_outdated(project, file):
            log.info("%d judged items go out again, since a new label may fit them.", reopened)
        project.update(**fields)
        _finish(project, record.model_version)
    try_again(workspace, record)
    sync_project(workspace, project_id)
    return project.record


def attach_project(
    workspace: Workspace,
    project_id: int,
    attachment: Attachment,
    file: ProjectFile | None,
    model: ModelSpec | None,
    *,
    meta: Sequence[str] | None = None,
    add_highlighter: Callable[[], bool] = lambda: False,
    replace_page_settings: bool = False,
) -> ProjectRecord:
    """Follow a project that the user made. `attachment` says how to read it, and what may be written to it.

    How to read it stays as it was wherever nothing is given. `meta` are the fields to split the figures by.
    `add_highlighter` is asked if the labeling config has none.
    """
    studio, store = workspace.studio, workspace.store.of(project_id)
    found = studio.project(project_id)
    _refuse_other_server(workspace, found)
    known = store.project() or workspace.store.owner_of(project_id)
    if known and (known.attachment is None or known.id != project_id):
        raise InputError(f"shouldknow made project {project_id}. Change it with `shouldknow project create`.")
    given = with_page_settings(known, file, replace=replace_page_settings) if known and file else {}
    file = given.pop("file", file)
    use_stored = bool(attachment.predictions)
    if model and use_stored:
        raise InputError("--predictions takes the place of a model. Give it or --model, not both.")
    attachment = attachment.after(known.attachment) if known and known.attachment else attachment
    if attachment.prefill:
        refuse_other_backend(studio, project_id)
    controls = find_controls(found.label_config, attachment.controls)

    def chosen() -> tuple[ProjectFile, ModelSpec | None, str | None]:
        latest = store.project()
        spec, version = given_or_own(model, None if use_stored else latest)
        return _file_for(found, controls, file or (latest.file if latest else None), meta), spec, version

    before = chosen()
    if before[1]:
        attachment = attachment.model_copy(update={"predictions": ""})
    attachment = surveyed(studio, project_id, attachment, controls, before[0])
    if attachment.prefill and before[1] is None:
        raise InputError("--prefill needs a model. Give one with --model.")
    # The model loads while others go on changing the project.
    changes = prepared(workspace, *before, store.project())
    fixed: dict[str, Any] = {"attachment": attachment, "model": None, "model_version": attachment.predictions or None}
    config = ProjectConfig(id=found.id, created_at=found.created_at, **fixed | changes)
    if config.lacks_negatives and any(
        measure == "precision" for _, measure, _ in config.file.analysis.targets.listed()
    ):
        raise InputError(f"The project file has a target for precision. {NO_PRECISION}")
    if controls.highlighter is None and attachment.controls.highlights is None and add_highlighter():
        found = studio.update_project(project_id, label_config=with_highlighter(found.label_config, controls))
    with workspace.store.lock(f"project-{project_id}"):
        earlier = store.project()
        changes = fixed | (changes if chosen() == before else prepared(workspace, *chosen(), earlier))
        store.add_project(config)
        store.put(DETACHED, False)
        store.put(LINKED_TYPES, [])
        store.put(CURSORS, {})
        project = OpenProject(workspace, workspace.find(project_id), found.label_config)
        project.update(**changes, **given)
        if attachment.prefill and not (earlier and earlier.prefills) and found.model_version != TITLE:
            store.put(PREFILL_SETTINGS, found.model_dump(include={"model_version", "show_collab_predictions"}))
        if earlier and not attachment.prefill:
            stop_prefills(project)
            if not attachment.flags:
                disconnect_webhook(studio, project_id)
        _finish(project, earlier.model_version if earlier else None)
    sync_project(workspace, project_id)
    return workspace.find(project_id)


def forget_project(workspace: Workspace, project_id: int) -> None:
    """Drop all that the store holds of a project which is detached, or which Label Studio no longer has."""
    if not workspace.store.of(project_id).get(DETACHED):
        project_id = workspace.find(project_id).id
        with suppress(NotFoundError):
            workspace.studio.project(project_id)
            raise InputError(
                f"Label Studio still has project {project_id}. Export what you need, and delete it there first."
            )
    with workspace.store.lock(f"project-{project_id}"):
        workspace.store.of(project_id).forget()
    workspace.copies.drop_unused()


def _finish(project: OpenProject, earlier_model: str | None = None) -> None:
    note_use(project.workspace, project.record, earlier_model)
    if project.record.attachment is None or project.writes_flags:
        add_work_tabs(project.studio, project.record.id, project.columns, flags=project.writes_flags)
    set_up_review(project)
    if exists(project, project.record.training_id):
        set_up_training(project)
    connect_backend(project)


def _settings(file: ProjectFile) -> dict[str, Any]:
    return {
        "title": file.title,
        "expert_instruction": instructions(file),
        "show_instruction": True,
        # Tasks that need another number are changed one by one, so this is the number that most of them need.
        "maximum_annotations": file.overlap if file.overlap_share > 0.5 else 1,
        "enable_empty_annotation": False,
    }


def _refuse_other_server(workspace: Workspace, found: StudioProject) -> None:
    known = workspace.store.of(found.id).project()
    if known and known.created_at != found.created_at:
        raise other_server(workspace, found.id)


def _file_for(
    found: StudioProject, controls: Controls, given: ProjectFile | None, meta: Sequence[str] | None
) -> ProjectFile:
    """Return the labels of the user's config, with any wording and settings from a project file."""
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
            "analysis": base.analysis.model_copy(update={} if meta is None else {"by": tuple(filter(None, meta))}),
        }
    )
