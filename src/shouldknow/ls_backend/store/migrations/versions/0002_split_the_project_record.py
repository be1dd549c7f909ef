"""Split the project record into configuration, state and annotators, and the failures into failures and leases."""

import json
from typing import Any

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Integer, String, Table, Text, column, table, text

revision = "0002"
down_revision = "0001"

_STATE_KEYS = {
    "cursors": "cursors",
    "calibration": "fitted",
    "revision": "revision",
    "foreseen": "predicted_from",
    "training_asked_at": "training_asked_at",
    "training_attempts": "training_attempts",
    "exempt": "exempt",
}
_STOPPED = "a worker stopped, or took very long, while explaining it"


def upgrade() -> None:
    # A worker of the earlier release now fails on the missing column, and cannot go on without the exclusions.
    op.alter_column("projects", "record", new_column_name="config")
    op.alter_column("explanations", "method", new_column_name="explanation_key")
    op.alter_column("outcomes", "basis", new_column_name="assessment_key")
    op.drop_index("outcomes_by_priority", "outcomes")
    op.rename_table("outcomes", "assessments")
    op.create_index("assessments_by_priority", "assessments", ["project_id", "priority"])
    op.rename_table("forecasts", "error_predictions")
    user_id = Column("user_id", Integer, primary_key=True, autoincrement=False)
    op.create_table("users", user_id, Column("name", String, nullable=False))
    _split_projects()
    _split_failures()
    _open_predicted_flags()
    for id, key, record in _run("SELECT project_id, key, record FROM reports").all():
        report = json.loads(record)
        report["report_key"] = report.pop("state")
        _run("UPDATE reports SET record = :r WHERE project_id = :id AND key = :k", r=json.dumps(report), id=id, k=key)


def _split_projects() -> None:
    state, qualifications = _create("state", "key"), _create("qualifications", "name")
    overrides = _create("overrides", "name", "counts", Boolean)
    for id, record in _run("SELECT project_id, config FROM projects").all():
        config = json.loads(record)
        # Without this the next sync fits the state again, as this release learns more.
        del config["calibrated"]
        standings = config.pop("standings")
        _insert(state, id, "training_tasks", json.dumps(standings["training_tasks"]))
        for field, key in _STATE_KEYS.items():
            _insert(state, id, key, json.dumps(config.pop(field)))
        for name, qualification in standings["annotators"].items():
            _insert(qualifications, id, name, json.dumps(qualification))
        for name, counts in config.pop("rulings").items():
            _insert(overrides, id, name, counts)
        _run("UPDATE projects SET config = :config WHERE project_id = :id", config=json.dumps(config), id=id)


def _split_failures() -> None:
    """Move each failure with no message, which stood for a lease, and leave the attempts that came before it."""
    leases, own = _create("leases", "subject"), "WHERE project_id = :id AND subject = :subject"
    for id, subject, record in _run("SELECT project_id, subject, record FROM failures").all():
        failure = json.loads(record)
        if failure["message"]:
            continue
        _insert(leases, id, subject, json.dumps({"subject": subject, "expires_at": failure["retry_at"]}))
        earlier = json.dumps(failure | {"message": _STOPPED, "attempts": failure["attempts"] - 1})
        change = "UPDATE failures SET record = :earlier" if failure["attempts"] > 1 else "DELETE FROM failures"
        _run(f"{change} {own}", id=id, subject=subject, earlier=earlier)


def _open_predicted_flags() -> None:
    """Copy the predicted flags of unjudged items into their assessments, which now hold every open flag."""
    assessments = table("assessments", *map(column, ("project_id", "instance_id", "priority")), column("flags", JSON))
    unjudged = "JOIN tasks t USING (project_id, instance_id) WHERE t.role = 'work' AND NOT t.judged"
    for id, item, record in _run(f"SELECT project_id, instance_id, p.record FROM error_predictions p {unjudged}").all():
        flags, row = json.loads(record)["flags"], assessments.c
        own = assessments.update().where(row.project_id == id, row.instance_id == item, row.priority.is_(None))
        op.get_bind().execute(own.values(priority=flags[0]["priority"], flags=[flag["kind"] for flag in flags]))


def _create(name: str, key: str, value: str = "record", kind: type = Text) -> Table:
    project = Column("project_id", Integer, primary_key=True, autoincrement=False)
    return op.create_table(name, project, Column(key, String, primary_key=True), Column(value, kind, nullable=False))


def _insert(into: Table, *values: object) -> None:
    op.get_bind().execute(into.insert().values(values))


def _run(statement: str, **values: object) -> Any:
    return op.get_bind().execute(text(statement), values)
