"""The first schema."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Integer, LargeBinary, String, Text

revision = "0001"
down_revision = None


def _create(name: str, keys: list[str], *columns: Column, per_project: bool = True) -> None:
    project = [Column("project_id", Integer, primary_key=True, autoincrement=False)] if per_project else []
    op.create_table(name, *project, *(Column(key, String, primary_key=True) for key in keys), *columns)


def _required(**types: type) -> list[Column]:
    return [Column(name, kind, nullable=False) for name, kind in types.items()]


def upgrade() -> None:
    _create("projects", [], Column("review_id", Integer), Column("training_id", Integer), *_required(record=Text))
    _create(
        "tasks",
        ["key"],
        *_required(role=String, instance_id=String, content_key=String),
        Column("task_id", Integer),
        *_required(
            judged=Boolean, has_answer=Boolean, shows_flag=Boolean, evaluation=Boolean, offered=String, record=Text
        ),
    )
    _create(
        "outcomes",
        ["instance_id"],
        Column("priority", Integer),
        *_required(complete=Boolean, flags=JSON, basis=String, explained=Boolean, written=Boolean),
    )
    _create("cards", ["key"], *_required(record=Text))
    _create("verdicts", ["instance_id", "source"], *_required(record=Text))
    _create("prefills", ["content_key", "model_version"], *_required(record=Text))
    _create("failures", ["subject"], *_required(record=Text))
    _create("forecasts", ["instance_id"], *_required(rank=Integer, record=Text))
    _create("models", ["version"], *_required(record=Text))
    _create("reports", ["key"], *_required(page=LargeBinary, record=Text))
    _create("installs", ["install"], per_project=False)
    _create("explanations", ["content_key", "method"], *_required(record=Text), per_project=False)
    op.create_index("tasks_by_instance", "tasks", ["project_id", "instance_id"])
    op.create_index("tasks_by_task", "tasks", ["project_id", "task_id"])
    op.create_index("tasks_with_flags", "tasks", ["project_id", "shows_flag"])
    op.create_index("tasks_with_answers", "tasks", ["project_id", "has_answer"])
    op.create_index("outcomes_by_priority", "outcomes", ["project_id", "priority"])
