"""The few statements that every table needs, for SQLite and PostgreSQL alike."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Table
from sqlalchemy.dialects import postgresql, sqlite

_PARAMETERS = 500


def upsert(connection: Connection, table: Table, rows: Sequence[dict[str, Any]]) -> None:
    if not rows:
        return
    insert = postgresql.insert(table) if connection.dialect.name == "postgresql" else sqlite.insert(table)
    values = {column.name: insert.excluded[column.name] for column in table.columns if not column.primary_key}
    # PostgreSQL refuses to change one row twice in a statement.
    latest = {tuple(row[column.name] for column in table.primary_key): row for row in rows}
    statement = insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=values)
    connection.execute(statement, list(latest.values()))


def chunks(values: Iterable[Any]) -> Iterator[list[Any]]:
    """Lists short enough for an IN clause."""
    distinct = list(dict.fromkeys(values))
    return (distinct[start : start + _PARAMETERS] for start in range(0, len(distinct), _PARAMETERS))
