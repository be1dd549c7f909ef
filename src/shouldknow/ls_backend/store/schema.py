"""Bringing a store to the newest schema."""

from pathlib import Path

from sqlalchemy import Connection, inspect

from shouldknow.analysis.core.errors import ServiceError

_MIGRATIONS = Path(__file__).parent / "migrations"


def upgrade(connection: Connection) -> None:
    """Run the migrations that the store lacks. Each one's file name begins with its revision."""
    newest = max(path.name.partition("_")[0] for path in _MIGRATIONS.glob("versions/[0-9]*.py"))
    versioned = inspect(connection).has_table("alembic_version")
    if versioned and connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() == newest:
        return
    # Here, since importing Alembic takes longer than most commands' work.
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError:
        raise ServiceError("The store was written by a newer shouldknow. Upgrade to open it.") from None
