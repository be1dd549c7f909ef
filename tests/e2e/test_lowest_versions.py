"""The lowest versions that `pyproject.toml` admits work.

Torch is the exception: the installed one is borrowed, since an older one brings gigabytes of CUDA. So is Label Studio,
which runs as a server of its own and would pin much else.
"""

import os
import subprocess
import sys
import sysconfig
from importlib.metadata import version
from pathlib import Path

import pytest

from shouldknow.ls_backend.services.processes import free_port
from tests.conftest import ROOT
from tests.e2e.harness import Site, eventually, pair, started

pytestmark = pytest.mark.slow

WITH_REDIS = {"PATH": os.pathsep.join([str(Path(sys.prefix, "redis", "bin")), os.environ["PATH"]])}
ON_SEEDED_WEIGHTS = ("the_verb_that_decides", "gradients_in_eight_bits", "cure_someone_elses_model")
"""These hold one seeded random model to a threshold, and another transformers draws other weights from that seed."""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lowest")

    def uv(*arguments):
        return subprocess.check_output(
            [Path(sys.executable).with_name("uv"), "--quiet", *arguments], cwd=folder, text=True
        )

    (folder / "torch.txt").write_text(f"torch=={version('torch').partition('+')[0]}")
    options = ["--extra=postgres", "--extra=ml", "--resolution=lowest-direct", "--override=torch.txt", "--no-annotate"]
    uv("pip", "compile", ROOT / "pyproject.toml", *options, "--python", sys.executable, "--output-file=all.txt")
    lines = (folder / "all.txt").read_text().splitlines()
    wanted = [line for line in lines if not line.startswith(("torch=", "triton=", "nvidia-", "cuda-"))]
    (folder / "lowest.txt").write_text("\n".join(wanted))
    uv("venv", "--python", sys.executable)
    install = ("pip", "install", "--python", ".venv/bin/python")
    uv(*install, "--no-deps", "--requirement=lowest.txt", "--editable", ROOT)
    uv(
        *install,
        "--constraint=lowest.txt",
        *(f"{n}=={version(n)}" for n in ("pytest", "hypothesis", "psutil", "krippendorff")),
        "playwright",
        "axe-playwright-python",
    )
    (packages,) = folder.glob(".venv/lib/*/site-packages")
    for pattern in ("torch", "torchgen", "functorch", "torch-*.dist-info"):
        for borrowed in Path(sysconfig.get_path("purelib")).glob(pattern):
            (packages / borrowed.name).symlink_to(borrowed)
    return folder / ".venv/bin/python"


def test_the_tests_without_servers_pass(python):
    chosen = " and ".join(f"not {name}" for name in ON_SEEDED_WEIGHTS)
    command = [python, "-m", "pytest", "-q", "--ignore=tests/e2e", "-k", chosen, "-p", "no:cacheprovider", "--tb=short"]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | WITH_REDIS, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-20_000:] + done.stderr


def test_the_loop_runs_on_redis(python, site, tmp_path):
    reach = ("--url", site.url, "--token", site.token, "--backend-port", free_port())
    with started(
        "up", "--home", tmp_path, *reach, log=tmp_path / "up.log", env=WITH_REDIS, program=(python, "-m", "shouldknow")
    ):
        lowest = Site(tmp_path)
        project = lowest.project([pair("a", "Ada reportedly joined Acme")])
        assert lowest.prediction(lowest.task(project.id, "Ada"))
        lowest.annotate(lowest.task(project.id, "Ada"), "works_for", "joined")
        eventually(lambda: lowest.flag(project.id, "Ada") == "Model disagrees")
        assert project.status().queue.kind == "redis"
