"""Where a project stands, from the store and the queue alone, so that it answers when servers do not."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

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
from shouldknow.ls_backend.store.tasks import Role, TaskRecord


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
    """Versions that were trained, and that nobody has approved or rejected."""
    training: bool
    readiness: Readiness | None
    progress: Progress
    flags: dict[FlagKind, int]
    """Open flags: on complete tasks, and predicted on tasks that nobody has judged."""
    cards_waiting: int
    annotators: list[AnnotatorStatus]
    queue: QueueState
    failed_jobs: list[Failure]
    shouldknow: int = 1
    notices: tuple[str, ...] = ()
    """Answers that lack highlights, and those that were changed or saved over, for a manager to look into."""
    version_names: dict[str, str] = field(default_factory=dict)
    """Such as `v2`, by each version's hash."""


def project_status(workspace: Workspace, record: ProjectRecord) -> Status:
    """Return the progress, flags, annotators, queue and failures, as of the last job."""
    store, qualifications = workspace.store.of(record.id), record.qualifications
    tasks = store.judged()
    dataset = dataset_of(workspace, record, tasks)
    figures = {row.name: row for row in annotator_figures(dataset)}
    at_work = names_at_work(tasks)
    return Status(
        project=record.id,
        title=record.file.title,
        review_project=record.review_id,
        training_project=record.training_id,
        model_version=record.model_version,
        models_waiting=[model.version for model in store.models() if model.waiting],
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
        flags=store.count_flags(),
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
        notices=notices_of(record, tasks),
        version_names=store.version_names(),
    )


def names_at_work(tasks: Sequence[TaskRecord]) -> set[str]:
    """Return those who answered in Label Studio, and not only in an imported file."""
    return {s.judgment.annotator for task in tasks for s in task.submissions if not s.imported}


def notices_of(record: ProjectRecord, tasks: Sequence[TaskRecord]) -> tuple[str, ...]:
    """Return what a manager should look into, in sentences."""
    return *_unmarked(record, tasks), *(notice for task in reversed(tasks) for notice in _changes(task))


def _unmarked(record: ProjectRecord, tasks: Sequence[TaskRecord]) -> Iterator[str]:
    """Name whoever submitted answers without highlights, which the editor asks for but cannot require."""
    counts = Counter(
        judgment.annotator
        for task in (() if record.attachment else tasks)
        for judgment in (s.judgment for s in task.submissions if not s.imported and not s.late)
        if judgment.label != record.file.negative and not judgment.abstains
        if judgment.highlights <= task.instance.entity_words
    )
    for name, count in counts.most_common():
        yield f"{name} highlighted no words for {count} {'answer' if count == 1 else 'answers'} that needed them."


def _changes(task: TaskRecord) -> Iterator[str]:
    answered = {submission.judgment.annotator for submission in task.submissions}
    for submission in task.submissions:
        name, author, where = submission.judgment.annotator, submission.overwrote, f"Task {task.task_id}"
        if author:
            first = "which still counts" if author in answered else "which was lost before it could be read"
            second = "does not replace their own" if submission.late else "counts as made after seeing it"
            yield f"{where}: {name} saved over the answer of {author}, {first}. The new one {second}."
        elif submission.late:
            yield f"{where}: {name} changed their answer after a flag or a colleague's answer. The first one stands."
