"""Putting our tasks into Label Studio."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from shouldknow.ls_backend.project.companions import connect_backend, set_up_training
from shouldknow.ls_backend.project.dataset import missing
from shouldknow.ls_backend.project.pull import WORK_ROLES, read_tasks
from shouldknow.ls_backend.project.workspace import OpenProject
from shouldknow.ls_backend.store.annotators import EXEMPT
from shouldknow.ls_backend.store.tasks import Role, TaskRecord
from shouldknow.ls_config.editor.screen import KEY, task_data


def payload(project: OpenProject, task: TaskRecord, *, labels: Sequence[str] = ()) -> dict[str, Any]:
    """Return a task to import. Every role gets the same keys, so that none stands out."""
    blank = project.columns.cleared if project.home_of(task.role) == project.record.id else {"note": ""}
    return {"data": task_data(project.file, task.instance, also=labels) | blank | {KEY: task.key}}


def place(project: OpenProject, placements: Sequence[tuple[TaskRecord, Mapping[str, Any]]]) -> None:
    """Import tasks that share a project, and read them back."""
    if not placements:
        return
    records = [record for record, _ in placements]
    if records[0].role is Role.TRAINING:
        _begin_training(project)
    elif any(record.answer for record in records):
        # In sequence, honeypots added after the work would all come at the end of it.
        project.studio.update_project(project.record.id, sampling="Uniform sampling")
    home = project.home_of(records[0].role)
    assert home is not None
    # The store comes first: if the import is cut short, its tasks are found again by their keys.
    project.store.save_tasks(records)
    ids = project.studio.import_tasks(home, [task for _, task in placements])
    if any(record.answer or task.get("annotations") or record.role is not Role.WORK for record, task in placements):
        for page in project.studio.pages(home, after=min(ids) - 1):
            read_tasks(project, home, page)
        return
    # Reading costs the server ten times what importing does, and of plain tasks we know all there is to read.
    seen = {"overlap": project.studio.project(home).maximum_annotations, "created_at": datetime.now(UTC)}
    project.store.save_tasks(r.model_copy(update=seen | {"task_id": id}) for r, id in zip(records, ids, strict=True))


def withdraw(project: OpenProject, task: TaskRecord) -> bool:
    """Delete a task of ours, unless someone has annotated it. Returns whether it is gone."""
    home = project.home_of(task.role)
    if task.task_id is not None and home is not None:
        found = None if task.annotations else project.studio.task(home, task.task_id)
        # The skip on a result is our own.
        if task.annotations or (found and (found.answers if task.role is Role.RESULT else found.annotations)):
            return False
        project.studio.delete_task(task.task_id)
    project.store.delete_task(task.key)
    return True


def adopt(project: OpenProject, records: Sequence[TaskRecord]) -> None:
    """Find those of `records` that Label Studio has and the store does not, as after restoring an older store."""
    id, known = project.record.id, project.store.task_ids(WORK_ROLES)
    if records and project.studio.last_change(id)[1] > len(known):
        project.store.save_tasks(records)
        for page in project.studio.pages(id, after=min(project.studio.task_ids(id) - known, default=1) - 1):
            read_tasks(project, id, page)


def _begin_training(project: OpenProject) -> None:
    record = project.record
    if not record.qualifications.training_tasks:
        at_work = (s for task in project.store.work() for s in task.submissions if not s.imported)
        project.store.put(EXEMPT, frozenset(submission.judgment.annotator for submission in at_work))
    if record.training_id is None:
        set_up_training(project)
        connect_backend(project)


def ask_for_opinions(project: OpenProject, task: TaskRecord) -> bool:
    """Open or close a task, and return whether that took a request.

    Label Studio counts every annotation towards a task's overlap, so it is raised past those that we do not.
    """
    lacking = missing(project.record, task)
    overlap, done = max(task.annotations + max(lacking, 0), 1), lacking <= 0
    in_step = (done and task.is_labeled) or (overlap, done) == (task.overlap, task.is_labeled)
    if task.task_id is None or project.record.attachment or in_step:
        return False
    project.studio.update_task(task.task_id, overlap=overlap, is_labeled=done)
    # One that opens again may have been passed over when the pre-fills were sent.
    changes = {"overlap": overlap, "is_labeled": done, "offered": task.offered if done else ""}
    project.store.save_tasks([task.model_copy(update=changes)], outdating=False)
    return True
