"""A running shouldknow for the benchmarks that need one, started and driven as the tests do."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shouldknow.ls_backend.services.processes import free_port
from tests.e2e.harness import Site, started


@contextmanager
def site() -> Iterator[Site]:
    if running := os.environ.get("SHOULDKNOW_TEST_HOME"):
        yield Site(running)
        return
    with tempfile.TemporaryDirectory() as home:
        ports = ("--port", free_port(), "--backend-port", free_port())
        with started("up", "--home", home, *ports, log=Path(home, "up.log")):
            yield Site(home)
