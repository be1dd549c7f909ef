"""Taking up what has changed in Label Studio. Every part can be repeated, and changes nothing twice."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from shouldknow.ls_backend.project import explanations
from shouldknow.ls_backend.project.changes import read_changes
from shouldknow.ls_backend.project.companions import connect_backend, exists, set_up_review
from shouldknow.ls_backend.project.flags import AT_ONCE, reassess, refit, settle_suspects, update_error_predictions
from shouldknow.ls_backend.project.pull import TRAINING_ROLES, read_tasks, roles_in
from shouldknow.ls_backend.project.push import publish_flags
from shouldknow.ls_backend.project.quality import rate, reuse_reviewed
from shouldknow.ls_backend.project.review import read_card, show_outcome
from shouldknow.ls_backend.project.scheme import follow_project_file, place_reopened
from shouldknow.ls_backend.project.tasks import ask_for_opinions
from shouldknow.ls_backend.project.training import show_results
from shouldknow.ls_backend.project.workspace import OpenProject, Workspace
from shouldknow.ls_backend.store.tasks import Role
from shouldknow.ls_config.payloads import StudioTask


class Outcome(NamedTuple):
    """What is left to do after `sync_task`."""

    publish: bool
    """The flags or cards in Label Studio may have to change."""
    sync: bool
    """It bears on other items too, as when someone's judgments stop counting."""


def sync_task(workspace: Workspace, project_id: int, studio_project: int, task_id: int) -> Outcome:
    """Take up what has happened to one task of a project, or of its review or training project.

    The task is fetched, and the model is asked, without the project's lock, so the jobs of different tasks overlap.
    """
    store, attached = workspace.store.of(project_id), workspace.find(project_id).attachment is not None
    mark = store.mark()
    task = workspace.studio.task(studio_project, task_id)
    # The config of a team's own project can change at any time.
    with workspace.open(project_id, afresh=attached) as project:
        if store.touched_since(mark, [task_id]):
            task = project.studio.task(studio_project, task_id)
        assessment_key = project.record.assessment_key
        touched = _take_up(project, studio_project, task_id, task)
        record, tasks = project.record, store.work(touched)
        publish = studio_project == record.review_id or any(t.shown_flag for t in tasks) or bool(store.flagged(touched))
        judged = [found.instance for found in tasks if found.submissions and record.model]
        explained = workspace.store.explained(judged, record.explanation_key)
        unexplained = [instance for instance in judged if instance.content_key not in explained]
        suspects = [] if unexplained else reassess(project, touched)
    if unexplained:
        try:
            explanations.explain_now(workspace, record, unexplained)
        finally:
            with workspace.open(project_id, afresh=False) as project:
                suspects = reassess(project, touched)
    settle_suspects(workspace, project.record, suspects, write=True)
    # While the model was at work, another job may have written a flag that no longer holds.
    publish = publish or bool(unexplained or suspects or store.flagged(touched))
    return Outcome(publish=publish, sync=record.assessment_key != assessment_key)


def _take_up(project: OpenProject, studio_project: int, task_id: int, task: StudioTask | None) -> Collection[str]:
    """Store what a task holds now, or that it is gone. Returns the instances touched."""
    if studio_project == project.record.review_id:
        touched = read_card(project, task) if task else set()
        if task:
            show_outcome(project, task)
        reuse_reviewed(project)
        rate(project)
        return touched
    touched = read_tasks(project, studio_project, [task] if task else [], gone=[] if task else [task_id])
    read = project.store.tasks_by_id([task_id], roles_in(project, studio_project))
    if not task or any(found.answer or found.role is not Role.WORK for found in read):
        rate(project)
    if studio_project == project.record.training_id:
        show_results(project)
    return touched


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
        publish_flags(workspace, project_id)


def _show_outcomes(project: OpenProject, studio_project: int, page: Sequence[StudioTask]) -> Sequence[StudioTask]:
    for task in page:
        show_outcome(project, task)
    return page


def _catch_up(workspace: Workspace, project_id: int, *, write: bool) -> None:
    record = workspace.find(project_id)
    stale = workspace.store.of(project_id).stale(record.assessment_key, record.explanation_key, unwritten=write)
    for start in range(0, len(stale), AT_ONCE):
        while not _reassess_in_a_turn(workspace, project_id, stale[start : start + AT_ONCE], write=write):
            pass


def _reassess_in_a_turn(workspace: Workspace, project_id: int, instance_ids: Sequence[str], *, write: bool) -> bool:
    """Assess some items again, unless opening and closing their tasks takes the whole turn. Returns whether it did."""
    with workspace.open(project_id) as project:
        turn = project.turn()
        if write and any(ask_for_opinions(project, t) and turn.is_over() for t in project.store.work(instance_ids)):
            return False
        suspects = reassess(project, instance_ids, write=write)
    settle_suspects(workspace, project.record, suspects, write=write)
    return True
