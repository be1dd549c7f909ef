"""Add the tables through which models reach other machines."""

from alembic import op
from sqlalchemy import Column, Integer, LargeBinary, String, Text

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table("homes", Column("home", String, primary_key=True))
    op.create_table("runs", Column("id", String, primary_key=True), Column("record", Text, nullable=False))
    op.create_table("model_copies", Column("version", String, primary_key=True), Column("record", Text, nullable=False))
    op.create_table(
        "chunks",
        Column("file_hash", String, primary_key=True),
        Column("number", Integer, primary_key=True, autoincrement=False),
        Column("content", LargeBinary, nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        # Weights do not compress, and it would try.
        op.execute("ALTER TABLE chunks ALTER COLUMN content SET STORAGE EXTERNAL")
