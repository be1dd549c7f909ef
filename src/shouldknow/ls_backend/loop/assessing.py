"""From the stored submissions to who counts, what each item shows, and which tasks need another opinion."""

from collections.abc import Collection, Mapping

from shouldknow.analysis.assessment import Assessment, assess
from shouldknow.analysis.crowd.standing import Attempt, Record, rate_annotators
from shouldknow.analysis.evaluation_set import is_evaluation
from shouldknow.analysis.flags import raise_flags
from shouldknow.analysis.records import Dataset, Explanation, Flag
from shouldknow.ls_backend.loop.recalling import dataset_of, explanations_of, first_tries, judgments_of
from shouldknow.ls_backend.loop.workspace import OpenProject
from shouldknow.ls_backend.store.records import Outcome, ProjectRecord, Role, TaskRecord

_EVERYONE = 10_000
"""The overlap of a training task, which stays open for whoever joins."""


def assess_all(record: ProjectRecord, dataset: Dataset, explanations: Mapping[str, Explanation]) -> list[Assessment]:
    return [
        assess(
            instance,
            dataset.judgments_of(instance.id),
            explanations.get(instance.id),
            verdicts=dataset.verdicts_of(instance.id),
            options=record.file.analysis,
            calibration=record.calibration,
        )
        for instance in dataset.instances
    ]


def assess_dataset(project: OpenProject, dataset: Dataset) -> list[tuple[Assessment, list[Flag]]]:
    # Reviewing only the evaluation items that the model gets wrong would tilt their labels its way.
    record, compared = project.record, [instance for instance in dataset.instances if not is_evaluation(instance)]
    items = assess_all(record, dataset, explanations_of(project.workspace, record, compared))
    return [(item, raise_flags(item, options=record.file.analysis, calibration=record.calibration)) for item in items]


def assess_instances(project: OpenProject, instance_ids: Collection[str]) -> list[tuple[Assessment, list[Flag]]]:
    return assess_dataset(project, dataset_of(project.workspace, project.record, project.store.work(instance_ids)))


def reassess(project: OpenProject, instance_ids: Collection[str], *, write: bool = True) -> None:
    """Draw some instances' outcomes again. With `write`, also open or close their tasks in Label Studio."""
    if not instance_ids:
        return
    record, tasks = project.record, project.store.work(instance_ids)
    basis, outcomes = record.basis, []
    # Asked first: an explanation that arrives meanwhile then leaves the outcome stale, and not wrongly fresh.
    explained = project.workspace.store.explained((task.instance for task in tasks), record.method)
    assessed = assess_dataset(project, dataset_of(project.workspace, record, tasks))
    for task, (item, flags) in zip(tasks, assessed, strict=True):
        # A flag on an unfinished task would sway the annotators who have yet to see it.
        complete = missing(project, task) <= 0 or bool(item.verdicts)
        if write:
            _ask_for_opinions(project, task)
        outcomes.append(
            Outcome(
                instance_id=item.instance.id,
                complete=complete,
                priority=flags[0].priority if flags and complete else None,
                flags=[flag.kind for flag in flags],
                basis=basis,
                explained=item.instance.content_key in explained,
                written=write,
            )
        )
    record.revision += 1
    project.save()
    project.store.save_outcomes(outcomes, replacing=instance_ids)


def rate(project: OpenProject, *, write: bool = True) -> None:
    """Work out whose judgments count. With `write`, also open or close the tasks that have known answers."""
    seen, quality, renaming = Record(), project.file.quality, project.file.renaming
    for task in project.store.with_known_answers():
        assert task.answer is not None and task.created_at is not None
        training, answer = task.role is Role.TRAINING, renaming.of(task.answer)
        seen.training_added += [task.created_at] * training
        (seen.training if training else seen.honeypots).extend(
            Attempt(s.judgment.annotator, answer.accepts(renaming.of(s.judgment), task.instance, quality), s.at)
            for s in first_tries(task)
            if training or not s.judgment.abstains
        )
    standings = rate_annotators(seen, quality, exempt=project.record.exempt)
    if standings != project.record.standings:
        project.record.standings = standings
        project.save()
    for task in project.store.tasks(Role.HONEYPOT, Role.TRAINING, Role.HINT, Role.RETIRED) if write else ():
        _ask_for_opinions(project, task)


def missing(project: OpenProject, task: TaskRecord) -> int:
    """How many more judgments the task needs."""
    if task.role is Role.TRAINING:
        return _EVERYONE - task.annotations
    if task.role is Role.HINT:
        return int(all(s.judgment.annotator != task.addressee for s in task.submissions))
    if task.role is Role.RETIRED:
        return 0
    if project.record.attachment:
        return task.overlap - task.annotations
    counted = sum(judgment.counts for judgment in judgments_of(project.record, task))
    return project.file.overlap_of(task.instance) - counted


def _ask_for_opinions(project: OpenProject, task: TaskRecord) -> None:
    """Label Studio counts every annotation towards a task's overlap, so raise it past those that we do not."""
    lacking = missing(project, task)
    overlap, done = max(task.annotations + max(lacking, 0), 1), lacking <= 0
    in_step = (done and task.is_labeled) or (overlap, done) == (task.overlap, task.is_labeled)
    if task.task_id is None or project.record.attachment or in_step:
        return
    project.studio.update_task(task.task_id, overlap=overlap, is_labeled=done)
    # One that opens again may have been passed over when the pre-fills were sent.
    changes = {"overlap": overlap, "is_labeled": done, "offered": task.offered if done else ""}
    project.store.save_tasks([task.model_copy(update=changes)], outdating=False)
