"""The review and training projects that stand beside a project, and the wiring of all three to the backend."""

import logging
from typing import Any

from shouldknow.analysis.core.errors import ServiceError
from shouldknow.ls_backend.project.workspace import OpenProject, Workspace
from shouldknow.ls_config.editor.screen import instructions, labeling_config
from shouldknow.ls_config.ml_backend import connect_model, connect_webhook, is_connected
from shouldknow.ls_config.refusals import NotFoundError
from shouldknow.ls_config.review.cards import review_config, review_instructions
from shouldknow.ls_config.tabs import add_review_tabs, add_training_tabs

OWN_SKIPS = "REQUEUE_FOR_ME"
log = logging.getLogger(__name__)


def set_up_review(project: OpenProject) -> None:
    """Make the review project, or bring it up to date."""
    record = project.record
    id = _create_or_update(
        project,
        record.review_id,
        title=f"{project.file.title}: review",
        description=f"The flagged items of “{project.file.title}”, for managers.",
        label_config=review_config(reusable=record.attachment is None),
        expert_instruction=review_instructions(record.manager_page),
        # This serves the lowest score first, and each card has an empty prediction whose score is its place.
        sampling="Uncertainty sampling",
        model_version="",
        show_collab_predictions=False,
    )
    project.update(review_id=id)
    add_review_tabs(project.studio, id)


def set_up_training(project: OpenProject) -> None:
    """Make the training project, or bring it up to date."""
    record = project.record
    id = _create_or_update(
        project,
        record.training_id,
        title=f"{project.file.title}: training",
        description=f"Pass this before you work in “{project.file.title}”.",
        label_config=labeling_config(project.file, training=True),
        expert_instruction=instructions(project.file, training=True),
        show_instruction=True,
        sampling="Sequential sampling",
        show_collab_predictions=False,
        enable_empty_annotation=False,
        # Skips are what keep each result to its trainee; see training.py.
        skip_queue=OWN_SKIPS,
        show_skip_button=False,
    )
    project.update(training_id=id)
    add_training_tabs(project.studio, id)
    pointed = instructions(project.file, training_link=project.studio.link(id))
    project.studio.update_project(record.id, expert_instruction=pointed)


def exists(project: OpenProject, studio_project: int | None) -> bool:
    """Return whether Label Studio has this project."""
    try:
        return studio_project is not None and bool(project.studio.project(studio_project))
    except NotFoundError:
        return False


def connect_backend(project: OpenProject) -> None:
    """Point the projects at the backend. Without one they still work, through `sync`."""
    settings, record = project.workspace.settings, project.record
    if settings.backend_url is None:
        return
    page = settings.manager_link(f"/{record.id}")
    project.update(connected=_connect(project, settings.backend_url), manager_page=page)
    if page != record.manager_page:
        set_up_review(project)


def notice_lost_backend(workspace: Workspace, project_id: int) -> None:
    """Have syncs send the pre-fills if the backend has gone, since Label Studio shows none while it waits for one."""
    if workspace.find(project_id).connected and not is_connected(workspace.studio, project_id):
        with workspace.locked(project_id):
            workspace.store.of(project_id).update_project(connected=False)


def _connect(project: OpenProject, url: str) -> bool:
    settings, record = project.workspace.settings, project.record
    secrets, attached = settings.secrets(), record.attachment
    hooked = record.id if record.prefills or (attached and attached.flags) else None
    try:
        if record.prefills:
            connect_model(project.studio, record.id, url=url, secret=secrets.backend)
        for id in filter(None, (hooked, record.review_id, record.training_id)):
            connect_webhook(project.studio, id, url=url, secret=secrets.webhook)
    except ServiceError as error:
        log.warning("Project %d is not connected to the backend. %s", record.id, error)
        return False
    return True


def _create_or_update(project: OpenProject, id: int | None, **settings: Any) -> int:
    if id is not None and exists(project, id):
        return project.studio.update_project(id, **settings).id
    return project.studio.create_project(**settings).id
