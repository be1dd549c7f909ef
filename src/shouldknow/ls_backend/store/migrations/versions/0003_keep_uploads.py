"""Add a table for the files that managers upload."""

from alembic import op
from sqlalchemy import Column, Integer, LargeBinary, String, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "uploads",
        Column("project_id", Integer, primary_key=True, autoincrement=False),
        Column("key", String, primary_key=True),
        Column("record", Text, nullable=False),
        Column("content", LargeBinary, nullable=False),
    )
