"""Sending out the next round of work, and labels from rules, in a live project."""

from collections.abc import Sequence

from shouldknow.analysis.core.protocols import Embed
from shouldknow.analysis.core.records import Dataset, Instance
from shouldknow.analysis.rules import RuleLabel
from shouldknow.analysis.selection import Choice, Guidance, select
from shouldknow.ls_backend.project.dataset import dataset_of, reserve_of
from shouldknow.ls_backend.project.prefills import RULES_VERSION
from shouldknow.ls_backend.project.sync import sync_project
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.store.tasks import Role
from shouldknow.ls_config.editor.codec import Answer


def project_data(workspace: Workspace, project_id: int) -> Dataset:
    """Return every item of the project as Label Studio has it now."""
    sync_project(workspace, project_id, write=False)
    return dataset_of(workspace, workspace.find(project_id), workspace.store.of(project_id).each_work())


def choose_round(
    workspace: Workspace,
    project_id: int,
    pool: Sequence[Instance],
    budget: int,
    *,
    embed: Embed | None,
    seed: int = 0,
) -> list[Choice]:
    """Choose the next items by the project's phrases, model and flags, and none that evaluation keeps to itself."""
    sent, record = project_data(workspace, project_id), workspace.find(project_id)
    reserve, store = reserve_of(workspace, record), workspace.store.of(project_id)
    guidance = Guidance(
        labelled=sent,
        model=workspace.model_of(record),
        embed=embed,
        phrases={name: label.phrases for name, label in record.file.labels.items()},
        offered=record.file.offered,
        unknowns=store.most_urgent(None),
        options=record.file.analysis,
    )
    return select([i for i in pool if not reserve.holds(i)], budget, guidance, seed=seed)


def send_rule_labels(workspace: Workspace, project_id: int, labels: Sequence[RuleLabel]) -> int:
    """Store labels as predictions on the open tasks that are not blind, in place of earlier ones from rules."""
    by_id, sent = {label.instance_id: label for label in labels if label.rule and label.label}, 0
    for page in workspace.studio.pages(project_id):
        with workspace.open(project_id) as project:
            open_tasks = {task.id: task for task in page if not task.answers}
            earlier = (
                p.id for task in open_tasks.values() for p in task.predictions if p.model_version == RULES_VERSION
            )
            project.studio.delete_predictions(earlier)
            predictions = []
            for task in project.store.tasks_by_id(open_tasks, [Role.WORK]):
                instance = task.instance
                if (label := by_id.get(instance.id)) and not project.file.is_blind(instance):
                    result = project.codec.encode(
                        instance, Answer(str(label.label), label.words - instance.entity_words)
                    )
                    fields = {"result": result, "score": label.confidence, "model_version": RULES_VERSION}
                    predictions.append(fields | {"task": task.task_id})
            project.studio.import_predictions(project_id, predictions)
            sent += len(predictions)
    return sent
