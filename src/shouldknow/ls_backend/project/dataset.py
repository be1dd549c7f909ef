"""What the store holds, as the analysis sees it: under today's labels, and marked with whether it counts."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from shouldknow.analysis.core.leakage import HoldoutSplit, LeakageFilter, is_evaluation
from shouldknow.analysis.core.records import Dataset, Explanation, Instance, Judgment
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.store.projects import ProjectRecord
from shouldknow.ls_backend.store.tasks import Role, TaskRecord
from shouldknow.ls_config.editor.codec import Submission


def judgments_of(record: ProjectRecord, task: TaskRecord) -> list[Judgment]:
    """One judgment for each person, their latest."""
    latest = {s.annotation_id if s.imported else s.judgment.annotator: s for s in task.submissions}
    return [
        replace(s.judgment, counts=False)
        if task.role is Role.RETIRED or record.exclusion_reason(s.judgment.annotator, imported=s.imported)
        else s.judgment
        for s in sorted(latest.values(), key=lambda submission: submission.annotation_id)
    ]


def first_tries(task: TaskRecord) -> list[Submission]:
    by_age = sorted(task.submissions, key=lambda submission: -submission.annotation_id)
    return list({submission.judgment.annotator: submission for submission in by_age}.values())


def dataset_of(workspace: Workspace, record: ProjectRecord, tasks: Sequence[TaskRecord]) -> Dataset:
    store = workspace.store.of(record.id)
    reopened = {task.instance.id: task.reopened_at for task in tasks if task.reopened_at}
    judged = (*store.tasks_of(reopened, Role.RETIRED), *tasks)
    verdicts = store.verdicts(task.instance.id for task in tasks)
    return record.file.renaming.dataset(
        Dataset(
            tuple(map(_with_starred_label, tasks)),
            tuple(judgment for task in judged for judgment in judgments_of(record, task)),
            # A verdict from before a label was added could not have chosen it.
            tuple(v.verdict for v in verdicts if v.at >= reopened.get(v.verdict.instance_id, v.at)),
            exhaustive=record.exhaustive,
        )
    )


def _with_starred_label(task: TaskRecord) -> Instance:
    """Return the task's instance, with the label of its starred annotations as gold if they agree."""
    starred = set({s.judgment.annotator: s.judgment.label for s in task.submissions if s.starred}.values())
    return replace(task.instance, label=starred.pop()) if len(starred) == 1 else task.instance


def explanations_of(
    workspace: Workspace, record: ProjectRecord, instances: Iterable[Instance]
) -> dict[str, Explanation]:
    """Those of the model version in use, and of no other."""
    renaming, stored = record.file.renaming, workspace.store.explanations(instances, record.explanation_key)
    return {id: renaming.explanation(explanation) for id, explanation in stored.items()}


def reserve_of(workspace: Workspace, record: ProjectRecord) -> HoldoutSplit:
    """Return what the evaluation set keeps to itself."""
    used = LeakageFilter(task.instance for task in workspace.store.of(record.id).evaluation())
    return HoldoutSplit(record.salt, record.reserved_share or 0, used)


def trained_on(workspace: Workspace, record: ProjectRecord, tasks: Iterable[TaskRecord]) -> list[Instance]:
    """Those of `tasks` that the model in use has learnt from, if the project trained it."""
    model = workspace.store.of(record.id).model(record.model_version)
    if model is None or model.learnt_until is None:
        return []
    until, others = model.learnt_until, (task for task in tasks if not is_evaluation(task.instance))
    return [t.instance for t in others if t.instance.label or any(s.at <= until for s in t.submissions)]
