"""What the store keeps as JSON. A field may be added with a default; any other change needs a migration."""

import secrets
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, Field

from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.records import Flag, FlagKind, Instance, Verdict
from shouldknow.analysis.crowd.qualification import KnownAnswer, Qualifications
from shouldknow.analysis.diagnosis.comparison.records import ModelComparison
from shouldknow.analysis.flags.pipeline import FittedState
from shouldknow.analysis.io.formats.label_studio.controls import ControlNames
from shouldknow.ls_backend.explainers import DEFAULT_EXPLAINER, get_explainer
from shouldknow.ls_backend.models import ModelSpec
from shouldknow.ls_config.editor.codec import Answer, Submission
from shouldknow.ls_config.scheme import ProjectFile

_FIRST_RETRY = timedelta(seconds=5)
_LONGEST_RETRY = timedelta(hours=1)


class Attachment(BaseModel):
    """What we may do in a project that its user made."""

    controls: ControlNames = ControlNames()
    prefill: bool = False
    flags: bool = False


class Cursor(BaseModel):
    """How far a Label Studio project has been read, by that server's clock."""

    since: datetime
    """Tasks changed after this are yet to be read."""
    newest: datetime
    noticed_at: datetime
    """When `newest` was first seen, by our clock."""
    tasks: int
    last_id: int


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
    calibration: FittedState = FittedState()
    standings: Qualifications = Qualifications()
    rulings: dict[str, bool] = {}
    """Whether someone's judgments count, where a manager has said."""
    reserved_share: float | None = None
    """Of the documents, for the evaluation set. Fixed when that is first drawn."""
    exhaustive: bool = True
    """False once judgments were imported from a data set whose people did not mark all the evidence."""
    connected: bool = False
    """Label Studio can call the backend. Otherwise each sync sends it the pre-fills."""
    manager_page: str | None = None
    """Its address, kept here so that every process writes the same links."""
    cursors: dict[int, Cursor] = {}
    revision: int = 0
    """Grows whenever an item's outcome is drawn again."""
    calibrated: int = -1
    """The revision that `calibration` was learnt from."""
    foreseen: str = ""
    """The `state` that the forecasts were made from."""
    training_asked_at: datetime | None = None
    training_attempts: int = 0

    @property
    def method(self) -> str:
        """With an instance's content, all that decides its explanation."""
        return digest(self.model_version, get_explainer(self.explainer).key)[:24]

    @property
    def served_version(self) -> str | None:
        """The version on pre-fills. Label Studio keeps those, so renamed labels need another."""
        renamed = dict(self.file.renaming.names)
        return f"{self.model_version}-{digest(renamed)[:4]}" if self.model_version and renamed else self.model_version

    @property
    def basis(self) -> str:
        """With an item's own judgments, verdicts and explanation, all that decides its outcome."""
        # The empty name stands for everyone who has answered no known task.
        names = sorted({"", *self.standings.annotators, *self.rulings})
        counting = {(n, i): self.barred(n, imported=i) is None for n in names for i in (False, True)}
        exceptions = [case for case, counts in counting.items() if counts != counting["", case[1]] or not case[0]]
        learnt = self.calibration.model_dump(mode="json", include={"skills", "wrong_reasons_below", "evidence"})
        return digest(self.file.model_dump(mode="json"), self.method, learnt, exceptions, counting["", False])[:16]

    @property
    def state(self) -> str:
        """Changes with anything that a diagnosis of the whole project would show."""
        return f"{self.method}-{self.basis}-{self.revision}"

    def barred(self, annotator: str, *, imported: bool = False) -> str | None:
        """Why someone's judgments do not count, or None if they do."""
        if annotator in self.rulings:
            return None if self.rulings[annotator] else "excluded by a manager"
        return self.standings.barred(annotator, self.file.quality, imported=imported)

    def key(self, *parts: object) -> str:
        """A task's key: the same at every import, and meaningless without the store."""
        return digest(self.salt, *parts)[:16]


class Role(StrEnum):
    WORK = "work"
    HONEYPOT = "honeypot"
    """Sits among the work, only to check annotators. A work task with a known answer checks them too."""
    TRAINING = "training"
    HINT = "hint"
    RETIRED = "retired"
    """Judged before a label that fits it was added. Its item has gone out again in a new task."""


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
    warned: bool = False
    """It was marked as a likely error before anyone judged it, which may have swayed them."""
    offered: str = ""
    reopened_at: datetime | None = None
    """When it took the place of a retired task."""


class CardRecord(BaseModel):
    """A card in the review project that waits for a verdict."""

    key: str
    task_id: int
    lead_id: str
    digest: str
    text: str = ""
    reason: str = ""


class VerdictRecord(BaseModel):
    verdict: Verdict
    at: datetime
    as_training: bool = False
    as_honeypot: bool = False


class Failure(BaseModel):
    subject: str
    message: str
    """Empty while someone is at work on it. If they never finish, the attempt has still been counted."""
    attempts: int
    retry_at: datetime

    @classmethod
    def after(cls, earlier: "Failure | None", subject: str, message: str) -> "Failure":
        attempts = 1 if earlier is None else earlier.attempts + bool(earlier.message)
        wait = min(_FIRST_RETRY * 4 ** min(attempts - 1, 10), _LONGEST_RETRY)
        return cls(subject=subject, message=message, attempts=attempts, retry_at=datetime.now(UTC) + wait)

    @property
    def due(self) -> bool:
        return self.retry_at <= datetime.now(UTC)


class Prefill(BaseModel):
    """Exactly what was served, which may come from a cheaper explainer than the one that we align."""

    content_key: str
    model_version: str
    answer: Answer
    score: float | None


class StoredAssessment(BaseModel):
    instance_id: str
    complete: bool
    priority: int | None
    """Of the most urgent flag. None without one, and until the task is complete."""
    flags: list[FlagKind]
    basis: str
    """`ProjectRecord.basis` when it was drawn."""
    explained: bool
    written: bool
    """Its task in Label Studio was opened or closed to match."""


class ErrorPrediction(BaseModel):
    """Why the model is probably wrong about an item that nobody has judged."""

    instance_id: str
    risk: float | None
    flags: list[Flag]


class ModelRecord(BaseModel):
    """A version that the project uses, has used, or has trained."""

    version: str
    spec: ModelSpec
    added_at: datetime
    trained: str = ""
    """What it learnt from, in a sentence. Empty for a model that the user brought."""
    learnt_until: datetime | None = None
    """When the last judgment that it was trained on was made."""
    follows: str | None = None
    """The version that was in use before it, and that a rollback returns to."""
    used: bool = False
    comparison: ModelComparison | None = None
    """With the version in use when it was trained, on the evaluation set."""


class ReportRecord(BaseModel):
    at: datetime
    state: str
    """`ProjectRecord.state` when it was made."""
    model_version: str | None
    figures: dict[str, float | str | None]
    findings: dict[str, str]
    """Each claim, by what identifies its finding."""

    @property
    def key(self) -> str:
        return f"{self.at:%Y-%m-%d-%H%M%S}"
