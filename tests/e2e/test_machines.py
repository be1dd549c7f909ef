"""Workers and a backend on machines that share only PostgreSQL, Redis and Label Studio. The test is one more."""

import secrets
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from dataclasses import replace
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from filelock import Timeout
from sqlalchemy import func, select

import shouldknow
from shouldknow import sample
from shouldknow.analysis.core.records import Dataset, Judgment
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.queues import RedisQueue, queue_state
from shouldknow.ls_backend.services.processes import answers
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.store import tables
from shouldknow.ls_config.scheme import read_project_file
from tests.conftest import run_cli
from tests.e2e.harness import Site, eventually, pair
from tests.e2e.machines import SWITCH, inside, network
from tests.e2e.postgres import PATH, postgres

pytestmark = pytest.mark.slow

VERBS = {"founded": "founded", "joined": "works_for", "visited": "no_relation"}
_HOLD_A_LOCK = """
import time
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.store import Store
with Store(Settings.load()).lock("project-1"):
    print("held", flush=True)
    time.sleep(3600)
"""


def items(count, start=0):
    verbs = (list(VERBS)[n % 3] for n in range(count))
    return [
        pair(str(n), f"Ada {verb} Acme in year {n}, as the papers of that day told it.", label=VERBS[verb])
        for n, verb in enumerate(verbs, start)
    ]


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    password, own = secrets.token_hex(8), tmp_path / "disks" / "laptop"
    with network(tmp_path / "disks") as net, ExitStack() as servers:
        inside(net.switch, lambda: servers.enter_context(postgres(5432, "shouldknow", password, host=SWITCH)))
        redis = [shutil.which("redis-server", path=PATH), "--bind", SWITCH, "--save", "", "--requirepass", password]
        net.keep(inside(net.switch, lambda: subprocess.Popen(redis, cwd=tmp_path, stdout=subprocess.DEVNULL)))

        def addresses(store, redis):
            return {
                "SHOULDKNOW_STORE_URL": f"postgresql://shouldknow:{password}@{store}/postgres",
                "REDIS_URL": f"redis://:{password}@{redis}/0",
            }

        near = (net.forward((None, ("127.0.0.1", 0)), (net.switch, (SWITCH, port))) for port in (5432, 6379))
        for name, value in addresses(*(f"127.0.0.1:{port}" for port in near)).items():
            monkeypatch.setenv(name, value)
        workspace = Workspace(Settings.given(home=own / "home"))
        eventually(lambda: queue_state(workspace.settings).kind == "redis")

        def machine(name, **env):
            made = net.machine(name, addresses(f"{SWITCH}:5432", f"{SWITCH}:6379") | env)
            shutil.copy(own / "home" / "secrets.json", made.home)
            return made

        def rows(table):
            with workspace.store.engine.connect() as connection:
                return connection.scalar(select(func.count()).select_from(table))

        shouldknow.train(Dataset(tuple(items(30, 10_000))), model := own / "model", architecture="linear")
        queue = RedisQueue(workspace.settings)
        yield SimpleNamespace(
            net=net, own=own, model=model, workspace=workspace, queue=queue, machine=machine, rows=rows
        )


def kill_during(process, busy):
    """Kill a process at a moment when it is `busy`, and cannot have finished since that was asked."""

    def caught():
        if busy():
            process.send_signal(signal.SIGSTOP)
            if busy():
                return True
            process.send_signal(signal.SIGCONT)
        return False

    eventually(caught, seconds=300, pause=0.05)
    process.kill()


def on_the_workers(cluster, command, data, out, *flags):
    words = [command, data, "--model", cluster.model, "--out", out, *flags, "--queue", "--home", cluster.own / "home"]
    command = [sys.executable, "-m", "shouldknow", *map(str, words)]
    return cluster.net.keep(subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True))


def leftovers(cluster):
    keys = [key for pattern in ("*:batch:*", "rq:job:*-[0-9]") for key in cluster.queue.redis.keys(pattern)]
    return keys, *map(cluster.rows, (tables.runs, tables.model_copies, tables.chunks))


def test_files_are_explained_on_other_machines_though_one_is_killed(cluster):
    one, two = machines = [cluster.machine(name) for name in ("one", "two")]
    assert not any(machine.sees(cluster.model) for machine in machines) and one.sees(cluster.net.disk / "home")
    doomed, _ = (machine.shouldknow("worker", "--queue", "files") for machine in machines)
    eventually(lambda: cluster.queue.file_workers() == 2, seconds=300)
    instances, own, redis = tuple(items(300)), cluster.own, cluster.queue.redis
    judgments = tuple(Judgment(instance.id, "kim", instance.label, frozenset({1})) for instance in instances)
    shouldknow.write_data(Dataset(instances, judgments), data := own / "data.jsonl")

    running = on_the_workers(cluster, "explain", data, own / "there.jsonl", "--explainer", "lime")
    eventually(lambda: one.log.read_text().count("Job OK") >= 3, seconds=300, pause=0.05)
    kill_during(doomed, lambda: any(redis.lindex(key, -1) == b"one" for key in redis.keys("*:batch:*")))
    said = running.communicate()[1]
    assert running.returncode == 0 and "A worker on one has stopped" in said and "300/300" in said, said
    run_cli("explain", data, "--model", cluster.model, "--explainer", "lime", "--out", own / "here.jsonl")
    assert (own / "there.jsonl").read_text() == (own / "here.jsonl").read_text()
    version = shouldknow.load_model(cluster.model).version
    assert all([path.name for path in (machine.home / "fetched").iterdir()] == [version] for machine in machines)

    done = two.log.read_text().count("Job OK")
    assert on_the_workers(cluster, "diagnose", data, own / "there").wait() == 0
    assert two.log.read_text().count("Job OK") > done
    run_cli("diagnose", data, "--model", cluster.model, "--out", own / "here")
    assert all((own / "there" / f).read_text() == (own / "here" / f).read_text() for f in ("summary.json", "flags.csv"))
    eventually(lambda: leftovers(cluster) == ([], 0, 0, 0), seconds=20)

    running = on_the_workers(cluster, "explain", data, own / "never.jsonl", "--explainer", "lime")
    eventually(lambda: redis.keys("*:batch:*") and cluster.rows(tables.chunks), pause=0.05)
    running.send_signal(signal.SIGINT)
    assert running.wait() == 130 and not list(own.glob("*never*"))
    assert leftovers(cluster)[1:] == (0, 0, 0) and not redis.keys("*:batch:*")
    eventually(lambda: leftovers(cluster) == ([], 0, 0, 0), seconds=20)


