"""The model versions that a project uses, has used, or has trained."""

from datetime import datetime

from pydantic import BaseModel

from shouldknow.analysis.diagnosis.comparison.records import ModelComparison
from shouldknow.analysis.evaluation.readiness import Readiness
from shouldknow.ls_backend.models import ModelSpec
from shouldknow.ls_backend.store import tables
from shouldknow.ls_backend.store.rows import Rows
from shouldknow.ls_backend.store.sql import insert_new
from shouldknow.ls_backend.store.state import StateKey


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
    rejected: bool = False
    training_key: str = ""
    """A digest of all that it learnt from, besides the version that it started from."""
    started_from: str | None = None
    begun_at: datetime | None = None

    @property
    def waiting(self) -> bool:
        return not (self.used or self.rejected)


class VersionScores(BaseModel):
    """A version on the evaluation set, when it was last measured."""

    evaluation_key: str
    items: int
    precision: float | None
    recall: float | None
    f1: float | None
    readiness: Readiness | None


class BrokenItem(BaseModel):
    text: str
    label: str
    answer: str | None


class StoredComparison(BaseModel):
    comparison: ModelComparison
    before: VersionScores
    after: VersionScores
    broken: list[BrokenItem]
    tests_key: str
    """Of the saved tests that it ran."""


SCORES = StateKey[dict[str, VersionScores]]("scores", dict[str, VersionScores], {})
REGISTERED = StateKey[dict[str, ModelSpec]]("registered_models", dict[str, ModelSpec], {})
"""Shared by all projects: the models that the manager's page may offer, by name."""
REGISTERED_VERSIONS = StateKey[dict[str, str]]("registered_versions", dict[str, str], {})
"""Their versions when they were registered, by which another machine fetches them."""


def seen_in(home: str) -> StateKey[str | None]:
    """Return the key of the project's version that was last found at its own path, from this home folder."""
    return StateKey(f"model seen in {home}", str | None, None)


def comparison_of(before: str, after: str) -> StateKey[StoredComparison | None]:
    """Return where the comparison of two versions is kept."""
    return StateKey(f"comparison {before} {after}", StoredComparison | None, None)


class ModelRows(Rows):
    def models(self) -> list[ModelRecord]:
        """Return every version, oldest first."""
        return sorted(self._load(tables.models, ModelRecord), key=lambda model: model.added_at)

    def model(self, version: str | None) -> ModelRecord | None:
        """Return a version by its hash or its name."""
        named = self.named_models()
        return next((model for model in named.values() if model.version == version), named.get(version or ""))

    def named_models(self) -> dict[str, ModelRecord]:
        """Return every version under its name, from v1 on. None is ever removed, so the names last."""
        return {f"v{number}": model for number, model in enumerate(self.models(), 1)}

    def version_names(self) -> dict[str, str]:
        """Return each version's name by its hash."""
        return {model.version: name for name, model in self.named_models().items()}

    def add_model(self, model: ModelRecord) -> None:
        """Store a new version. One that is already there stays as it is."""
        row = {"project_id": self.project_id, "version": model.version, "record": model.model_dump_json()}
        with self.engine.begin() as connection:
            insert_new(connection, tables.models, [row])

    def save_model(self, model: ModelRecord) -> None:
        """Replace a version's record. Hold the project's lock from reading it until here."""
        self._save(tables.models, [(model, {"version": model.version})])
