"""The figures of the manager's page, kept so that showing it reads no task."""

from datetime import date, datetime

from pydantic import BaseModel

from shouldknow.analysis.evaluation.readiness import Readiness
from shouldknow.ls_backend.store.state import StateKey


class AnnotatorRow(BaseModel):
    name: str
    imported: bool
    judgments: int
    agreement: float | None
    concerns: list[str]


class Snapshot(BaseModel):
    at: datetime | None = None
    report_key: str = ""
    """`ProjectRecord.report_key` when it was taken."""
    verdict_key: str = ""
    """Likewise. Under another, `readiness` says nothing."""
    evaluation_key: str = ""
    training_key: str = ""
    items: int = 0
    complete: int = 0
    judgments: int = 0
    not_counted: int = 0
    labelled: int = 0
    """Items outside the evaluation set that have a judgment or a gold label."""
    unexplained: int = 0
    evaluation: int = 0
    readiness: Readiness | None = None
    annotators: list[AnnotatorRow] = []
    notices: list[str] = []
    judged_by_day: dict[date, int] = {}


SNAPSHOT = StateKey("snapshot_1", Snapshot, Snapshot())
"""It can be made again at any time, so a change of its shape takes a new name and no migration."""
