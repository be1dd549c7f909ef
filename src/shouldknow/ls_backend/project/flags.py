"""From the stored submissions to who counts, what each item shows, and which tasks need another opinion."""

from collections.abc import Collection, Mapping

from shouldknow.analysis.assessment import Assessment, assess
from shouldknow.analysis.core.leakage import is_evaluation
from shouldknow.analysis.core.records import Dataset, Explanation, Flag
from shouldknow.analysis.flags.pipeline import apply
from shouldknow.ls_backend.project.dataset import dataset_of, explanations_of
from shouldknow.ls_backend.project.tasks import ask_for_opinions, missing
from shouldknow.ls_backend.project.workspace import OpenProject
from shouldknow.ls_backend.store.projects import ProjectRecord
from shouldknow.ls_backend.store.results import StoredAssessment
from shouldknow.ls_backend.store.state import REVISION


def assess_all(record: ProjectRecord, dataset: Dataset, explanations: Mapping[str, Explanation]) -> list[Assessment]:
    return [
        assess(
            instance,
            dataset.judgments_of(instance.id),
            explanations.get(instance.id),
            verdicts=dataset.verdicts_of(instance.id),
            options=record.file.analysis,
            skills=record.fitted.skills,
        )
        for instance in dataset.instances
    ]


def assess_dataset(project: OpenProject, dataset: Dataset) -> list[tuple[Assessment, list[Flag]]]:
    # Reviewing only the evaluation items that the model gets wrong would tilt their labels its way.
    record, compared = project.record, [instance for instance in dataset.instances if not is_evaluation(instance)]
    items = assess_all(record, dataset, explanations_of(project.workspace, record, compared))
    return [(item, apply(item, record.fitted, record.file.analysis, finished=True)) for item in items]


def assess_instances(project: OpenProject, instance_ids: Collection[str]) -> list[tuple[Assessment, list[Flag]]]:
    return assess_dataset(project, dataset_of(project.workspace, project.record, project.store.work(instance_ids)))


def reassess(project: OpenProject, instance_ids: Collection[str], *, write: bool = True) -> None:
    """Draw some instances' outcomes again. With `write`, also open or close their tasks in Label Studio."""
    if not instance_ids:
        return
    record, tasks = project.record, project.store.work(instance_ids)
    assessment_key, outcomes = record.assessment_key, []
    # Asked first: an explanation that arrives meanwhile then leaves the outcome stale, and not wrongly fresh.
    explained = project.workspace.store.explained((task.instance for task in tasks), record.explanation_key)
    assessed = assess_dataset(project, dataset_of(project.workspace, record, tasks))
    for task, (item, flags) in zip(tasks, assessed, strict=True):
        # A flag on an unfinished task would sway the annotators who have yet to see it.
        complete = missing(project, task) <= 0 or bool(item.verdicts)
        if write:
            ask_for_opinions(project, task)
        outcomes.append(
            StoredAssessment(
                instance_id=item.instance.id,
                complete=complete,
                priority=flags[0].priority if flags and complete else None,
                flags=[flag.kind for flag in flags],
                assessment_key=assessment_key,
                explained=item.instance.content_key in explained,
                written=write,
            )
        )
    project.store.put(REVISION, record.revision + 1)
    project.reload()
    project.store.save_assessments(outcomes, replacing=instance_ids)
