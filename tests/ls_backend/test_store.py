import stat

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from shouldknow import ShouldKnowError
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.store import Store, tables
from tests.records import explained, relation


def test_the_migrations_give_the_tables_that_the_code_uses(tmp_path):
    with Store(Settings.given(home=tmp_path)).engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_a_newer_store_is_refused(tmp_path):
    with Store(Settings.given(home=tmp_path)).engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(ShouldKnowError, match="newer shouldknow"):
        Store(Settings.given(home=tmp_path))


def test_explanations_are_kept_by_content_and_method(tmp_path):
    first, twin, other = relation(id="first"), relation(id="twin", label="x"), relation("Ada left Acme", id="other")
    Store(Settings.given(home=tmp_path)).save_explanations([(first, explained(first, "x", set=1))], "method")
    store = Store(Settings.given(home=tmp_path))
    assert store.explanations([twin, other], "method") == {"twin": explained(twin, "x", set=1)}
    assert store.explanations([first], "another method") == {}


def test_secrets_are_private_lasting_and_go_only_to_their_server(tmp_path, monkeypatch):
    for name in ("LABEL_STUDIO_URL", "LABEL_STUDIO_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    settings = Settings.given(home=tmp_path / "home")
    settings.save(url="http://ours.invalid", token="kept")
    assert settings.secrets() == settings.secrets() != Settings.given(home=tmp_path / "other").secrets()
    assert {stat.S_IMODE(path.stat().st_mode) for path in settings.home.glob("*.json")} == {0o600}
    assert Settings.load(home=settings.home).token.get_secret_value() == "kept"
    assert Settings.load(home=settings.home, url="http://theirs.invalid").token is None