def test_a_live_project_runs_on_other_machines_though_one_is_killed(cluster, site, monkeypatch):
    net, own = cluster.net, cluster.own
    studio = net.forward((net.switch, (SWITCH, 0)), (None, ("127.0.0.1", urlsplit(site.url).port)))
    reach = {"LABEL_STUDIO_URL": f"http://{SWITCH}:{studio}", "LABEL_STUDIO_API_KEY": site.token, "no_proxy": SWITCH}
    front, one, two = (cluster.machine(name, **reach) for name in ("front", "one", "two"))
    assert not any(machine.sees(cluster.model) for machine in (front, one, two))
    backend = f"http://127.0.0.1:{net.forward((None, ('127.0.0.1', 0)), (front.namespace, (front.address, 9090)))}"
    monkeypatch.setenv("SHOULDKNOW_BACKEND_URL", backend)
    front.shouldknow("serve", "--host", front.address, "--backend-url", backend)
    doomed = one.shouldknow("worker")
    eventually(lambda: answers(f"{backend}/health") and cluster.queue.file_workers(), seconds=300)

    laptop = Site.without_backend(site, own / "home")
    file = read_project_file(sample.PROJECT_FILE)
    file = file.changed(title=f"Machines {secrets.token_hex(3)}", blind_share=0, explainer="lime", likely_errors=0)
    project = laptop.connection.create_project(file, model=cluster.model)
    instances = [replace(instance, label=None) for instance in items(200)]
    project.import_data(Dataset(tuple(instances)))
    store, first = cluster.workspace.store.of(project.id), project.models()[0].version
    kill_during(doomed, lambda: store.leased() and cluster.rows(tables.explanations))
    assert project.status().progress.unexplained > 0

    two.shouldknow("worker")
    tasks = site.tasks(project.id)
    assert site.prediction(tasks[0])["model_version"] == first
    eventually(lambda: project.status().progress.unexplained == 0, seconds=300, pause=2)
    expected = shouldknow.explain(Dataset(tuple(instances)), cluster.model, explainer="lime")
    stored = cluster.workspace.store.explanations(instances, store.project().explanation_key)
    assert sorted(e.weights for e in stored.values()) == sorted(e.weights for e in expected.values())
    assert cluster.rows(tables.explanations) == len(instances)

    # The only worker has a long file before it, and a submit goes first.
    shouldknow.write_data(Dataset(tuple(items(20_000))), own / "long.jsonl")
    running = on_the_workers(cluster, "explain", own / "long.jsonl", own / "never.jsonl", "--explainer", "shap")
    eventually(lambda: cluster.queue.redis.keys("*:batch:*"), seconds=300)
    site.annotate(tasks[0], "no_relation")
    eventually(lambda: site.api("GET", f"tasks/{tasks[0]['id']}")["data"]["flag"])
    assert running.poll() is None
    running.send_signal(signal.SIGINT)
    assert running.wait() == 130 and cluster.workspace.copies.rows.copies().keys() == {first}

    for task in tasks[1:13]:
        verb = task["data"]["text"].split()[1]
        site.annotate(task, VERBS[verb], *[verb] * (verb != "visited"))
    project.request_training()
    eventually(lambda: len(project.models()) == 2, seconds=300, pause=1)
    trained = project.models()[1]
    assert two.sees(trained.source) and not front.sees(trained.source)
    assert project.use_model("v2") == trained.version
    assert site.prediction(tasks[100])["model_version"] == trained.version
    laptop.cli("model", "copy", "--out", own / "v2")
    assert shouldknow.load_model(own / "v2").version == trained.version
    eventually(lambda: project.status().progress.unexplained == 0, seconds=300, pause=2)
    assert front.shouldknow("report", "--out", net.disk / "report").wait() == 0, front.log.read_text()
    assert front.shouldknow("model", "rollback").wait() == 0, front.log.read_text()
    assert (store.project().model_version, project.status().failed_jobs) == (first, [])


def test_a_machine_that_vanishes_gives_up_its_lock(cluster):
    machine = cluster.machine("gone")
    machine.start(sys.executable, "-c", _HOLD_A_LOCK)
    eventually(lambda: "held" in machine.log.read_text())

    def free():
        with suppress(Timeout), cluster.workspace.store.lock("project-1", wait=False):
            return True
        return False

    machine.unplug()
    assert not free()
    eventually(free, seconds=120, pause=2)
