"""Taking the figures of the manager's page."""

from collections import Counter
from datetime import UTC, datetime

from shouldknow.analysis.core.leakage import is_evaluation
from shouldknow.analysis.crowd.annotators import annotator_figures
from shouldknow.analysis.evaluation.sample import NOT_PREDICTED, Sample
from shouldknow.ls_backend.project.dataset import dataset_of
from shouldknow.ls_backend.project.explanations import count_pending
from shouldknow.ls_backend.project.flags import assess_tasks
from shouldknow.ls_backend.project.retraining import training_key
from shouldknow.ls_backend.project.scores import keep_scores, scores_of
from shouldknow.ls_backend.project.status import names_at_work, notices_of
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.store.snapshot import SNAPSHOT, AnnotatorRow, Snapshot

_MOST_NOTICES = 100


def take_snapshot(workspace: Workspace, project_id: int) -> Snapshot:
    """Read every task, and store what the page shows of them. The version in use gets its scores too."""
    record, store = workspace.find(project_id), workspace.store.of(project_id)
    # Counted first: an explanation that arrives meanwhile then leaves the page behind, and not ahead.
    unexplained, tasks = count_pending(workspace, record), store.judged()
    dataset, answered = dataset_of(workspace, record, store.each_work()), {task.instance.id for task in tasks}
    evaluation, items = assess_tasks(workspace, record, store.evaluation())
    scores = scores_of(record, evaluation, items)
    if record.model_version and scores.items and not Sample.of(items).coverage.left_out[NOT_PREDICTED]:
        keep_scores(workspace, project_id, {record.model_version: scores})
    at_work = names_at_work(tasks)
    snapshot = Snapshot(
        at=datetime.now(UTC),
        report_key=record.report_key,
        verdict_key=record.verdict_key,
        evaluation_key=scores.evaluation_key,
        training_key=training_key(record, dataset),
        items=len(dataset.instances),
        complete=store.count_complete(),
        judgments=len(dataset.judgments),
        not_counted=sum(not judgment.counts for judgment in dataset.judgments),
        labelled=sum(bool(i.label or i.id in answered) and not is_evaluation(i) for i in dataset.instances),
        unexplained=unexplained,
        evaluation=len(items),
        readiness=scores.readiness if record.model_version else None,
        annotators=[
            AnnotatorRow(
                name=row.name,
                imported=row.name not in at_work,
                judgments=row.judgments,
                agreement=row.label_agreement,
                concerns=[concern.sentence for concern in row.concerns],
            )
            for row in annotator_figures(dataset)
        ],
        notices=list(notices_of(record, tasks)[:_MOST_NOTICES]),
        judged_by_day=Counter(submission.at.date() for task in tasks for submission in task.submissions),
    )
    store.put(SNAPSHOT, snapshot)
    return snapshot
