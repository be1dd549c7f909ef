"""Where a project stands, from the store and the queue alone, so that it answers when servers do not."""

from dataclasses import dataclass

from shouldknow.analysis.core.records import FlagKind
from shouldknow.analysis.crowd.annotators import AnnotatorFigures, annotator_figures
from shouldknow.analysis.crowd.qualification import Qualification
from shouldknow.analysis.evaluation.readiness import Readiness
from shouldknow.ls_backend.project.dataset import dataset_of
from shouldknow.ls_backend.project.reports import project_readiness
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.queues import QueueState, queue_state
from shouldknow.ls_backend.store.jobs import Failure
from shouldknow.ls_backend.store.projects import ProjectRecord
from shouldknow.ls_backend.store.state import TRAINING_ASKED_AT
from shouldknow.ls_backend.store.tasks import Role


@dataclass(frozen=True)
class Progress:
    items: int
    complete: int
    judgments: int
    not_counted: int
    unexplained: int
    verdicts: int
    training_tasks: int
    honeypots: int
    evaluation: int


@dataclass(frozen=True)
class AnnotatorStatus:
    name: str
    barred: str | None
    """Why their judgments do not count."""
    standing: Qualification
    figures: AnnotatorFigures | None


@dataclass(frozen=True)
class Status:
    project: int
    title: str
    review_project: int | None
    training_project: int | None
    model_version: str | None
    models_waiting: list[str]
    """Versions that were trained, and that nobody has approved."""
    training: bool
    readiness: Readiness | None
    progress: Progress
    flags: dict[FlagKind, int]
    """Open flags: on complete tasks, and foreseen on tasks that nobody has judged."""
    cards_waiting: int
    annotators: list[AnnotatorStatus]
    queue: QueueState
    failed_jobs: list[Failure]
    shouldknow: int = 1


def project_status(workspace: Workspace, record: ProjectRecord) -> Status:
    store, qualifications = workspace.store.of(record.id), record.qualifications
    tasks = store.judged()
    dataset = dataset_of(workspace, record, tasks)
    figures = {row.name: row for row in annotator_figures(dataset)}
    at_work = {s.judgment.annotator for task in tasks for s in task.submissions if not s.imported}
    flags = store.count_flags()
    flags.update(flag.kind for predicted in store.error_predictions(record) for flag in predicted.flags)
    return Status(
        project=record.id,
        title=record.file.title,
        review_project=record.review_id,
        training_project=record.training_id,
        model_version=record.model_version,
        models_waiting=[model.version for model in store.models() if not model.used],
        training=store.get(TRAINING_ASKED_AT) is not None,
        readiness=project_readiness(workspace, record),
        progress=Progress(
            items=store.count_work(),
            complete=store.count_complete(),
            judgments=len(dataset.judgments),
            not_counted=sum(not judgment.counts for judgment in dataset.judgments),
            unexplained=len(store.unexplained(record.explanation_key)) if record.model else 0,
            verdicts=len(store.verdicts()),
            training_tasks=qualifications.training_tasks,
            honeypots=sum(task.role is not Role.TRAINING for task in store.with_known_answers()),
            evaluation=len(store.evaluation()),
        ),
        flags={kind: flags[kind] for kind in FlagKind},
        cards_waiting=len(store.cards()),
        annotators=[
            AnnotatorStatus(
                name,
                record.exclusion_reason(name, imported=name in figures and name not in at_work),
                qualifications.annotators.get(name, Qualification()),
                figures.get(name),
            )
            for name in dict.fromkeys([*figures, *qualifications.annotators, *record.overrides])
        ],
        queue=queue_state(workspace.settings),
        failed_jobs=list(store.failures().values()),
    )


def rule_on(workspace: Workspace, project_id: int, annotator: str, *, counts: bool) -> None:
    """Exclude someone, or reinstate them. The next sync draws the consequences."""
    with workspace.locked(project_id) as record:
        undoing = counts and record.overrides.get(annotator) is False
        # Undoing an exclusion leaves the honeypots to judge them again. Only a second step overrules those.
        workspace.store.of(project_id).save_override(annotator, None if undoing else counts)
