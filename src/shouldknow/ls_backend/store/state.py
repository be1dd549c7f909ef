"""A project's cursors, fitted state and counters, one row for each key. A new key needs no migration."""

from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, TypeAdapter
from sqlalchemy import Connection

from shouldknow.analysis.findings.causes import Cause
from shouldknow.analysis.flags.pipeline import FittedState
from shouldknow.ls_backend.store import tables
from shouldknow.ls_backend.store.rows import Rows
from shouldknow.ls_backend.store.sql import upsert

T = TypeVar("T")


class StateKey(Generic[T]):
    """The name of a row, the type of its value, and the value until one is stored."""

    def __init__(self, name: str, kind: Any, default: T) -> None:
        self.name, self.default, self.adapter = name, default, TypeAdapter[T](kind)


class Cursor(BaseModel):
    """How far a Label Studio project has been read, by that server's clock."""

    since: datetime
    """Tasks changed after this are yet to be read."""
    newest: datetime
    noticed_at: datetime
    """When `newest` was first seen, by our clock."""
    tasks: int
    last_id: int
    settings: str = ""
    """A digest of the settings that the tasks were read under. With others, all are read again."""


class StoredFindings(BaseModel):
    """The findings of the latest search, best first, each with its items."""

    explanation_key: str = ""
    """`ProjectRecord.explanation_key` at the time. They say nothing about another model."""
    complete: int = 0
    """How many items were complete."""
    causes: list[Cause] = []
    settled: dict[str, str] = {}
    """A manager's ruling on each cause that has one. Its flags are closed."""
    version: Literal[1] = 1


CURSORS = StateKey[dict[int, Cursor]]("cursors", dict[int, Cursor], {})
"""By Label Studio project. With none, the next sync reads every task."""
PREFILL_SETTINGS = StateKey[dict[str, Any]]("prefill_settings", dict[str, Any], {})
"""An attached project's own `model_version` and `show_collab_predictions`, while we pre-fill it."""
LINKED_TYPES = StateKey[list[tuple[str, str]]]("linked_types", list[tuple[str, str]], [])
"""The pairs of entity types that are linked anywhere in an attached project. Unlinked pairs of these are negatives."""
DETACHED = StateKey("detached", bool, False)
"""The project is no longer followed. Its rows are kept for another attach."""
RETURNED = StateKey[dict[str, str]]("returned", dict[str, str], {})
"""By item, why the verdict on its last card did not count. Its next card says so."""
FITTED = StateKey("fitted", FittedState, FittedState())
FINDINGS = StateKey("findings", StoredFindings, StoredFindings())
REVISION = StateKey("revision", int, 0)
"""Grows whenever an item is assessed again."""
FITTED_REVISION = StateKey("fitted_revision", int, -1)
"""The revision that the fitted state was learnt from."""
PREDICTED_FROM = StateKey("predicted_from", str, "")
"""The report key that the error predictions were made from."""
TRAINING_ASKED_AT = StateKey[datetime | None]("training_asked_at", datetime | None, None)
TRAINING_ATTEMPTS = StateKey("training_attempts", int, 0)
TRAINING_NOTE = StateKey("training_note", str, "")
"""Why the last training made no version, if nothing was wrong."""
REPORT_WANTED = StateKey("report_wanted", bool, False)
"""A report was asked for, and waits until every item is explained."""
ENDED_SESSIONS = StateKey[list[str]]("ended_sessions", list[str], [])
"""Shared by all projects: the manager's cookies that were logged out, until they expire."""


class StateRows(Rows):
    def get(self, key: StateKey[T]) -> T:
        found = self._values(self._select(tables.state, tables.state.c.record).where(tables.state.c.key == key.name))
        return key.adapter.validate_json(found[0]) if found else key.default

    def put(self, key: StateKey[T], value: T) -> None:
        """Replace one value. Hold the project's lock if it was derived from the one before."""
        with self.engine.begin() as connection:
            self._put_in(connection, key, value)

    def drop(self, key: StateKey[Any]) -> None:
        self._delete(tables.state, tables.state.c.key == key.name)

    def _put_in(self, connection: Connection, key: StateKey[T], value: T) -> None:
        row = {"project_id": self.project_id, "key": key.name, "record": key.adapter.dump_json(value).decode()}
        upsert(connection, tables.state, [row])
