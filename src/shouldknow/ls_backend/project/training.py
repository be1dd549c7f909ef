"""Each trainee's result: their score and their mistakes, in a task that Label Studio serves to nobody else.

The training project puts skipped tasks back for whoever skipped them, after all others, and holds them from everyone
else. So a task that is imported with a skip in someone's name is theirs alone, and is the last that they see.
"""

from collections import defaultdict
from typing import Any

from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.crowd.qualification import Qualification
from shouldknow.ls_backend.project.companions import OWN_SKIPS, set_up_training
from shouldknow.ls_backend.project.dataset import first_tries
from shouldknow.ls_backend.project.tasks import ask_for_opinions, place, withdraw
from shouldknow.ls_backend.project.workspace import OpenProject
from shouldknow.ls_backend.store.tasks import Role, TaskRecord
from shouldknow.ls_config.editor.result import Standing, Try, result_data
from shouldknow.ls_config.editor.screen import KEY


def show_results(project: OpenProject) -> None:
    """Add, update or withdraw the results, so that everyone who has tried a training task has theirs."""
    home = project.record.training_id
    if home is None:
        return
    if project.studio.project(home).skip_queue != OWN_SKIPS:
        set_up_training(project)
    for hint in project.store.tasks(Role.HINT):
        withdraw(project, hint)
    lessons = [task for task in project.store.with_known_answers() if task.role is Role.TRAINING]
    wanted = {name: _data(project, name, tries, len(lessons)) for name, tries in _tries(project, lessons).items()}
    for result in project.store.tasks(Role.RESULT):
        data = wanted.get(result.addressee or "")
        # Without its skip it would go to anybody.
        if data is None or result.task_id is None or not result.skips:
            withdraw(project, result)
            continue
        del wanted[result.addressee or ""]
        if digest(data) != result.shown:
            project.studio.merge_data(home, result.task_id, data)
            project.store.save_tasks([result.model_copy(update={"shown": digest(data)})])
    placements = []
    for name, data in wanted.items():
        if (user := project.workspace.people.user_of(name)) is not None:
            key, instance = project.record.key(Role.RESULT, name), lessons[0].instance
            result = TaskRecord(key=key, role=Role.RESULT, instance=instance, addressee=name, shown=digest(data))
            skip = {"result": [], "completed_by": user, "was_cancelled": True, "ground_truth": False}
            placements.append((result, {"data": data | {KEY: key}, "annotations": [skip]}))
    place(project, placements)
    # An import takes the skip for an answer, and closes the task.
    for result in project.store.tasks(Role.RESULT):
        ask_for_opinions(project, result)


def _tries(project: OpenProject, lessons: list[TaskRecord]) -> dict[str, list[Try]]:
    tries, renaming = defaultdict(list), project.file.renaming
    for task in lessons:
        assert task.answer is not None
        for attempt in first_tries(task):
            given = renaming.of(attempt.judgment)
            tries[given.annotator].append(Try(task.instance, renaming.of(task.answer), given))
    return tries


def _data(project: OpenProject, name: str, tries: list[Try], tasks: int) -> dict[str, Any]:
    record = project.record
    passed = record.qualifications.annotators.get(name, Qualification()).passed or not project.file.quality.pass_mark
    standing = Standing(tries, tasks, passed, counts=record.exclusion_reason(name) is None)
    return result_data(project.file, standing, work=project.studio.link(record.id))
