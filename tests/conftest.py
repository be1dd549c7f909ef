import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")
# A shell starts a background job with Ctrl-C ignored, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets. They are not ours to ship, so tests skip without it, unless it was named."""
    folder = Path(os.environ.get("SHOULDKNOW_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not (folder / "conll04").is_dir():
        assert "SHOULDKNOW_TEST_DATA" not in os.environ, f"the public data sets are not in {folder}"
        pytest.skip("needs the public data sets: name their folder in SHOULDKNOW_TEST_DATA")
    return folder


def run_cli(*args, env=None, code=0):
    """Run the command as a user does, and check its exit code."""
    command = [sys.executable, "-m", "shouldknow", *map(str, args)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}))
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done
