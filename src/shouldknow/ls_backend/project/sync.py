"""Taking up what has changed in Label Studio. Every part can be repeated, and changes nothing twice."""

from collections.abc import Sequence

from shouldknow.ls_backend.project import explanations
from shouldknow.ls_backend.project.changes import read_changes
from shouldknow.ls_backend.project.companions import connect_backend, exists, set_up_review
from shouldknow.ls_backend.project.flags import AT_ONCE, reassess, refit, update_error_predictions
from shouldknow.ls_backend.project.pull import TRAINING_ROLES, read_tasks, roles_in
from shouldknow.ls_backend.project.push import publish_flags
from shouldknow.ls_backend.project.quality import rate, reuse_reviewed
from shouldknow.ls_backend.project.review import read_card, show_outcome
from shouldknow.ls_backend.project.scheme import follow_project_file, place_reopened
from shouldknow.ls_backend.project.training import show_results
from shouldknow.ls_backend.project.workspace import OpenProject, Workspace
from shouldknow.ls_backend.store.tasks import Role
from shouldknow.ls_config.payloads import StudioTask


def sync_task(workspace: Workspace, project_id: int, studio_project: int, task_id: int) -> bool:
    """Take up what has happened to one task of a project, or of its review or training project.

    Returns whether that bears on other items too, as when someone's judgments stop counting.
    """
    with workspace.open(project_id) as project:
        record, assessment_key = project.record, project.record.assessment_key
        task = project.studio.task(studio_project, task_id)
        if studio_project == record.review_id:
            touched = read_card(project, task) if task else set()
            if task:
                show_outcome(project, task)
            reuse_reviewed(project)
            rate(project)
        else:
            touched = read_tasks(project, studio_project, [task] if task else [], gone=[] if task else [task_id])
            read = project.store.tasks_by_id([task_id], roles_in(project, studio_project))
            if not task or any(found.answer or found.role is not Role.WORK for found in read):
                rate(project)
            if studio_project == record.training_id:
                show_results(project)
        try:
            explanations.explain_now(
                workspace, record, [t.instance for t in project.store.work(touched) if t.submissions]
            )
        finally:
            reassess(project, touched)
            publish_flags(project)
        return project.record.assessment_key != assessment_key


def sync_project(workspace: Workspace, project_id: int, *, write: bool = True) -> None:
    """Take up whatever has changed. Without `write`, Label Studio is left exactly as it is."""
    with workspace.open(project_id) as project:
        record = project.record
        if record.training_id and not exists(project, record.training_id):
            read_tasks(project, record.training_id, [], gone=project.store.task_ids(TRAINING_ROLES))
            project.update(training_id=None)
        has_review = exists(project, record.review_id)
        if write and not has_review:
            set_up_review(project)
            connect_backend(project)
        record = project.record
    for id in filter(None, (record.id, record.training_id, record.review_id if write or has_review else None)):
        upkeep = _show_outcomes if id == record.review_id else follow_project_file
        read_changes(workspace, project_id, id, upkeep if write else None)
    if write:
        with workspace.open(project_id) as project:
            place_reopened(project)
    recompute(workspace, project_id, write=write)


def read_afresh(workspace: Workspace, project_id: int) -> None:
    """Bring the store and every flag in it up to date, and write nothing to Label Studio."""
    sync_project(workspace, project_id, write=False)
    update_error_predictions(workspace, project_id)


def recompute(workspace: Workspace, project_id: int, *, write: bool = True) -> None:
    """Recompute qualifications, fitted state and stale flags. With `write`, also update Label Studio."""
    with workspace.open(project_id) as project:
        if write:
            reuse_reviewed(project)
        rate(project, write=write)
        if write:
            show_results(project)
    _catch_up(workspace, project_id, write=write)
    refit(workspace, project_id)
    _catch_up(workspace, project_id, write=write)
    if write:
        with workspace.open(project_id) as project:
            publish_flags(project)


def _show_outcomes(project: OpenProject, studio_project: int, page: Sequence[StudioTask]) -> None:
    for task in page:
        show_outcome(project, task)


def _catch_up(workspace: Workspace, project_id: int, *, write: bool) -> None:
    record = workspace.find(project_id)
    stale = workspace.store.of(project_id).stale(record.assessment_key, record.explanation_key, unwritten=write)
    for start in range(0, len(stale), AT_ONCE):
        with workspace.open(project_id) as project:
            reassess(project, stale[start : start + AT_ONCE], write=write)
