"""A running shouldknow for the benchmarks that need one, started and driven as the tests do."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

from shouldknow.ls_backend.services.processes import free_port
from tests.e2e.harness import Site, started
from tests.e2e.postgres import postgres


@contextmanager
def site(*, on_postgres: bool = False) -> Iterator[Site]:
    if running := os.environ.get("SHOULDKNOW_TEST_HOME"):
        yield Site(running)
        return
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        env = stack.enter_context(_databases()) if on_postgres else {}
        ports = ("--port", free_port(), "--backend-port", free_port())
        stack.enter_context(started("up", "--home", home, *ports, log=Path(home, "up.log"), env=env))
        yield Site(home)


@contextmanager
def _databases() -> Iterator[dict[str, str]]:
    """Yield the variables that put Label Studio and the store on a new PostgreSQL server. They are set here too."""
    port = free_port()
    env = {"DJANGO_DB": "default", "POSTGRE_HOST": "127.0.0.1", "POSTGRE_PORT": str(port)}
    env |= {"POSTGRE_NAME": "studio", "POSTGRE_USER": "studio", "POSTGRE_PASSWORD": "studio"}
    env["SHOULDKNOW_STORE_URL"] = f"postgresql://studio:studio@127.0.0.1:{port}/shouldknow"
    with postgres(port, "studio", "studio", durable=True) as client, patch.dict(os.environ, env):
        for name in ("studio", "shouldknow"):
            client("createdb", name)
        yield env
