"""A project's configuration, which is changed field by field under the project's lock."""

import secrets
from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import update

from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.crowd.qualification import Qualifications
from shouldknow.analysis.flags.pipeline import VERSION, FittedState
from shouldknow.analysis.io.formats.label_studio.controls import ControlNames
from shouldknow.ls_backend.explainers import DEFAULT_EXPLAINER, get_explainer
from shouldknow.ls_backend.models import ModelSpec
from shouldknow.ls_backend.store import tables
from shouldknow.ls_backend.store.annotators import AnnotatorRows
from shouldknow.ls_backend.store.sql import insert_new
from shouldknow.ls_backend.store.state import FITTED, REVISION
from shouldknow.ls_config.scheme import ProjectFile

NO_PRECISION = (
    "Precision cannot be measured, since the model sees only pairs that someone linked. Attach with --negatives."
)


class Attachment(BaseModel):
    """How we read a project that its user made, and what we may write to it."""

    controls: ControlNames = ControlNames()
    prefill: bool = False
    flags: bool = False
    gold: str = ""
    """The field of a task's data that holds its gold label."""
    negatives: bool = False
    """Unlinked pairs of entities are items too."""
    predictions: str = ""
    """The version of the project's stored predictions that stands in while there is no model."""

    def after(self, earlier: "Attachment") -> "Attachment":
        """Return this, with the earlier way of reading wherever none is given. What it may write is not kept."""
        controls = earlier.controls.model_dump() | self.controls.model_dump(exclude_none=True)
        kept = earlier.model_dump(exclude={"prefill", "flags"})
        return Attachment.model_validate(kept | self.model_dump(exclude_unset=True) | {"controls": controls})


class ProjectConfig(BaseModel):
    model_config = ConfigDict(frozen=True)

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
    reserved_share: float | None = None
    """Of the documents, for the evaluation set. Fixed when that is first drawn."""
    exhaustive: bool = True
    """False once judgments were imported from a data set whose people did not mark all the evidence."""
    connected: bool = False
    """Label Studio can call the backend. Otherwise each sync sends it the pre-fills."""
    manager_page: str | None = None
    """Its address, kept here so that every process writes the same links."""
    file_before_page: ProjectFile | None = None
    """The project file as it was last given, once the manager's page has changed a setting in `file`."""

    @property
    def stored_predictions(self) -> str:
        """Return the version of Label Studio's predictions that serves as the model, or "" if none does."""
        return self.attachment.predictions if self.attachment and self.model is None else ""

    @property
    def lacks_negatives(self) -> bool:
        """Return whether the items are only the pairs that someone linked, on which precision cannot be measured."""
        drawn = self.attachment is not None and self.file.task == "relation"
        return drawn and not (self.stored_predictions or (self.attachment and self.attachment.negatives))


class ProjectRecord(ProjectConfig):
    """A reading of a project's configuration, with what else decides its assessments. It is never saved whole."""

    fitted: FittedState = FittedState()
    qualifications: Qualifications = Qualifications()
    overrides: dict[str, bool] = {}
    revision: int = 0

    @property
    def explanation_key(self) -> str:
        """Return a digest of all that decides an explanation, besides the instance's content."""
        return digest(self.model_version, get_explainer(self.explainer).key)[:24]

    @property
    def prefills(self) -> bool:
        """Return whether we may pre-fill the project's tasks."""
        return self.attachment is None or self.attachment.prefill

    @property
    def served_version(self) -> str | None:
        """Return the version on pre-fills. Label Studio keeps those, so renamed labels need another."""
        renamed = dict(self.file.renaming.names)
        return f"{self.model_version}-{digest(renamed)[:4]}" if self.model_version and renamed else self.model_version

    @property
    def assessment_key(self) -> str:
        """Return a digest of all that decides an assessment, besides the item's judgments, verdicts and explanation."""
        # The empty name stands for everyone who has answered no known task.
        names = sorted({"", *self.qualifications.annotators, *self.overrides})
        counting = {(n, i): self.exclusion_reason(n, imported=i) is None for n in names for i in (False, True)}
        exceptions = [case for case, counts in counting.items() if counts != counting["", case[1]] or not case[0]]
        learnt = self.fitted.model_dump(mode="json", include={"skills", "wrong_reasons_below", "exhaustive"})
        file = self.file.model_dump(mode="json")
        return digest(VERSION, file, self.explanation_key, learnt, exceptions, counting["", False])[:16]

    @property
    def report_key(self) -> str:
        """Return a key that changes with anything that a diagnosis of the whole project would show."""
        return f"{self.explanation_key}-{self.assessment_key}-{self.revision}"

    @property
    def verdict_key(self) -> str:
        """Return a digest of the model, the targets and whose judgments count."""
        return digest(self.model_version, self.file.model_dump(mode="json"), self.overrides)[:16]

    def using(self, model: ModelSpec, version: str) -> "ProjectRecord":
        """Return this reading as it would be with another version in use."""
        return self.model_copy(update={"model": model, "model_version": version})

    def exclusion_reason(self, annotator: str, *, imported: bool = False) -> str | None:
        """Return why someone's judgments do not count, or None if they do."""
        if annotator in self.overrides:
            return None if self.overrides[annotator] else "excluded by a manager"
        return self.qualifications.exclusion_reason(annotator, self.file.quality, imported=imported)

    def key(self, *parts: object) -> str:
        """Return a task's key: the same at every import, and meaningless without the store."""
        return digest(self.salt, *parts)[:16]


class ProjectRows(AnnotatorRows):
    def project(self) -> ProjectRecord | None:
        """Return the project as it is now, or None if the store does not have it."""
        for config in self._values(self._select(tables.projects, tables.projects.c.config)):
            return ProjectRecord(
                **vars(ProjectConfig.model_validate_json(config)),
                fitted=self.get(FITTED),
                qualifications=self.qualifications(),
                overrides=self.overrides(),
                revision=self.get(REVISION),
            )
        return None

    def add_project(self, config: ProjectConfig) -> None:
        """Store a new project. One that is already there stays as it is."""
        with self.engine.begin() as connection:
            insert_new(connection, tables.projects, [_columns(config)])

    def update_project(self, **changes: Any) -> None:
        """Change these fields of the configuration, and leave the others as they are now."""
        assert changes.keys() <= ProjectConfig.model_fields.keys(), changes.keys()
        table = tables.projects
        row = update(table).where(table.c.project_id == self.project_id)
        with self.engine.begin() as connection:
            # An empty write locks the row before it is read, in SQLite too.
            connection.execute(row.values(config=table.c.config))
            config = ProjectConfig.model_validate_json(connection.scalars(self._select(table, table.c.config)).one())
            connection.execute(row.values(_columns(config.model_copy(update=changes))))

    def forget(self) -> None:
        """Delete all of the project's rows."""
        with self.engine.begin() as connection:
            for table in tables.metadata.tables.values():
                if "project_id" in table.c:
                    self._delete_in(connection, table)


def _columns(config: ProjectConfig) -> dict[str, Any]:
    ids = {"project_id": config.id, "review_id": config.review_id, "training_id": config.training_id}
    return ids | {"config": config.model_dump_json()}
