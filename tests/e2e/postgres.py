"""A PostgreSQL server of the tests' own."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

_PLACES = [Path(sys.prefix, "servers", "bin"), *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)]
PATH = os.pathsep.join([*map(str, _PLACES), str(Path(sys.prefix, "redis", "bin")), os.environ["PATH"]])


@contextmanager
def postgres(port, user, password, *, durable=False, host="127.0.0.1"):
    """Yields a function that runs one of its client programs against it."""
    assert shutil.which("initdb", path=PATH), "needs PostgreSQL: `scripts/test --slow` installs it"
    # It refuses to run as root.
    owner = "nobody" if os.geteuid() == 0 else None
    env = os.environ | {
        "PATH": PATH,
        "PGHOST": host,
        "PGPORT": str(port),
        "PGUSER": user,
        "PGPASSWORD": password,
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(password)
        if owner:
            shutil.chown(folder, owner)

        def serve(*command):
            subprocess.run(command, user=owner, env=env, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        serve(
            "initdb", "-D", "data", "-U", user, "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--no-sync"
        )
        with Path(folder, "data", "pg_hba.conf").open("a") as rules:
            rules.write("host all all samenet scram-sha-256\n")
        options = f"-h {host} -p {port} -k {folder} -c fsync={durable}"
        serve("pg_ctl", "-D", "data", "-l", "log", "-o", options, "start")
        try:
            yield lambda *command, **options: subprocess.run(
                command, env=env, check=True, capture_output=True, **options
            )
        finally:
            serve("pg_ctl", "-D", "data", "-m", "immediate", "stop")
