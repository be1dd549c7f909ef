"""Each version's scores on the evaluation set, which it keeps when another takes its place."""

from collections.abc import Sequence

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.evaluation.performance import Performance
from shouldknow.analysis.evaluation.readiness import readiness_of
from shouldknow.analysis.evaluation.sample import Sample
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.store.models import SCORES, VersionScores
from shouldknow.ls_backend.store.projects import ProjectRecord


def answers_key(dataset: Dataset, *settings: object) -> str:
    """Return a digest of the items that have a label or a judgment, of all that people said of them, and of more."""
    said = [
        [
            instance.content_key,
            instance.label,
            [(j.annotator, j.label, sorted(j.highlights), j.why, j.counts) for j in dataset.judgments_of(instance.id)],
            [(v.decision, v.label, sorted(v.highlights or ())) for v in dataset.verdicts_of(instance.id)],
        ]
        for instance in dataset.instances
        if instance.label or dataset.judgments_of(instance.id) or dataset.verdicts_of(instance.id)
    ]
    return digest(said, settings)[:16]


def evaluation_key(record: ProjectRecord, evaluation: Dataset) -> str:
    """Return a key that changes with anything that a version's scores rest on."""
    return answers_key(evaluation, record.file.analysis.model_dump(mode="json"))


def scores_of(record: ProjectRecord, evaluation: Dataset, items: Sequence[Assessment]) -> VersionScores:
    """Return the scores of the version whose predictions the evaluation set's `items` hold."""
    performance = Performance.of(Sample.of(items).scored, record.file.negative)
    return VersionScores(
        evaluation_key=evaluation_key(record, evaluation),
        items=performance.labelled,
        precision=performance.precision.value,
        recall=performance.recall.value,
        f1=performance.f1,
        readiness=readiness_of(items, evaluation.by_id, record.file.analysis),
    )


def keep_scores(workspace: Workspace, project_id: int, scores: dict[str, VersionScores]) -> None:
    """Store some versions' scores, by their hashes."""
    store = workspace.store.of(project_id)
    with workspace.store.lock(f"scores-{project_id}"):
        store.put(SCORES, store.get(SCORES) | scores)
