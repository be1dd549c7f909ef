"""Loading and saving one project's rows of any table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Connection, Engine, Select, Table, delete, func, select

from shouldknow.ls_backend.store.sql import upsert

Record = TypeVar("Record", bound=BaseModel)
Entries = Sequence[tuple[BaseModel, dict[str, Any]]]
"""Records, each with the values of its other columns."""


@dataclass(frozen=True)
class Rows:
    engine: Engine
    project_id: int

    def _select(self, table: Table, *columns: ColumnElement[Any]) -> Select[Any]:
        return select(*columns).select_from(table).where(table.c.project_id == self.project_id)

    def _values(self, query: Select[Any]) -> list[Any]:
        with self.engine.connect() as connection:
            return list(connection.scalars(query))

    def _count(self, table: Table, *conditions: ColumnElement[bool]) -> int:
        return self._values(self._select(table, func.count()).where(*conditions))[0]

    def _load(self, table: Table, kind: type[Record], *conditions: ColumnElement[bool]) -> list[Record]:
        query = self._select(table, table.c.record).where(*conditions)
        return [kind.model_validate_json(record) for record in self._values(query)]

    def _save(self, table: Table, entries: Entries) -> None:
        with self.engine.begin() as connection:
            self._save_in(connection, table, entries)

    def _save_in(self, connection: Connection, table: Table, entries: Entries) -> None:
        rows = [row | {"project_id": self.project_id, "record": record.model_dump_json()} for record, row in entries]
        upsert(connection, table, rows)

    def _delete(self, table: Table, *conditions: ColumnElement[bool]) -> None:
        with self.engine.begin() as connection:
            self._delete_in(connection, table, *conditions)

    def _delete_in(self, connection: Connection, table: Table, *conditions: ColumnElement[bool]) -> None:
        connection.execute(delete(table).where(table.c.project_id == self.project_id, *conditions))
