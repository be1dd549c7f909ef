"""Opening the store, and what it holds across projects."""

import re
from contextlib import AbstractContextManager
from typing import Any

from sqlalchemy import Connection, create_engine, event, or_, select
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError, DatabaseError, OperationalError

from shouldknow.analysis.core.errors import ServiceError
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.store import tables
from shouldknow.ls_backend.store.annotators import UserRows
from shouldknow.ls_backend.store.copies import note_home
from shouldknow.ls_backend.store.jobs import JobRows
from shouldknow.ls_backend.store.locks import advisory_lock
from shouldknow.ls_backend.store.models import ModelRows
from shouldknow.ls_backend.store.projects import ProjectRecord, ProjectRows
from shouldknow.ls_backend.store.results import ExplanationRows, ResultRows
from shouldknow.ls_backend.store.schema import upgrade
from shouldknow.ls_backend.store.state import DETACHED
from shouldknow.ls_backend.store.tasks import TaskRows
from shouldknow.ls_backend.store.uploads import UploadRows

_BUSY_SECONDS = 60
_KEEPALIVES = {"keepalives_idle": 15, "keepalives_interval": 5, "keepalives_count": 3, "tcp_user_timeout": 30_000}
"""With these, each side gives up on a silent machine after half a minute, and not after two hours."""


class ProjectStore(ProjectRows, TaskRows, ResultRows, ModelRows, JobRows, UploadRows):
    """One project's rows."""


class Store(ExplanationRows, UserRows):
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        given = settings.store_url and settings.store_url.get_secret_value()
        url = re.sub(r"^postgres(ql)?://", "postgresql+psycopg://", given) if given else None
        self.home = settings.identity() if given else None
        """None for the home folder's own store, which no other can reach."""
        self._local = url is None or url.startswith("sqlite")
        try:
            if self._local:
                url = url or f"sqlite:///{settings.folder('.') / 'store.sqlite'}"
                self.engine = create_engine(url, connect_args={"timeout": _BUSY_SECONDS})
                event.listen(self.engine, "connect", _set_up_sqlite)
            else:
                self.engine = create_engine(str(url), pool_pre_ping=True, max_overflow=-1, connect_args=_KEEPALIVES)
                event.listen(self.engine, "connect", _set_up_postgresql)
            event.listen(self.engine, "handle_error", _put_into_words)
            with self.lock("store"), self.engine.begin() as connection:
                self._migrate(connection)
                if self.home:
                    self._check_install(connection)
                    note_home(connection, self.home)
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
        upgrade(connection)

    def _check_install(self, connection: Connection) -> None:
        """Refuse another installation's store: its workers listen on other queues, and its secrets differ."""
        own, first = self._settings.secrets().install, connection.scalar(select(tables.installs.c.install))
        if first is None:
            connection.execute(tables.installs.insert().values(install=own))
        elif first != own:
            raise ServiceError(
                f"The store belongs to another installation than {self._settings.home}. "
                "Share that one's home folder, or copy its secrets.json into this one."
            )

    def lock(self, name: str, *, wait: bool = True) -> AbstractContextManager[object]:
        """Return a lock that all processes respect. Without `wait`, one that is held raises filelock's `Timeout`."""
        if self._local:
            return self._settings.lock(name).acquire(timeout=-1 if wait else 0, poll_interval=0.01)
        return advisory_lock(self.engine, name, wait=wait)

    def of(self, project_id: int) -> ProjectStore:
        return ProjectStore(self.engine, project_id)

    @property
    def shared(self) -> ProjectStore:
        """The rows that belong to no project. Label Studio numbers those from 1."""
        return self.of(0)

    def projects(self) -> list[ProjectRecord]:
        return [record for id in self.project_ids() if (record := self.of(id).project())]

    def owner_of(self, studio_project: int) -> ProjectRecord | None:
        """Return the project that has this number, or whose review or training project has it."""
        columns = tables.projects.c
        match = or_(*(c == studio_project for c in (columns.project_id, columns.review_id, columns.training_id)))
        with self.engine.connect() as connection:
            id = connection.scalar(
                select(columns.project_id).where(match).order_by(columns.project_id != studio_project)
            )
        return None if id is None or self.of(id).get(DETACHED) else self.of(id).project()

    def project_ids(self) -> list[int]:
        """Return the numbers of the projects that are followed."""
        with self.engine.connect() as connection:
            ids = sorted(connection.scalars(select(tables.projects.c.project_id)))
        return [id for id in ids if not self.of(id).get(DETACHED)]


def _set_up_sqlite(connection: Any, record: Any) -> None:
    # With a write-ahead log this cannot corrupt the file, and what a power cut takes is found again by a sync.
    connection.execute("PRAGMA synchronous=NORMAL")


def _set_up_postgresql(connection: Any, record: Any) -> None:
    # A machine that vanishes keeps its locks until the server notices.
    with connection.cursor() as cursor:
        cursor.execute("; ".join(f"SET tcp_{name.removeprefix('tcp_')} = {n}" for name, n in _KEEPALIVES.items()))
    connection.commit()


def _put_into_words(context: ExceptionContext) -> None:
    trouble = context.sqlalchemy_exception
    if not context.is_pre_ping and (isinstance(trouble, OperationalError) or type(trouble) is DatabaseError):
        cause = str(context.original_exception).strip().partition("\n")[0]
        raise ServiceError(f"The store cannot be used ({cause}). Check its disk, --home and SHOULDKNOW_STORE_URL.")
