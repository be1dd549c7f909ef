import subprocess
import sys

import pytest

from tests.conftest import ROOT


@pytest.mark.slow
def test_fuzzing_ends_only_in_results_or_plain_errors(tmp_path):
    pytest.importorskip("atheris")
    command = [sys.executable, "-m", "tests.analysis.formats.fuzzing", tmp_path, "-seed=1", "-runs=20000"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-2000:]
    assert "Done 20000 runs" in done.stderr
