"""Writing the most urgent flags into Label Studio, and clearing those that no longer hold."""

from collections.abc import Iterable
from typing import Any

from shouldknow.analysis.flags.policy import most_urgent_first
from shouldknow.ls_backend.project.flags import assess_instances
from shouldknow.ls_backend.project.pull import WORK_ROLES
from shouldknow.ls_backend.project.review import Flagged, ReviewQueue
from shouldknow.ls_backend.project.workspace import OpenProject, Workspace
from shouldknow.ls_backend.store.tasks import TaskRecord

_LEAST_WRITES = 4
"""In one turn. Each turn begins with a plan, and on a slow server would otherwise do little else."""
_RECENT_SECONDS = 60

Shown = dict[int, dict[str, Any] | None]
"""For tasks by number, the values of their flag columns."""


def publish_flags(workspace: Workspace, project_id: int) -> None:
    """Give the most urgent flags a review card, and write them and the predicted ones into their tasks."""
    finished = publish_some(workspace, project_id, afresh=True)
    while not finished:
        finished = publish_some(workspace, project_id)


def publish_some(workspace: Workspace, project_id: int, *, afresh: bool = False) -> bool:
    """Do as much of `publish_flags` as one turn allows, recent submits first. Returns whether that was all."""
    with workspace.open(project_id, afresh=afresh) as project:
        flagged = most_urgent_first(assess_instances(project, project.store.most_urgent(project.file.open_flags)))
        queue = ReviewQueue(project, flagged)
        if not queue.add_missing():
            return False
        tasks = project.store.work(queue.lead_of)
        unmarked = (task for task in tasks if not task.flagged and task.submissions)
        project.store.save_tasks((task.model_copy(update={"flagged": True}) for task in unmarked), outdating=False)
        return _write_for_a_turn(project, queue, flagged, tasks)


def _write_for_a_turn(project: OpenProject, queue: ReviewQueue, flagged: Flagged, tasks: list[TaskRecord]) -> bool:
    """Write in the order in which people wait: cards with their flags, then removals, then predicted flags."""
    task_of = {task.instance.id: task.task_id or 0 for task in tasks}
    predicted = _predicted(project) if project.writes_flags else {}
    shown = {task.task_id or 0: task.shown_flag for task in project.store.showing_flags()}
    wanted = dict.fromkeys(shown) | _wanted(project, queue, flagged, task_of) | predicted
    due = {task_id: values for task_id, values in wanted.items() if values != shown.get(task_id)}
    turn, mark = project.turn(), project.store.mark()

    def must_stop() -> bool:
        # Only changes count, or a turn could stop where the last one did.
        return turn.is_over() and project.store.mark() >= mark + _LEAST_WRITES

    def write(task_ids: Iterable[int]) -> bool:
        for task_id in filter(due.__contains__, task_ids):
            if must_stop():
                return False
            _write(project, task_id, due.pop(task_id), warns=task_id in predicted)
        return True

    for lead in dict.fromkeys(queue.lead_of[task.instance.id] for task in _recent_first(tasks)):
        if not queue.is_current(lead) and (must_stop() or not queue.revise(lead)):
            return False
        if not write(task_of[item.instance.id] for item, _ in queue.groups[lead]):
            return False
    for card in queue.displaced:
        if must_stop():
            return False
        queue.remove(card)
    return write(sorted(due, key=lambda task_id: task_id in predicted))


def _recent_first(tasks: list[TaskRecord]) -> list[TaskRecord]:
    """Return the tasks of the last minute's submits in their order, and then the others."""
    at = {task.key: max((s.at.timestamp() for s in task.submissions), default=0) for task in tasks}
    since = max(at.values(), default=0) - _RECENT_SECONDS
    return sorted(tasks, key=lambda task: (at[task.key] < since, at[task.key]))


def _wanted(project: OpenProject, queue: ReviewQueue, flagged: Flagged, task_of: dict[str, int]) -> Shown:
    assert project.record.review_id is not None
    wanted: Shown = {}
    for item, flags in flagged if project.writes_flags else ():
        link = project.studio.link(project.record.review_id, task=queue.cards[queue.lead_of[item.instance.id]].task_id)
        # A task with several drawn relations shows the most urgent.
        wanted.setdefault(task_of[item.instance.id], project.columns.flagged(item, flags, link))
    return wanted


def _write(project: OpenProject, task_id: int, values: dict[str, Any] | None, *, warns: bool) -> None:
    project.studio.merge_data(project.record.id, task_id, values or project.columns.cleared)
    seen = {"shown_flag": values} | ({"warned": True} if warns else {})
    tasks = project.store.tasks_by_id([task_id], WORK_ROLES)
    project.store.save_tasks((task.model_copy(update=seen) for task in tasks), outdating=False)


def _predicted(project: OpenProject) -> Shown:
    predicted = {found.instance_id: found for found in project.store.error_predictions(project.record)}
    tasks = {task.instance.id: task for task in project.store.work(predicted)}
    return {
        tasks[id].task_id or 0: project.columns.foreseen(found.flags, found.risk)
        for id, found in predicted.items()
        if not project.file.is_blind(tasks[id].instance)
    }
