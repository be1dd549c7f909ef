"""Opening the store, and what it holds across projects."""

import re
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from pydantic import TypeAdapter
from sqlalchemy import Connection, create_engine, event, or_, select
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError, DatabaseError, OperationalError

from shouldknow.analysis.core.errors import ServiceError
from shouldknow.analysis.core.records import Explanation, Instance
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.store import tables
from shouldknow.ls_backend.store.locks import advisory_lock
from shouldknow.ls_backend.store.project_store import ProjectStore
from shouldknow.ls_backend.store.records import ProjectRecord
from shouldknow.ls_backend.store.sql import chunks, upsert

_BUSY_SECONDS = 60
_EXPLANATION = TypeAdapter(Explanation)


class Store:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        given = settings.store_url and settings.store_url.get_secret_value()
        url = re.sub(r"^postgres(ql)?://", "postgresql+psycopg://", given) if given else None
        self._local = url is None or url.startswith("sqlite")
        try:
            if self._local:
                url = url or f"sqlite:///{settings.folder('.') / 'store.sqlite'}"
                self.engine = create_engine(url, connect_args={"timeout": _BUSY_SECONDS})
                event.listen(self.engine, "connect", _set_up_sqlite)
            else:
                self.engine = create_engine(str(url), pool_pre_ping=True, max_overflow=-1)
            event.listen(self.engine, "handle_error", _put_into_words)
            with self.lock("store"), self.engine.begin() as connection:
                self._migrate(connection)
                if given:
                    self._check_install(connection)
        except CommandError:
            raise ServiceError("The store was written by a newer shouldknow. Upgrade to open it.") from None
        except ImportError as error:
            remedy = 'For PostgreSQL, install the `postgres` extra (in a clone: pip install ".[postgres]").'
            raise ServiceError(f"The store's driver is missing ({error.name}). {remedy}") from None
        except (ArgumentError, ValueError):
            # The library's own message would quote the password.
            remedy = "Write it as in postgresql://user:password@host/database."
            raise ServiceError(f"SHOULDKNOW_STORE_URL is not a database's address. {remedy}") from None

    def _migrate(self, connection: Connection) -> None:
        if self._local:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            # Otherwise the driver runs schema changes outside the transaction.
            connection.exec_driver_sql("BEGIN")
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
        command.upgrade(config, "head")

    def _check_install(self, connection: Connection) -> None:
        """Machines with secrets of their own would listen on other queues, and lock each other's backend out."""
        own, first = self._settings.secrets().install, connection.scalar(select(tables.installs.c.install))
        if first is None:
            connection.execute(tables.installs.insert().values(install=own))
        elif first != own:
            raise ServiceError(
                f"The store belongs to another installation than {self._settings.home}. "
                "Share that one's home folder, or copy its secrets.json into this one."
            )

    def lock(self, name: str, *, wait: bool = True) -> AbstractContextManager[object]:
        """Without `wait`, one that is held raises filelock's `Timeout`."""
        if self._local:
            return self._settings.lock(name).acquire(timeout=-1 if wait else 0, poll_interval=0.01)
        return advisory_lock(self.engine, name, wait=wait)

    def of(self, project_id: int) -> ProjectStore:
        return ProjectStore(self.engine, project_id)

    def projects(self) -> list[ProjectRecord]:
        with self.engine.connect() as connection:
            rows = connection.scalars(select(tables.projects.c.record).order_by(tables.projects.c.project_id))
            return [ProjectRecord.model_validate_json(row) for row in rows]

    def project_ids(self) -> list[int]:
        with self.engine.connect() as connection:
            return sorted(connection.scalars(select(tables.projects.c.project_id)))

    def owner_of(self, studio_project: int) -> ProjectRecord | None:
        """The project that has this number, or whose review or training project has it."""
        columns = tables.projects.c
        match = or_(*(c == studio_project for c in (columns.project_id, columns.review_id, columns.training_id)))
        with self.engine.connect() as connection:
            row = connection.scalar(select(columns.record).where(match))
        return ProjectRecord.model_validate_json(row) if row else None

    def explanations(self, instances: Iterable[Instance], method: str) -> dict[str, Explanation]:
        """By instance id. `method` stands for the model's version and the explainer with its settings."""
        instances, columns = list(instances), tables.explanations.c
        found: dict[str, Explanation] = {}
        with self.engine.connect() as connection:
            for keys in chunks(instance.content_key for instance in instances):
                query = select(columns.content_key, columns.record)
                rows = connection.execute(query.where(columns.method == method, columns.content_key.in_(keys)))
                found |= {key: _EXPLANATION.validate_json(record) for key, record in rows}
        return {i.id: replace(found[i.content_key], instance_id=i.id) for i in instances if i.content_key in found}

    def explained(self, instances: Iterable[Instance], method: str) -> set[str]:
        """The content keys of those that have an explanation."""
        columns = tables.explanations.c
        query = select(columns.content_key).where(columns.method == method)
        with self.engine.connect() as connection:
            parts = chunks(instance.content_key for instance in instances)
            return {key for part in parts for key in connection.scalars(query.where(columns.content_key.in_(part)))}

    def save_explanations(self, explained: Iterable[tuple[Instance, Explanation]], method: str) -> None:
        rows = [
            {"content_key": instance.content_key, "method": method, "record": _EXPLANATION.dump_json(e).decode()}
            for instance, e in explained
        ]
        with self.engine.begin() as connection:
            upsert(connection, tables.explanations, rows)


def _set_up_sqlite(connection: Any, record: Any) -> None:
    # With a write-ahead log this cannot corrupt the file, and what a power cut takes is found again by a sync.
    connection.execute("PRAGMA synchronous=NORMAL")


def _put_into_words(context: ExceptionContext) -> None:
    trouble = context.sqlalchemy_exception
    if not context.is_pre_ping and (isinstance(trouble, OperationalError) or type(trouble) is DatabaseError):
        cause = str(context.original_exception).strip().partition("\n")[0]
        raise ServiceError(f"The store cannot be used ({cause}). Check its disk, --home and SHOULDKNOW_STORE_URL.")
