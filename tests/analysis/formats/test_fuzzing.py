import re
import subprocess
import sys

import pytest

from tests.conftest import ROOT


@pytest.mark.slow
@pytest.mark.parametrize(("part", "runs"), [("readers", 10_000), ("rules", 300)])
def test_fuzzing_ends_only_in_results_or_plain_errors(tmp_path, part, runs):
    pytest.importorskip("atheris")
    command = [sys.executable, "-m", "tests.analysis.formats.fuzzing", tmp_path, part, "-seed=1", f"-runs={runs}"]
    done = subprocess.run([*command, "-max_total_time=120"], cwd=ROOT, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-2000:]
    assert re.search(r"Done \d+ runs", done.stderr)
