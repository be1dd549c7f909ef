"""Annotators: their names, their qualifications, and managers' overrides of those."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Column, Engine, select

from shouldknow.analysis.crowd.qualification import Qualification, Qualifications
from shouldknow.ls_backend.store import tables
from shouldknow.ls_backend.store.sql import insert_new, upsert
from shouldknow.ls_backend.store.state import StateKey, StateRows

EXEMPT = StateKey[frozenset[str]]("exempt", frozenset[str], frozenset())
"""Annotators who were at work before there was any training."""
_TRAINING_TASKS = StateKey("training_tasks", int, 0)


class UserRows:
    """Label Studio's users, whom all projects share."""

    engine: Engine

    def user_names(self) -> dict[int, str]:
        """Return the first name that was seen for each Label Studio user id."""
        with self.engine.connect() as connection:
            return {row.user_id: row.name for row in connection.execute(select(tables.users))}

    def add_user_names(self, names: Mapping[int, str]) -> None:
        """Keep the names of the users that have none yet."""
        with self.engine.begin() as connection:
            insert_new(connection, tables.users, [{"user_id": id, "name": name} for id, name in names.items()])


class AnnotatorRows(StateRows):
    def qualifications(self) -> Qualifications:
        rows = self._by_name(tables.qualifications.c.record)
        annotators = {name: Qualification.model_validate_json(record) for name, record in rows.items()}
        return Qualifications(training_tasks=self.get(_TRAINING_TASKS), annotators=annotators)

    def replace_qualifications(self, qualifications: Qualifications) -> None:
        entries = [(record, {"name": name}) for name, record in qualifications.annotators.items()]
        with self.engine.begin() as connection:
            self._delete_in(connection, tables.qualifications)
            self._save_in(connection, tables.qualifications, entries)
            self._put_in(connection, _TRAINING_TASKS, qualifications.training_tasks)

    def overrides(self) -> dict[str, bool]:
        """Return whether someone's judgments count, where a manager has said."""
        return self._by_name(tables.overrides.c.counts)

    def save_override(self, name: str, counts: bool | None) -> None:
        """Say whether someone's judgments count. None leaves that to their qualification."""
        with self.engine.begin() as connection:
            if counts is None:
                self._delete_in(connection, tables.overrides, tables.overrides.c.name == name)
            else:
                upsert(connection, tables.overrides, [{"project_id": self.project_id, "name": name, "counts": counts}])

    def _by_name(self, column: Column[Any]) -> dict[str, Any]:
        with self.engine.connect() as connection:
            return dict(sorted(map(tuple, connection.execute(self._select(column.table, column.table.c.name, column)))))
