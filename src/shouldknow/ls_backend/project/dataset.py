"""What the store holds, as the analysis sees it: under today's labels, and marked with whether it counts."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from shouldknow.analysis.core.leakage import HoldoutSplit, LeakageFilter, is_evaluation
from shouldknow.analysis.core.records import Dataset, Explanation, Instance, Judgment, Origin
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.store.projects import ProjectRecord
from shouldknow.ls_backend.store.sql import chunks
from shouldknow.ls_backend.store.tasks import Role, TaskRecord
from shouldknow.ls_config.editor.codec import Submission


def judgments_of(record: ProjectRecord, task: TaskRecord) -> list[Judgment]:
    """Return each person's latest judgment of a task that is not late, marked with whether it counts."""
    latest = {s.annotation_id if s.imported else s.judgment.annotator: s for s in task.submissions if not s.late}
    changes, found = {s.judgment.annotator: s.judgment.label for s in task.submissions if s.late}, []
    for submission in sorted(latest.values(), key=lambda submission: submission.annotation_id):
        judgment, name = submission.judgment, submission.judgment.annotator
        if task.role is Role.RETIRED or record.exclusion_reason(name, imported=submission.imported):
            judgment = replace(judgment, counts=False)
        found.append(replace(judgment, changed_to=changes[name]) if name in changes else judgment)
    return found


def first_tries(task: TaskRecord) -> list[Submission]:
    """Return each person's first answer, unless they gave it with someone else's in view."""
    unaided = (s for s in task.submissions if not s.late and s.judgment.origin is not Origin.AFTER_OTHERS)
    by_age = sorted(unaided, key=lambda submission: -submission.annotation_id)
    return list({submission.judgment.annotator: submission for submission in by_age}.values())


def dataset_of(workspace: Workspace, record: ProjectRecord, tasks: Iterable[TaskRecord]) -> Dataset:
    """Return the tasks as a data set. None of them is kept, so they may come from `each_work`."""
    store, instances, judgments, unfinished, reopened = workspace.store.of(record.id), [], [], [], {}
    for task in tasks:
        instances.append(_with_starred_label(task))
        judgments += judgments_of(record, task)
        if missing(record, task) > 0:
            unfinished.append(task.instance.id)
        if task.reopened_at:
            reopened[task.instance.id] = task.reopened_at
    retired = (judgment for task in store.tasks_of(reopened, Role.RETIRED) for judgment in judgments_of(record, task))
    verdicts = store.verdicts(instance.id for instance in instances)
    return record.file.renaming.dataset(
        Dataset(
            tuple(instances),
            (*retired, *judgments),
            # A verdict from before a label was added could not have chosen it.
            tuple(v.verdict for v in verdicts if v.at >= reopened.get(v.verdict.instance_id, v.at)),
            exhaustive=record.exhaustive,
            unfinished=frozenset(unfinished),
        )
    )


def _with_starred_label(task: TaskRecord) -> Instance:
    """Return the task's instance, with the label of its starred annotations as gold if they agree."""
    starred = set({s.judgment.annotator: s.judgment.label for s in task.submissions if s.starred}.values())
    return replace(task.instance, label=starred.pop()) if len(starred) == 1 else task.instance


def explanations_of(
    workspace: Workspace, record: ProjectRecord, instances: Iterable[Instance]
) -> dict[str, Explanation]:
    """Return the stored explanations by the model version in use, by instance id."""
    if record.stored_predictions:
        store = workspace.store.of(record.id)
        tasks = (task for ids in chunks(instance.id for instance in instances) for task in store.work(ids))
        return {t.instance.id: _unexplained(t.instance, *t.predicted, record) for t in tasks if t.predicted}
    renaming, stored = record.file.renaming, workspace.store.explanations(instances, record.explanation_key)
    return {id: renaming.explanation(explanation) for id, explanation in stored.items()}


def _unexplained(instance: Instance, label: str, score: float | None, record: ProjectRecord) -> Explanation:
    """Return a stored prediction as an explanation that says nothing of any word, and so is never aligned."""
    words, probabilities = len(instance.offsets), {label: score} if score is not None and 0 <= score <= 1 else {}
    model, unread = record.stored_predictions, frozenset(range(words))
    return Explanation(instance.id, label, (0.0,) * words, probabilities, model, unread=unread)


def reserve_of(workspace: Workspace, record: ProjectRecord) -> HoldoutSplit:
    """Return what the evaluation set keeps to itself."""
    used = LeakageFilter(task.instance for task in workspace.store.of(record.id).evaluation())
    return HoldoutSplit(record.salt, record.reserved_share or 0, used)


def explained_dataset(
    workspace: Workspace, record: ProjectRecord, tasks: Iterable[TaskRecord]
) -> tuple[Dataset, dict[str, Explanation]]:
    """Return the tasks as a data set, and their explanations by id.

    Where a version that the project trained does not list its texts, it is taken to have learnt all that it could.
    """
    model, learnable = workspace.store.of(record.id).model(record.model_version), []

    def noted() -> Iterator[TaskRecord]:
        until = model.learnt_until if model else None
        for task in tasks:
            labelled = until and (task.instance.label or any(s.at <= until for s in task.submissions))
            if labelled and not is_evaluation(task.instance):
                learnable.append(task.instance.id)
            yield task

    dataset = dataset_of(workspace, record, noted())
    explanations = explanations_of(workspace, record, dataset.instances)
    for id in learnable:
        if (found := explanations.get(id)) and found.trained_on is None:
            explanations[id] = replace(found, trained_on=True)
    return dataset, explanations


_EVERYONE = 10_000
"""The overlap of a training task, which stays open for whoever joins."""


def missing(record: ProjectRecord, task: TaskRecord) -> int:
    """Return how many more judgments the task needs."""
    if task.role is Role.TRAINING:
        return _EVERYONE - task.annotations
    if task.role is Role.RESULT:
        return int(bool(task.skips))
    if task.role in (Role.RETIRED, Role.HINT):
        return 0
    if record.attachment:
        return task.overlap - task.annotations
    counted = sum(judgment.counts for judgment in judgments_of(record, task))
    return record.file.overlap_of(task.instance) - counted
