"""The model versions that a project uses, has used, or has trained."""

from datetime import datetime

from pydantic import BaseModel

from shouldknow.analysis.diagnosis.comparison.records import ModelComparison
from shouldknow.ls_backend.models import ModelSpec
from shouldknow.ls_backend.store import tables
from shouldknow.ls_backend.store.rows import Rows
from shouldknow.ls_backend.store.sql import insert_new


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


class ModelRows(Rows):
    def models(self) -> list[ModelRecord]:
        """Return every version, oldest first."""
        return sorted(self._load(tables.models, ModelRecord), key=lambda model: model.added_at)

    def model(self, version: str | None) -> ModelRecord | None:
        return next((model for model in self.models() if model.version == version), None)

    def add_model(self, model: ModelRecord) -> None:
        """Store a new version. One that is already there stays as it is."""
        row = {"project_id": self.project_id, "version": model.version, "record": model.model_dump_json()}
        with self.engine.begin() as connection:
            insert_new(connection, tables.models, [row])

    def save_model(self, model: ModelRecord) -> None:
        """Replace a version's record. Hold the project's lock from reading it until here."""
        self._save(tables.models, [(model, {"version": model.version})])
