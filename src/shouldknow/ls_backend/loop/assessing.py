"""From the stored submissions to who counts, what each item shows, and which tasks need another opinion."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from shouldknow.analysis.assessment import Assessment, assess
from shouldknow.analysis.calibration import calibrate
from shouldknow.analysis.crowd.standing import Attempt, Record, Standings, rate_annotators
from shouldknow.analysis.flags import raise_flags
from shouldknow.analysis.records import Dataset, Flag, Judgment
from shouldknow.analysis.report.tables import item_record
from shouldknow.ls_backend.loop.warm_models import method_of
from shouldknow.ls_backend.loop.workspace import OpenProject, Workspace
from shouldknow.ls_backend.store.records import Outcome, ProjectRecord, Role, TaskRecord
from shouldknow.ls_config.editor.codec import Submission

_EVERYONE = 10_000
"""The overlap of a training task, which stays open for whoever joins."""


def judgments_of(record: ProjectRecord, task: TaskRecord) -> list[Judgment]:
    """One judgment for each person, their latest, marked with whether it counts now."""
    latest = {s.annotation_id if s.imported else s.judgment.annotator: s for s in task.submissions}
    return [
        replace(s.judgment, counts=False)
        if record.standings.barred(s.judgment.annotator, record.file.quality, imported=s.imported)
        else s.judgment
        for s in sorted(latest.values(), key=lambda submission: submission.annotation_id)
    ]


def first_tries(task: TaskRecord) -> list[Submission]:
    by_age = sorted(task.submissions, key=lambda submission: -submission.annotation_id)
    return list({submission.judgment.annotator: submission for submission in by_age}.values())


def dataset_of(workspace: Workspace, record: ProjectRecord, tasks: Sequence[TaskRecord]) -> Dataset:
    ids = {task.instance.id for task in tasks}
    return Dataset(
        tuple(task.instance for task in tasks),
        tuple(judgment for task in tasks for judgment in judgments_of(record, task)),
        tuple(v.verdict for v in workspace.store.of(record.id).verdicts() if v.verdict.instance_id in ids),
    )


def assess_dataset(project: OpenProject, dataset: Dataset) -> list[tuple[Assessment, list[Flag]]]:
    explanations = project.workspace.store.explanations(dataset.instances, method_of(project.record))
    options, calibration = project.file.analysis, project.record.calibration
    items = (
        assess(
            instance,
            dataset.judgments_of(instance.id),
            explanations.get(instance.id),
            verdicts=dataset.verdicts_of(instance.id),
            options=options,
            calibration=calibration,
        )
        for instance in dataset.instances
    )
    return [(item, raise_flags(item, options=options, calibration=calibration)) for item in items]


def assess_instances(project: OpenProject, instance_ids: Collection[str]) -> list[tuple[Assessment, list[Flag]]]:
    return assess_dataset(project, dataset_of(project.workspace, project.record, project.store.work(instance_ids)))


def reassess(project: OpenProject, instance_ids: Collection[str] | None, *, write: bool = True) -> None:
    """Bring some instances' outcomes up to date, or with None all of them and the calibration.

    With `write`, also open or close their tasks in Label Studio, as they need more judgments or not.
    """
    before, standings = project.record.standings, _rate(project)
    project.record.standings = standings
    if _barred(project, before, standings) != _barred(project, standings, before):
        instance_ids = None
    tasks = project.store.work(instance_ids)
    dataset = dataset_of(project.workspace, project.record, tasks)
    if instance_ids is None:
        project.record.calibration = calibrate(dataset, project.file.analysis)
    outcomes = []
    for task, (item, flags) in zip(tasks, assess_dataset(project, dataset), strict=True):
        # A flag on an unfinished task would sway the annotators who have yet to see it.
        complete = _missing(project, task) <= 0 or bool(item.verdicts)
        priority = flags[0].priority if flags and complete else None
        outcome = item_record(item, flags)
        outcomes.append(Outcome(instance_id=item.instance.id, complete=complete, priority=priority, outcome=outcome))
    project.store.save_outcomes(outcomes, replacing=instance_ids)
    project.save()
    if write and project.record.attachment is None:
        others = project.store.tasks(Role.HONEYPOT, Role.TRAINING, Role.HINT)
        for task in (*tasks, *others):
            _ask_for_opinions(project, task)


def _rate(project: OpenProject) -> Standings:
    seen, quality = Record(), project.file.quality
    for task in project.store.with_known_answers():
        assert task.answer is not None and task.created_at is not None
        training = task.role is Role.TRAINING
        seen.training_added += [task.created_at] * training
        (seen.training if training else seen.honeypots).extend(
            Attempt(s.judgment.annotator, task.answer.accepts(s.judgment, task.instance, quality), s.at)
            for s in first_tries(task)
            if training or not s.judgment.abstains
        )
    return rate_annotators(seen, quality, exempt=project.record.exempt)


def _barred(project: OpenProject, standings: Standings, other: Standings) -> set[tuple[str, bool]]:
    # The empty name stands for everyone who has answered no known task.
    names = {"", *standings.annotators, *other.annotators}
    cases = ((name, imported) for name in names for imported in (False, True))
    return {case for case in cases if standings.barred(case[0], project.file.quality, imported=case[1])}


def _missing(project: OpenProject, task: TaskRecord) -> int:
    """How many more judgments the task needs."""
    if task.role is Role.TRAINING:
        return _EVERYONE - task.annotations
    if task.role is Role.HINT:
        return int(all(s.judgment.annotator != task.addressee for s in task.submissions))
    if project.record.attachment:
        return task.overlap - task.annotations
    return project.file.overlap - sum(judgment.counts for judgment in judgments_of(project.record, task))


def _ask_for_opinions(project: OpenProject, task: TaskRecord) -> None:
    """Label Studio counts every annotation towards a task's overlap, so raise it past those that we do not."""
    missing = _missing(project, task)
    overlap, done = task.annotations + max(missing, 0), missing <= 0
    if task.task_id is None or (done and task.is_labeled) or (overlap, done) == (task.overlap, task.is_labeled):
        return
    project.studio.update_task(task.task_id, overlap=overlap, is_labeled=done)
    project.store.save_tasks([task.model_copy(update={"overlap": overlap, "is_labeled": done})])
