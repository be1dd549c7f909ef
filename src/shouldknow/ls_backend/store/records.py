"""What the store keeps as JSON. A field may be added with a default; any other change needs a migration."""

import secrets
from datetime import datetime
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, Field

from shouldknow.analysis.calibration import Calibration
from shouldknow.analysis.crowd.standing import KnownAnswer, Standings
from shouldknow.analysis.records import Instance, Verdict, digest
from shouldknow.ls_backend.explainers import DEFAULT_EXPLAINER
from shouldknow.ls_backend.models import ModelSpec
from shouldknow.ls_config.editor.codec import Answer, Submission
from shouldknow.ls_config.editor.controls import ControlNames
from shouldknow.ls_config.scheme import ProjectFile


class Attachment(BaseModel):
    """What we may do in a project that its user made."""

    controls: ControlNames = ControlNames()
    prefill: bool = False
    flags: bool = False


class ProjectRecord(BaseModel):
    id: int
    created_at: datetime
    """Tells this project from one with the same number on another server."""
    file: ProjectFile
    model: ModelSpec | None = None
    model_version: str | None = None
    explainer: str = DEFAULT_EXPLAINER
    """The project file's, or else the default that suits the model."""
    attachment: Attachment | None = None
    review_id: int | None = None
    training_id: int | None = None
    config_digest: str = ""
    """Of the labeling config as we last wrote it."""
    salt: str = Field(default_factory=secrets.token_hex, repr=False)
    exempt: frozenset[str] = frozenset()
    """Annotators who were at work before there was any training."""
    calibration: Calibration = Calibration()
    standings: Standings = Standings()

    def key(self, *parts: object) -> str:
        """A task's key: the same at every import, and meaningless without the store."""
        return digest(self.salt, *parts)[:16]


class Role(StrEnum):
    WORK = "work"
    HONEYPOT = "honeypot"
    """Sits among the work, only to check annotators. A work task with a known answer checks them too."""
    TRAINING = "training"
    HINT = "hint"


class TaskRecord(BaseModel):
    """An instance's place in Label Studio, and what we last read there."""

    key: str
    role: Role
    instance: Instance
    answer: KnownAnswer | None = None
    from_review: bool = False
    addressee: str | None = None
    task_id: int | None = None
    """None before the import, and after someone deletes the task."""
    created_at: datetime | None = None
    submissions: list[Submission] = []
    annotations: int = 0
    overlap: int = 1
    is_labeled: bool = False
    shown_flag: dict[str, Any] | None = None


class CardRecord(BaseModel):
    """A card in the review project that waits for a verdict."""

    key: str
    task_id: int
    lead_id: str
    digest: str


class VerdictRecord(BaseModel):
    verdict: Verdict
    at: datetime
    as_training: bool = False
    as_honeypot: bool = False


class Failure(BaseModel):
    subject: str
    message: str
    attempts: int


class Prefill(BaseModel):
    """Exactly what was served, which may come from a cheaper explainer than the one that we align."""

    content_key: str
    model_version: str
    answer: Answer
    score: float | None


class Outcome(BaseModel):
    instance_id: str
    complete: bool
    priority: int | None
    """Of the most urgent flag. None without one, and until the task is complete."""
    outcome: dict[str, Any]
    """As in a report's `items.jsonl`."""
