"""The loop without Redis, without webhooks, without any call from Label Studio, and with two workers."""

import subprocess
import sys
from ipaddress import ip_address, ip_network

import pytest

from shouldknow.analysis.core.records import NO_RELATION, Dataset
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.ls_backend.queues import LANES
from shouldknow.ls_backend.services.processes import answers, free_port
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.trainer import train
from tests.e2e.harness import Site, beside, eventually, highlighted, pair, up_beside
from tests.tiny_models import tiny_encoder


@pytest.mark.slow
def test_jobs_run_in_process_without_redis_and_the_sweep_makes_up_for_a_lost_webhook(site, tmp_path):
    with up_beside(site, tmp_path, SHOULDKNOW_QUEUE="process", SHOULDKNOW_SWEEP_SECONDS="3"):
        assert "in process" in (tmp_path / "up.log").read_text()
        other = Site(tmp_path)
        project = other.project([pair("a", "Ada reportedly joined Acme")])
        assert project.status().queue.kind == "none" and not (tmp_path / "redis.conf").exists()
        (hook,) = other.api("GET", "webhooks", project=project.id)
        other.api("DELETE", f"webhooks/{hook['id']}/")
        other.annotate(other.task(project.id, "Ada"), "works_for", "joined")
        eventually(lambda: other.flag(project.id, "Ada") == "Model disagrees")
        assert "already running" in other.cli("up", code=2).stderr


def test_watching_needs_no_call_from_label_studio_and_serves_several_projects(site, tmp_path):
    other = Site.without_backend(site, tmp_path)
    items = [pair(str(n), f"Ada reportedly joined Acme, part {n}") for n in range(4)]
    relations = other.project(items, blind_share=0.5)
    moods = other.project(
        [instance_from_text("m", "A lovely soup")],
        model="sentiment",
        task="classification",
        labels=["Good", "Bad"],
        groups=(),
        examples=(),
    )
    assert [other.api("GET", path, project=relations.id) for path in ("ml", "webhooks")] == [[], []]

    def prefills(project):
        return [[highlighted(p["result"]) for p in task["predictions"]] for task in other.tasks(project.id)]

    wanted = [[] if relations.file.is_blind(item) else [["reportedly"]] for item in items]
    assert [] in wanted and any(wanted)
    with beside("sync", "--watch", "--every", "1", "--home", tmp_path):
        eventually(lambda: prefills(relations) == wanted and prefills(moods) == [[["lovely"]]])
        (shown,) = eventually(lambda: other.api("GET", f"projects/{moods.id}/next")["predictions"])
        assert highlighted(shown["result"]) == ["lovely"]
        other.annotate(other.task(relations.id, "part 0"), "works_for", "joined")
        eventually(lambda: other.flag(relations.id, "part 0") == "Model disagrees")
    relations.sync(full=True)
    assert prefills(relations) == wanted


@pytest.mark.slow
def test_doctor_tests_the_way_back_and_prints_the_settings_that_open_it(site, tmp_path):
    before = site.api("GET", "projects/")["count"]
    assert f"Label Studio reaches {site.backend}" in run_doctor(site.home)
    # The test's Label Studio may call 127.0.0.1 and no other address.
    port, other = free_port(), Site.without_backend(site, tmp_path)
    with beside("serve", "--host", "127.0.0.2", "--port", port, "--home", other.home):
        eventually(lambda: answers(f"http://127.0.0.2:{port}/health"))
        said = run_doctor(other.home)
    assert "USE_DEFAULT_BANNED_SUBNETS=false" in said and "sync --watch" in said
    shut = [ip_network(text) for text in said.rpartition("SUBNETS=")[2].split()[0].split(",")]
    assert [any(ip_address(a) in n for n in shut) for a in ("127.0.0.2", "127.0.0.1", "10.1.2.3")] == [
        False,
        True,
        True,
    ]
    assert site.api("GET", "projects/")["count"] == before


def run_doctor(home):
    return subprocess.run(
        [sys.executable, "-m", "shouldknow", "doctor", "--home", home], capture_output=True, text=True
    ).stdout


@pytest.mark.slow
def test_two_workers_with_a_torch_model_finish_twenty_jobs(site, tmp_path):
    items = [pair(str(n), f"Ada {n} joined Acme", label=("founded", "works_for")[n % 2]) for n in range(20)]
    encoder = tiny_encoder(tmp_path / "encoder", ["ada", "joined", "acme"])
    train(
        items, tmp_path / "model", options=TrainingOptions(negative_label=NO_RELATION, encoder=str(encoder), epochs=1)
    )
    with up_beside(site, tmp_path):
        other = Site(tmp_path)
        with beside("worker", "--home", tmp_path):
            project = other.connection.create_project(other.project().file, model=tmp_path / "model")
            eventually(lambda: project.status().queue.workers == len(LANES) + 1)
            project.import_data(Dataset(tuple(items)))
            for task in other.tasks(project.id):
                other.annotate(task, "no_relation")
            eventually(lambda: sum("Model disagrees" in t["data"]["flag"] for t in other.tasks(project.id)) == 20)
            assert project.status().failed_jobs == []
