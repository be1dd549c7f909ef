"""Copies of models for the machines that lack them, and the runs of `--queue` that need one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import Connection, Engine, delete, func, select

from shouldknow.ls_backend.models import ModelSpec
from shouldknow.ls_backend.store import tables
from shouldknow.ls_backend.store.models import REGISTERED_VERSIONS
from shouldknow.ls_backend.store.sql import insert_new, upsert
from shouldknow.ls_backend.store.state import StateRows

CHUNK_BYTES = 4 * 2**20


class ModelCopy(BaseModel):
    version: str
    entry: str
    """The one of `files` that a spec names, or "" if it names their folder."""
    files: dict[str, str]
    """The SHA-256 of each, by its path in the folder."""
    kept_until: datetime
    """Until then it stays though nothing uses it, as a project is about to."""
    damaged: bool = False
    format: Literal[1] = 1


class Run(BaseModel):
    """The model that a command has asked the workers to explain."""

    spec: ModelSpec
    version: str
    expires_at: datetime
    """The command puts this off for as long as it lives."""
    format: Literal[1] = 1


@dataclass(frozen=True)
class CopyRows:
    """Whoever adds or drops copies holds one lock, since they share the chunks of equal files."""

    engine: Engine

    def count_homes(self) -> int:
        """Return how many home folders have opened the store."""
        with self.engine.connect() as connection:
            return connection.scalar(select(func.count()).select_from(tables.homes)) or 0

    def copies(self) -> dict[str, ModelCopy]:
        with self.engine.connect() as connection:
            records = connection.scalars(select(tables.model_copies.c.record))
            return {copy.version: copy for copy in map(ModelCopy.model_validate_json, records)}

    def save_copy(self, copy: ModelCopy, files: Mapping[str, Path]) -> None:
        """Store a copy whole or not at all, with the content of these `files`, which are given by hash."""
        with self.engine.begin() as connection:
            for file_hash, file in files.items():
                connection.execute(delete(tables.chunks).where(tables.chunks.c.file_hash == file_hash))
                with file.open("rb") as stream:
                    for number, content in enumerate(iter(partial(stream.read, CHUNK_BYTES), b"")):
                        row = {"file_hash": file_hash, "number": number, "content": content}
                        connection.execute(tables.chunks.insert(), row)
            upsert(connection, tables.model_copies, [{"version": copy.version, "record": copy.model_dump_json()}])

    def content(self, file_hash: str) -> Iterator[bytes]:
        """Yield a file's chunks in order, one in memory at a time."""
        columns = tables.chunks.c
        own = columns.file_hash == file_hash
        with self.engine.connect() as connection:
            for number in connection.scalars(select(columns.number).where(own).order_by(columns.number)).all():
                yield connection.scalar(select(columns.content).where(own, columns.number == number)) or b""

    def run(self, id: str) -> Run | None:
        with self.engine.connect() as connection:
            record = connection.scalar(select(tables.runs.c.record).where(tables.runs.c.id == id))
        return None if record is None else Run.model_validate_json(record)

    def save_run(self, id: str, run: Run) -> None:
        with self.engine.begin() as connection:
            upsert(connection, tables.runs, [{"id": id, "record": run.model_dump_json()}])

    def end_run(self, id: str) -> None:
        with self.engine.begin() as connection:
            connection.execute(delete(tables.runs).where(tables.runs.c.id == id))

    def drop_unused(self) -> None:
        """Delete the runs that have expired, and the copies that no project, registered model or run needs."""
        now, copies = datetime.now(UTC), self.copies()
        used = set(StateRows(self.engine, 0).get(REGISTERED_VERSIONS).values())
        with self.engine.begin() as connection:
            used.update(connection.scalars(select(tables.models.c.version)))
            for id, record in connection.execute(select(tables.runs.c.id, tables.runs.c.record)).all():
                if (run := Run.model_validate_json(record)).expires_at > now:
                    used.add(run.version)
                else:
                    connection.execute(
                        delete(tables.runs).where(tables.runs.c.id == id, tables.runs.c.record == record)
                    )
            kept = [copy for copy in copies.values() if copy.version in used or copy.kept_until > now]
            if unused := copies.keys() - {copy.version for copy in kept}:
                connection.execute(delete(tables.model_copies).where(tables.model_copies.c.version.in_(unused)))
                needed = {file_hash for copy in kept for file_hash in copy.files.values()}
                connection.execute(delete(tables.chunks).where(tables.chunks.c.file_hash.not_in(needed)))


def note_home(connection: Connection, home: str) -> None:
    """Record that this home folder uses the store."""
    insert_new(connection, tables.homes, [{"home": home}])
