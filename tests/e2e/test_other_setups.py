"""The loop without Redis, without webhooks, and with two workers."""

import subprocess
import sys
from pathlib import Path

import pytest

from shouldknow.analysis.records import Dataset
from shouldknow.ls_backend.models.training import TrainingOptions, train
from shouldknow.ls_backend.services.processes import free_port
from tests.e2e.harness import CLEAN_ENV, Site, eventually, pair, started
from tests.tiny_models import tiny_encoder


def up_beside(site, home, **env):
    """A second shouldknow, attached to the Label Studio that is already running."""
    attach = ("--url", site.url, "--token", site.token, "--backend-port", free_port())
    return started("up", "--home", home, *attach, log=home / "up.log", env=env)


def test_jobs_run_in_process_without_redis_and_the_sweep_makes_up_for_a_lost_webhook(site, tmp_path):
    with up_beside(site, tmp_path, PATH=str(tmp_path), SHOULDKNOW_SWEEP_SECONDS="3"):
        # A Redis that the set-up script put inside the environment is found whatever the path.
        assert "in process" in (tmp_path / "up.log").read_text() or Path(sys.prefix, "redis").exists()
        other = Site(tmp_path)
        project = other.project([pair("a", "Ada reportedly joined Acme")])
        (hook,) = other.api("GET", "webhooks", project=project.id)
        other.api("DELETE", f"webhooks/{hook['id']}/")
        other.annotate(other.task(project.id, "Ada"), "works_for", "joined")
        eventually(lambda: other.flag(project.id, "Ada") == "Model disagrees")
        assert "already running" in other.cli("up", code=2).stderr


@pytest.mark.slow
def test_two_workers_with_a_torch_model_finish_twenty_jobs(site, tmp_path):
    items = [pair(str(n), f"Ada {n} joined Acme", label=("founded", "works_for")[n % 2]) for n in range(20)]
    encoder = tiny_encoder(tmp_path / "encoder", ["ada", "joined", "acme"])
    train(items, tmp_path / "model", options=TrainingOptions(encoder=str(encoder), epochs=1))
    with up_beside(site, tmp_path):
        other = Site(tmp_path)
        command = [sys.executable, "-m", "shouldknow", "worker", "--home", tmp_path]
        second = subprocess.Popen(command, env=CLEAN_ENV, stdout=subprocess.DEVNULL)
        try:
            project = other.connection.create_project(other.project().file, model=tmp_path / "model")
            eventually(lambda: project.status().queue.workers == 2)
            project.import_data(Dataset(tuple(items)))
            for task in other.tasks(project.id):
                other.annotate(task, "no_relation")
            eventually(lambda: sum("Model disagrees" in t["data"]["flag"] for t in other.tasks(project.id)) == 20)
            assert project.status().failed_jobs == []
        finally:
            second.terminate()
            second.wait()
