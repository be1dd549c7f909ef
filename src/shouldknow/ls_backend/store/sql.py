"""The few statements that every table needs, for SQLite and PostgreSQL alike."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Table
from sqlalchemy.dialects import postgresql, sqlite

PARAMETERS = 500


def upsert(connection: Connection, table: Table, rows: Sequence[dict[str, Any]]) -> None:
    """Insert rows, replacing those with the same key."""
    if not rows:
        return
    insert = _insert(connection, table)
    values = {column.name: insert.excluded[column.name] for column in table.columns if not column.primary_key}
    # PostgreSQL refuses to change one row twice in a statement.
    latest = {tuple(row[column.name] for column in table.primary_key): row for row in rows}
    statement = insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=values)
    connection.execute(statement, list(latest.values()))


def insert_new(connection: Connection, table: Table, rows: Sequence[dict[str, Any]]) -> None:
    """Insert the rows whose key is not there yet."""
    if rows:
        connection.execute(_insert(connection, table).on_conflict_do_nothing(), list(rows))


def _insert(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    return postgresql.insert(table) if connection.dialect.name == "postgresql" else sqlite.insert(table)


def chunks(values: Iterable[Any]) -> Iterator[list[Any]]:
    """Return the distinct values in lists short enough for an IN clause."""
    distinct = list(dict.fromkeys(values))
    return (distinct[start : start + PARAMETERS] for start in range(0, len(distinct), PARAMETERS))
