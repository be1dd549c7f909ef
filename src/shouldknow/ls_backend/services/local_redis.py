"""A private Redis. It holds only work in flight, so it writes nothing to disk."""

import os
import shutil
import sys
from pathlib import Path

from shouldknow.analysis.io.files import writing
from shouldknow.ls_backend.services.processes import LOOPBACK, Child, free_port
from shouldknow.ls_backend.settings import Settings


def start_redis(settings: Settings) -> tuple[Child, str] | None:
    """Start a Redis and return it with its address, or None if neither Redis nor Valkey is installed."""
    # The set-up script puts one inside the virtual environment when the machine has none.
    path = os.pathsep.join([os.environ.get("PATH", ""), str(Path(sys.prefix) / "redis" / "bin")])
    program = shutil.which("redis-server", path=path) or shutil.which("valkey-server", path=path)
    if program is None:
        return None
    port, password = free_port(), settings.secrets().redis
    config = settings.home / "redis.conf"
    # In a file, because other users of the machine can read a command line.
    with writing(config, private=True) as stream:
        stream.write(f'bind {LOOPBACK}\nport {port}\nrequirepass {password}\nsave ""\n')
    child = Child("Redis", [program, str(config)], logs=settings.folder("logs"))
    return child, f"redis://:{password}@{LOOPBACK}:{port}/0"
