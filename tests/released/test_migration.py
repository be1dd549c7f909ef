"""The released store migrates whole, on SQLite and PostgreSQL, even when the migration is killed."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import MetaData, create_engine, text
from sqlalchemy.pool import NullPool

from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.store import Store, state, tables
from shouldknow.ls_backend.store.annotators import EXEMPT
from shouldknow.ls_backend.store.tasks import Role

_MOVED = {"outcomes": "assessments", "forecasts": "error_predictions"}
_KILL_EVER_LATER = """
import itertools, os, signal, sys
from sqlalchemy import Engine, event
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.store import Store

for fatal in itertools.count(step=7):
    if os.fork() == 0:
        count = itertools.count()
        event.listen(Engine, "after_cursor_execute", lambda *_: next(count) == fatal and os.kill(os.getpid(), 9))
        Store(Settings.given(home=sys.argv[1]))
        os._exit(0)
    if (code := os.waitstatus_to_exitcode(os.wait()[1])) != -signal.SIGKILL:
        print(fatal)
        sys.exit(code)
"""


@pytest.fixture
def database(home):
    url = os.environ.get("SHOULDKNOW_STORE_URL", f"sqlite:///{home}/store.sqlite")
    return create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool)


def rows(database):
    (found := MetaData()).reflect(database)
    with database.connect() as connection:
        return {
            name: [tuple(row) for row in connection.execute(table.select().order_by(*table.primary_key))]
            for name, table in found.tables.items()
        }


@pytest.mark.parametrize("killed", [False, True])
def test_every_row_cursor_and_exclusion_is_kept(home, database, killed):
    before = rows(database)
    if killed:
        command = [sys.executable, "-c", _KILL_EVER_LATER, home]
        assert int(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout) > 30
    store = Store(Settings.given(home=home))
    after, project, record = rows(database), store.of(1), store.of(1).project()
    with database.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
    for name in before.keys() - {"projects", "failures", "reports", "outcomes", "alembic_version"}:
        assert after[_MOVED.get(name, name)] == before[name], name
    changed = {new[1] for old, new in zip(before["outcomes"], after["assessments"], strict=True) if old != new}
    assert changed == {row[1] for row in before["forecasts"]}

    old = json.loads(before["projects"][0][-1])
    assert old["cursors"] and old["standings"]["annotators"] and False in old["rulings"].values()
    assert (record.overrides, record.qualifications.model_dump()) == (old["rulings"], old["standings"])
    assert (record.salt, record.revision, project.get(EXEMPT)) == (old["salt"], old["revision"], set(old["exempt"]))
    cursors = state.CURSORS.adapter.dump_python(project.get(state.CURSORS), mode="json", exclude_unset=True)
    assert cursors == old["cursors"]
    assert record.fitted.wrong_reasons_below == old["calibration"]["wrong_reasons_below"]
    assert project.get(state.PREDICTED_FROM) == old["foreseen"]
    assert [report.report_key for report in project.reports()] == [
        json.loads(r[-1])["state"] for r in before["reports"]
    ]

    keys = {content for content, key, _ in before["explanations"] if key == record.explanation_key}
    instances = [task.instance for task in project.tasks(Role.WORK) if task.instance.content_key in keys]
    assert len(store.explanations(instances, record.explanation_key)) == len(instances) == 30


def test_failures_and_leases_keep_their_attempts_and_times(home, database):
    later = datetime.now(UTC) + timedelta(hours=1)
    cases = {
        "failed": ("broken", 2, later),
        "leased": ("", 1, later),
        "leased again": ("", 3, later),
        "abandoned": ("", 1, later - timedelta(days=1)),
        "abandoned again": ("", 3, later - timedelta(days=1)),
    }
    with database.begin() as connection:
        for subject, (message, attempts, at) in cases.items():
            failure = {"subject": subject, "message": message, "attempts": attempts, "retry_at": at.isoformat()}
            insert = text("INSERT INTO failures VALUES (9, :subject, :record)")
            connection.execute(insert, {"subject": subject, "record": json.dumps(failure)})
    project = Store(Settings.given(home=home)).of(9)
    assert project.leased() == {"leased", "leased again"}
    failures = project.failures()
    counted = {subject: failure.attempts for subject, failure in failures.items()}
    assert counted == {"failed": 2, "leased again": 2, "abandoned": 1, "abandoned again": 3}
    assert all(failure.retry_at == cases[subject][2] for subject, failure in failures.items())
