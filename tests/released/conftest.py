import pytest

from shouldknow.ls_backend.services.processes import free_port
from tests.e2e.postgres import postgres
from tests.released.stored import postgres_home, sqlite_home


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def home(request, tmp_path, monkeypatch):
    if request.param == "sqlite":
        yield sqlite_home(tmp_path)
        return
    with postgres(port := free_port(), "shouldknow", "password") as client:
        monkeypatch.setenv("SHOULDKNOW_STORE_URL", f"postgresql://shouldknow:password@127.0.0.1:{port}/postgres")
        yield postgres_home(tmp_path, client)
