"""Opening the store, and what it holds across projects."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from pydantic import TypeAdapter
from sqlalchemy import create_engine, or_, select
from sqlalchemy.exc import SQLAlchemyError

from shouldknow.analysis.errors import ServiceError
from shouldknow.analysis.records import Explanation, Instance
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.store import tables
from shouldknow.ls_backend.store.project_store import ProjectStore
from shouldknow.ls_backend.store.records import ProjectRecord
from shouldknow.ls_backend.store.sql import chunks, upsert

_BUSY_SECONDS = 60
_EXPLANATION = TypeAdapter(Explanation)


class Store:
    def __init__(self, settings: Settings) -> None:
        given = settings.store_url and settings.store_url.get_secret_value()
        url = given or f"sqlite:///{settings.folder('.') / 'store.sqlite'}"
        local = url.startswith("sqlite")
        try:
            self.engine = create_engine(url, connect_args={"timeout": _BUSY_SECONDS} if local else {})
            with settings.lock("store"), self.engine.begin() as connection:
                if local:
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL")
                    # Otherwise the driver runs schema changes outside the transaction.
                    connection.exec_driver_sql("BEGIN")
                config = Config(attributes={"connection": connection})
                config.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
                command.upgrade(config, "head")
        except CommandError:
            raise ServiceError("The store was written by a newer shouldknow. Upgrade to open it.") from None
        except (SQLAlchemyError, ImportError) as error:
            cause = str(getattr(error, "orig", error)).strip()
            raise ServiceError(
                f"The store cannot be opened ({cause}). Check --home and SHOULDKNOW_STORE_URL."
            ) from None

    def of(self, project_id: int) -> ProjectStore:
        return ProjectStore(self.engine, project_id)

    def projects(self) -> list[ProjectRecord]:
        with self.engine.connect() as connection:
            rows = connection.scalars(select(tables.projects.c.record).order_by(tables.projects.c.project_id))
            return [ProjectRecord.model_validate_json(row) for row in rows]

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

    def save_explanation(self, instance: Instance, method: str, explanation: Explanation) -> None:
        record = _EXPLANATION.dump_json(explanation).decode()
        with self.engine.begin() as connection:
            row = {"content_key": instance.content_key, "method": method, "record": record}
            upsert(connection, tables.explanations, [row])
