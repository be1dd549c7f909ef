"""The store's tables, as the latest migration leaves them."""

from sqlalchemy import JSON, Boolean, Column, Index, Integer, LargeBinary, MetaData, String, Table, Text

metadata = MetaData()


def _project_id() -> Column[int]:
    return Column("project_id", Integer, primary_key=True, autoincrement=False)


def _key(name: str) -> Column[str]:
    return Column(name, String, primary_key=True)


def _record() -> Column[str]:
    return Column("record", Text, nullable=False)


projects = Table(
    "projects",
    metadata,
    _project_id(),
    Column("review_id", Integer),
    Column("training_id", Integer),
    Column("config", Text, nullable=False),
)
state = Table("state", metadata, _project_id(), _key("key"), _record())
qualifications = Table("qualifications", metadata, _project_id(), _key("name"), _record())
overrides = Table("overrides", metadata, _project_id(), _key("name"), Column("counts", Boolean, nullable=False))
tasks = Table(
    "tasks",
    metadata,
    _project_id(),
    _key("key"),
    Column("role", String, nullable=False),
    Column("instance_id", String, nullable=False),
    Column("content_key", String, nullable=False),
    Column("task_id", Integer),
    Column("judged", Boolean, nullable=False),
    Column("has_answer", Boolean, nullable=False),
    Column("shows_flag", Boolean, nullable=False),
    Column("evaluation", Boolean, nullable=False),
    Column("offered", String, nullable=False),
    _record(),
    Index("tasks_by_instance", "project_id", "instance_id"),
    Index("tasks_by_task", "project_id", "task_id"),
    Index("tasks_with_flags", "project_id", "shows_flag"),
    Index("tasks_with_answers", "project_id", "has_answer"),
)
assessments = Table(
    "assessments",
    metadata,
    _project_id(),
    _key("instance_id"),
    Column("complete", Boolean, nullable=False),
    Column("priority", Integer),
    Column("flags", JSON, nullable=False),
    Column("assessment_key", String, nullable=False),
    Column("explained", Boolean, nullable=False),
    Column("written", Boolean, nullable=False),
    Index("assessments_by_priority", "project_id", "priority"),
)
cards = Table("cards", metadata, _project_id(), _key("key"), _record())
verdicts = Table("verdicts", metadata, _project_id(), _key("instance_id"), _key("source"), _record())
prefills = Table("prefills", metadata, _project_id(), _key("content_key"), _key("model_version"), _record())
failures = Table("failures", metadata, _project_id(), _key("subject"), _record())
leases = Table("leases", metadata, _project_id(), _key("subject"), _record())
error_predictions = Table(
    "error_predictions",
    metadata,
    _project_id(),
    _key("instance_id"),
    Column("rank", Integer, nullable=False),
    _record(),
)
models = Table("models", metadata, _project_id(), _key("version"), _record())
reports = Table("reports", metadata, _project_id(), _key("key"), Column("page", LargeBinary, nullable=False), _record())
uploads = Table(
    "uploads", metadata, _project_id(), _key("key"), _record(), Column("content", LargeBinary, nullable=False)
)
users = Table(
    "users",
    metadata,
    Column("user_id", Integer, primary_key=True, autoincrement=False),
    Column("name", String, nullable=False),
)
installs = Table("installs", metadata, _key("install"))
explanations = Table("explanations", metadata, _key("content_key"), _key("explanation_key"), _record())
homes = Table("homes", metadata, _key("home"))
runs = Table("runs", metadata, _key("id"), _record())
model_copies = Table("model_copies", metadata, _key("version"), _record())
chunks = Table(
    "chunks",
    metadata,
    _key("file_hash"),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("content", LargeBinary, nullable=False),
)
