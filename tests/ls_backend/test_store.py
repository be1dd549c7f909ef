import stat
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from shouldknow import ShouldKnowError
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.store import Store, tables
from shouldknow.ls_backend.store.locks import Turn, fair_lock
from shouldknow.ls_backend.store.projects import ProjectConfig
from shouldknow.ls_backend.store.tasks import Role, TaskRecord
from shouldknow.ls_config.editor.codec import Submission
from shouldknow.ls_config.scheme import ProjectFile
from tests.records import explained, judged, relation


def test_the_migrations_give_the_tables_that_the_code_uses(tmp_path):
    with Store(Settings.given(home=tmp_path)).engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_a_newer_store_is_refused(tmp_path):
    with Store(Settings.given(home=tmp_path)).engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(ShouldKnowError, match="newer shouldknow"):
        Store(Settings.given(home=tmp_path))


def test_explanations_are_kept_by_content_and_explanation_key(tmp_path):
    first, twin, other = relation(id="first"), relation(id="twin", label="x"), relation("Ada left Acme", id="other")
    Store(Settings.given(home=tmp_path)).save_explanations([(first, explained(first, "x", set=1))], "method")
    store = Store(Settings.given(home=tmp_path))
    assert store.explanations([twin, other], "method") == {"twin": explained(twin, "x", set=1)}
    assert store.explanations([first], "another method") == {}


def test_writers_of_different_fields_keep_each_others_changes(tmp_path):
    store = Store(Settings.given(home=tmp_path)).of(1)
    store.add_project(
        first := ProjectConfig(id=1, created_at=datetime.now(UTC), file=ProjectFile(title="One", labels=["x"]))
    )

    def count_up(field):
        for number in range(1, 31):
            store.update_project(**{field: number})
            store.save_override(f"{field} {number}", False)
            assert getattr(store.project(), field) == number

    with ThreadPoolExecutor() as pool:
        list(pool.map(count_up, ["review_id", "training_id"]))
    store.add_project(first)
    record = store.project()
    assert (record.review_id, record.training_id, len(record.overrides)) == (30, 30, 60)


def test_long_work_learns_that_someone_waits_and_gets_the_lock_back_only_after_them(tmp_path, monkeypatch):
    monkeypatch.setattr("shouldknow.ls_backend.store.locks._TURN_SECONDS", 0)
    store, order = Store(Settings.given(home=tmp_path)), []

    def hold(name):
        with fair_lock(store, "project"):
            order.append(name)

    with ThreadPoolExecutor() as pool:
        with fair_lock(store, "project"):
            turn = Turn(store, "project")
            assert not turn.is_over()
            pool.submit(hold, "submit")
            while not turn.is_over():
                time.sleep(0.01)
        hold("sweep")
    assert order == ["submit", "sweep"]


def test_the_journal_never_calls_a_touched_task_untouched(tmp_path):
    store = Store(Settings.given(home=tmp_path)).of(1)
    store.note([7])
    mark = store.mark()
    assert not store.touched_since(mark, [7])
    store.note([8])
    assert [store.touched_since(mark, [id]) for id in (7, 8)] == [False, True]
    store.note(range(100, 5000))
    assert store.touched_since(mark, [8])
    assert not store.touched_since(store.mark(), [4999])
    store.forget()
    assert store.touched_since(mark, [8])


def test_a_user_keeps_the_first_name_seen(tmp_path):
    store = Store(Settings.given(home=tmp_path))
    store.add_user_names({1: "kim"})
    store.add_user_names({1: "user 1", 2: "lee"})
    assert store.user_names() == {1: "kim", 2: "lee"}


def test_each_attempt_counts_once_whether_it_fails_or_its_lease_expires(tmp_path, monkeypatch):
    store = Store(Settings.given(home=tmp_path)).of(1)

    def attempts():
        return [failure.attempts for failure in store.failures().values()]

    store.lease(["item"])
    assert (store.leased(), attempts()) == ({"item"}, [])
    store.record_failure("item", ValueError("broken"))
    assert (store.leased(), attempts()) == (set(), [1])
    store.lease(["item"])
    assert (attempts(), store.failures()["item"].due) == ([1], False)

    monkeypatch.setattr("shouldknow.ls_backend.store.jobs._SHORTEST_LEASE", timedelta(0))
    monkeypatch.setattr("shouldknow.ls_backend.store.jobs._FIRST_RETRY", timedelta(0))
    for expected in (2, 3):
        store.lease(["item"])
        assert (store.leased(), attempts(), store.failures()["item"].due) == (set(), [expected], True)
    store.record_failure("item", ValueError("slow, and then broken"))
    assert attempts() == [3]
    store.lease(["item"])
    store.clear_failures(["item"])
    assert attempts() == []


def test_secrets_are_private_lasting_and_go_only_to_their_server(tmp_path, monkeypatch):
    for name in ("LABEL_STUDIO_URL", "LABEL_STUDIO_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    settings = Settings.given(home=tmp_path / "home")
    settings.save(url="http://ours.invalid", token="kept")
    assert settings.secrets() == settings.secrets() != Settings.given(home=tmp_path / "other").secrets()
    assert {stat.S_IMODE(path.stat().st_mode) for path in settings.home.glob("*.json")} == {0o600}
    assert Settings.load(home=settings.home).token.get_secret_value() == "kept"
    assert Settings.load(home=settings.home, url="http://theirs.invalid").token is None


def test_streamed_work_is_the_same_as_work_read_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr("shouldknow.ls_backend.store.sql.PARAMETERS", 2)
    store, answer = (
        Store(Settings.given(home=tmp_path)).of(1),
        Submission(judged(relation(), "a", "x"), 1, datetime.now(UTC)),
    )
    store.save_tasks(
        TaskRecord(
            key=str(n),
            role=Role.HONEYPOT if n == 5 else Role.WORK,
            instance=relation(id=str(n)),
            # The pairs of one text share a task.
            task_id=task_id,
            submissions=[answer] * (n % 2),
        )
        for n, task_id in enumerate([9, 4, 4, 4, None, 3, 7, 1, 2])
    )
    assert [task.key for task in store.each_work()] == ["7", "8", "1", "2", "3", "6", "0"]
    assert (list(store.each_work()), list(store.each_work(judged=True))) == (store.work(), store.judged())
