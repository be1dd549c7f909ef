"""Carrying a changed project file through to the tasks, without touching what people made."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import ABSTENTIONS
from shouldknow.ls_backend.project.dataset import missing
from shouldknow.ls_backend.project.prefills import remove_stale_prefills
from shouldknow.ls_backend.project.pull import roles_in
from shouldknow.ls_backend.project.tasks import payload, place
from shouldknow.ls_backend.project.workspace import OpenProject
from shouldknow.ls_backend.store.tasks import Role, TaskRecord
from shouldknow.ls_config.editor.screen import task_data
from shouldknow.ls_config.payloads import StudioTask
from shouldknow.ls_config.scheme import ProjectFile

_WORDING = ("html", "question", "options")


def refuse_losses(project: OpenProject, file: ProjectFile) -> None:
    """Raise `InputError` if changing to `file` would orphan an answer that the project holds."""
    tasks = project.store.tasks(*Role)
    if tasks and (file.task, file.negative) != (project.file.task, project.file.negative):
        raise InputError("`task` and `negative_label` cannot change once there are tasks. Use a new title.")
    used = Counter(submission.judgment.label for task in tasks for submission in task.submissions)
    used.update(label for task in tasks for label in (task.instance.label, task.answer and task.answer.label) if label)
    used.update(record.verdict.label for record in project.store.verdicts() if record.verdict.label)
    if lost := file.unknown(used):
        raise InputError(
            f"Project {project.record.id} holds {used[lost[0]]} answers with the label {lost[0]!r}, which the new "
            "project file lacks. Keep that label, or list it under `replaces` of the label that takes its place."
        )


def retire_outdated(project: OpenProject, file: ProjectFile) -> int:
    """Send out again the judged items that a new label of `file` might fit. Returns how many.

    They get new tasks, because Label Studio never serves a task to someone who has annotated it.
    """
    renaming, now = file.renaming, datetime.now(UTC)
    added = set(file.labels) - {renaming.label(name) for name in project.file.label_names}
    changed: list[TaskRecord] = []
    for task in project.store.judged() if added else ():
        verdicts = (record.verdict.label for record in project.store.verdicts([task.instance.id]))
        given = [*(s.judgment.label for s in task.submissions), *filter(None, verdicts)]
        answers = {renaming.label(name) for name in given} - ABSTENTIONS
        sources = [file.labels[name].takes_from for name in added.intersection(file.offered(task.instance))]
        if any(not names or answers.intersection(names) for names in sources):
            key = project.record.key(Role.WORK, task.key)
            again = TaskRecord(key=key, role=Role.WORK, instance=task.instance, reopened_at=now)
            changed += [task.model_copy(update={"role": Role.RETIRED}), again]
    project.store.save_tasks(changed)
    return len(changed) // 2


def place_reopened(project: OpenProject) -> None:
    """Import the new tasks of the items that `retire_outdated` sent out again."""
    # One that was placed and is gone was deleted on purpose.
    waiting = [task for task in project.store.unplaced() if task.reopened_at and task.created_at is None]
    place(project, [(task, payload(project, task)) for task in waiting])


def follow_project_file(project: OpenProject, studio_project: int, page: Sequence[StudioTask]) -> Sequence[StudioTask]:
    """Reword open tasks whose questions have changed, and take off the pre-fills that no longer apply.

    Returns the part of the page that was done when the turn ended.
    """
    tasks, turn = {task.id: task for task in page}, project.turn()
    for record in project.store.tasks_by_id(tasks, roles_in(project, studio_project)):
        task = tasks[record.task_id or 0]
        if task is not page[0] and turn.is_over():
            return [done for done in page if done.id < task.id]
        if record.role in (Role.RESULT, Role.HINT):
            continue
        # A complete task keeps the choices that its annotations were made with.
        if project.record.attachment is None and missing(project.record, record) > 0:
            used = [project.file.renaming.label(submission.judgment.label) for submission in record.submissions]
            data = task_data(project.file, record.instance, also=used)
            if any(task.data.get(key) != data[key] for key in _WORDING):
                project.studio.merge_data(studio_project, task.id, {key: data[key] for key in _WORDING})
        if task.predictions:
            remove_stale_prefills(project, task, record)
    return page
