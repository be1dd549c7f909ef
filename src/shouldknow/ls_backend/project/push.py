"""Writing the most urgent flags into Label Studio, and clearing those that no longer hold."""

from typing import Any

from shouldknow.analysis.flags.policy import most_urgent_first
from shouldknow.ls_backend.project.flags import assess_instances
from shouldknow.ls_backend.project.pull import WORK_ROLES
from shouldknow.ls_backend.project.review import show_cards
from shouldknow.ls_backend.project.workspace import OpenProject

Shown = dict[int, dict[str, Any] | None]
"""For tasks by number, the values of their flag columns."""


def publish_flags(project: OpenProject) -> None:
    """Give the most urgent flags a review card, and write them and the predicted ones into their tasks."""
    record = project.record
    assert record.review_id is not None
    flagged = most_urgent_first(assess_instances(project, project.store.most_urgent(project.file.open_flags)))
    cards = show_cards(project, flagged)
    unmarked = (task for task in project.store.work(cards) if not task.flagged and task.submissions)
    project.store.save_tasks((task.model_copy(update={"flagged": True}) for task in unmarked), outdating=False)
    wanted: Shown = {}
    if project.writes_flags:
        task_of = {task.instance.id: task.task_id for task in project.store.work(cards)}
        for item, flags in flagged:
            link = project.studio.link(record.review_id, task=cards[item.instance.id])
            # A task with several drawn relations shows the most urgent.
            wanted.setdefault(task_of[item.instance.id] or 0, project.columns.flagged(item, flags, link))
    predicted = _predicted(project) if project.writes_flags else {}

    shown = {task.task_id or 0: task.shown_flag for task in project.store.showing_flags()}
    for task_id, values in (
        dict.fromkeys(shown.keys() - wanted.keys() - predicted.keys()) | wanted | predicted
    ).items():
        if values != shown.get(task_id):
            project.studio.merge_data(record.id, task_id, values or project.columns.cleared)
            seen = {"shown_flag": values} | ({"warned": True} if task_id in predicted else {})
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
