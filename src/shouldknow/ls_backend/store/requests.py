"""Slow work that was asked for on the manager's page. It is kept here, so that it outlasts Redis."""

from enum import StrEnum

from pydantic import BaseModel

from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.learning.curve.records import LearningCurve
from shouldknow.ls_backend.store.state import StateKey


class RequestKind(StrEnum):
    UPLOAD = "upload"
    EVALUATION = "evaluation"
    ROUND = "round"
    SIMILAR = "similar"
    COMPARISON = "comparison"
    CURVE = "curve"

    @property
    def job(self) -> str:
        """The job that does it. Those that run models for long wait with the training."""
        return "measure" if self in (RequestKind.COMPARISON, RequestKind.CURVE) else "send_items"


class Request(BaseModel):
    kind: RequestKind
    about: tuple[str, ...] = ()
    """An upload's key, a finding's key, or two versions."""
    size: int = 0
    evaluation: int = 0
    seen: str = ""
    """The state of the project on the page that asked. A second click or another tab repeats it."""
    attempts: int = 0
    items_before: int | None = None
    """The project's size when the work began, so that another attempt adds only the rest."""
    outcome: str | None = None
    """None until it has ended."""
    failed: bool = False

    @property
    def key(self) -> str:
        return digest(self.kind, self.about, self.size, self.evaluation, self.seen)[:16]


REQUESTS = StateKey[list[Request]]("requests", list[Request], [])
"""Those that wait and the last few that have ended, oldest first."""
CURVE = StateKey[LearningCurve | None]("curve", LearningCurve | None, None)
