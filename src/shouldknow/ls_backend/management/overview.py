"""Where a project stands, from stored figures, so that it takes the same time at any size."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from shouldknow.analysis.core.records import FlagKind
from shouldknow.analysis.crowd.qualification import Qualification
from shouldknow.analysis.evaluation.readiness import Readiness
from shouldknow.ls_backend.project.retraining import already_trained
from shouldknow.ls_backend.project.snapshot import take_snapshot
from shouldknow.ls_backend.project.versions import state_of
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.queues import Job, QueueState, queue_state
from shouldknow.ls_backend.store.findings import FINDING_LIST, FindingEntry, Outcome, Ruling
from shouldknow.ls_backend.store.jobs import Failure
from shouldknow.ls_backend.store.models import SCORES, ModelRecord, VersionScores
from shouldknow.ls_backend.store.projects import ProjectRecord
from shouldknow.ls_backend.store.requests import REQUESTS, Request
from shouldknow.ls_backend.store.snapshot import SNAPSHOT, AnnotatorRow, Snapshot
from shouldknow.ls_backend.store.state import FINDINGS, REPORT_WANTED, TRAINING_ASKED_AT, TRAINING_NOTE

_AT_ONCE = 500
"""Up to so many items, a page takes a new snapshot itself. A worker takes those of larger projects."""
_ITEMS_A_SECOND = 500
"""A snapshot reads the whole project, so a large one gets them less often."""


@dataclass(frozen=True)
class VersionRow:
    name: str
    state: str
    model: ModelRecord
    scores: VersionScores | None


@dataclass(frozen=True)
class Person:
    row: AnnotatorRow
    standing: Qualification
    barred: str | None
    """Why their judgments do not count."""
    overruled: bool
    """A manager has said that they count, whatever their checks say."""


@dataclass(frozen=True)
class Overview:
    record: ProjectRecord
    snapshot: Snapshot
    behind: bool
    """Things have changed since the snapshot."""
    versions: dict[str, VersionRow]
    """By hash, oldest first."""
    flags: dict[FlagKind, int]
    cards_waiting: int
    findings: list[FindingEntry]
    searched: bool
    """The version in use has been searched for findings."""
    requests: list[Request]
    training: bool
    training_note: str
    reporting: bool
    something_to_learn: bool
    uploaded: int
    queue: QueueState
    failures: list[Failure]

    @property
    def measured(self) -> bool:
        """Whether the snapshot is of today's model and settings."""
        return self.snapshot.verdict_key == self.record.verdict_key

    @property
    def readiness(self) -> Readiness | None:
        return self.snapshot.readiness if self.measured else None

    @property
    def explaining(self) -> bool:
        return bool(self.record.model) and (not self.measured or self.snapshot.unexplained > 0)

    @property
    def pending(self) -> list[Request]:
        return [request for request in self.requests if request.outcome is None]

    @property
    def busy(self) -> bool:
        return self.behind or self.explaining or self.training or self.reporting or bool(self.pending)

    @property
    def in_use(self) -> VersionRow | None:
        return self.versions.get(self.record.model_version or "")

    @property
    def waiting(self) -> VersionRow | None:
        """The newest version that waits for approval."""
        return next((row for row in reversed(self.versions.values()) if row.state == "waiting"), None)

    @property
    def faults(self) -> list[FindingEntry]:
        """The findings that cost the version in use errors, and that nobody has dismissed, worst first."""
        version, gone = self.record.model_version, (Outcome.FIXED, Outcome.UNKNOWN)
        return [
            entry
            for entry in self.findings
            if not entry.note and entry.ruling is not Ruling.DISMISSED and entry.outcome(version) not in gone
        ]

    @property
    def people(self) -> list[Person]:
        record, rows = self.record, {row.name: row for row in self.snapshot.annotators}
        for name in (*record.qualifications.annotators, *record.overrides):
            rows.setdefault(name, AnnotatorRow(name=name, imported=False, judgments=0, agreement=None, concerns=[]))
        return [
            Person(
                row,
                record.qualifications.annotators.get(name, Qualification()),
                record.exclusion_reason(name, imported=row.imported),
                record.overrides.get(name, False),
            )
            for name, row in rows.items()
        ]


def overview_of(workspace: Workspace, project_id: int, submit: Callable[[Job], None]) -> Overview:
    """Return the overview, and see to it that a snapshot which is behind gets replaced."""
    record, store = workspace.find(project_id), workspace.store.of(project_id)
    snapshot = store.get(SNAPSHOT)
    behind = (snapshot.report_key, snapshot.verdict_key) != (record.report_key, record.verdict_key)
    if behind or snapshot.unexplained:
        rested = not snapshot.at or datetime.now(UTC) - snapshot.at > timedelta(
            seconds=snapshot.items / _ITEMS_A_SECOND
        )
        if snapshot.items <= _AT_ONCE and store.count_work() <= _AT_ONCE:
            snapshot, behind = take_snapshot(workspace, project_id), False
        elif rested or snapshot.verdict_key != record.verdict_key:
            submit(Job("take_snapshot", (project_id,)))
    scores = store.get(SCORES)
    return Overview(
        record=record,
        snapshot=snapshot,
        behind=behind,
        versions={
            model.version: VersionRow(name, state_of(model, record), model, scores.get(model.version))
            for name, model in store.named_models().items()
        },
        flags={kind: count for kind, count in store.count_flags().items() if count},
        cards_waiting=len(store.cards()),
        findings=store.get(FINDING_LIST),
        searched=store.get(FINDINGS).explanation_key == record.explanation_key,
        requests=store.get(REQUESTS),
        training=store.get(TRAINING_ASKED_AT) is not None,
        training_note=store.get(TRAINING_NOTE),
        reporting=store.get(REPORT_WANTED),
        something_to_learn=snapshot.labelled > 0 and not already_trained(store, record, snapshot.training_key),
        uploaded=sum(upload.items for upload in store.uploads()),
        queue=queue_state(workspace.settings),
        failures=list(store.failures().values()),
    )
