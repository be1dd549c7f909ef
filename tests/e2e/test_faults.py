"""Faults on real processes. After each, the state is that of a fresh sync, and nothing of people's has changed."""

import os
import subprocess
from contextlib import ExitStack

import httpx
import psutil
import pytest
from redis import Redis

from shouldknow import ShouldKnowError, connect
from shouldknow.analysis.core.records import Dataset
from shouldknow.ls_backend.services.processes import answers, free_port
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_config.client import PAGE_SIZE
from shouldknow.ls_config.ml_backend import USER, WEBHOOK_HEADER
from tests.e2e.faults import Subject, child, children
from tests.e2e.harness import Site, choice, eventually, pair, started
from tests.e2e.relay import relay

slow = pytest.mark.slow


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """A whole installation of its own. Sweeps are rare, so that recovery is not simply the next sweep."""
    home = tmp_path_factory.mktemp("faults")
    ports = ("--port", free_port(), "--backend-port", free_port())
    with started("up", "--home", home, *ports, log=home / "up.log", env={"SHOULDKNOW_SWEEP_SECONDS": "86400"}) as up:
        site = Site(home)
        site.up = up
        yield site


def readiness(site):
    answer = httpx.get(f"{site.backend}/ready", auth=(USER, site.secrets["backend"]), timeout=60)
    assert answer.is_success == answer.json()["ready"]
    return " ".join(answer.json()["problems"])


def unhook(site, project_id):
    for hook in site.api("GET", "webhooks", project=project_id):
        site.api("DELETE", f"webhooks/{hook['id']}/")


def test_webhooks_twice_late_out_of_order_and_without_a_body(site):
    subject = Subject(site)
    unhook(site, subject.id)
    kept, withdrawn = subject.annotate(0), subject.annotate(1)
    site.api("DELETE", f"annotations/{withdrawn['id']}")
    del subject.annotations[withdrawn["id"]]

    def event(action, annotation):
        return {"action": action, "project": {"id": subject.id}, "annotation": annotation}

    stale = kept | {"result": [choice("label", "founded")]}
    deleted = {"action": "ANNOTATIONS_DELETED", "project": {"id": subject.id}, "annotations": [{"id": withdrawn["id"]}]}
    late = [
        event("ANNOTATION_UPDATED", kept),
        event("ANNOTATION_CREATED", stale),
        event("ANNOTATION_CREATED", withdrawn),
    ]
    for body in (deleted, *late, *late, None, {"action": "ANNOTATION_CREATED"}):
        headers = {WEBHOOK_HEADER: site.secrets["webhook"]}
        assert httpx.post(f"{site.backend}/webhook", json=body, headers=headers).is_success
    subject.settles_on(0)


def test_a_failed_page_and_an_expired_token_lose_nothing_and_an_unchanged_project_costs_no_write(site, tmp_path):
    other = Site.without_backend(site, tmp_path)
    token = site.api("POST", "token/")["token"]
    with ExitStack() as stack:
        stack.callback(site.api, "POST", "token/blacklist", {"refresh": token})
        server = stack.enter_context(relay(site.url))
        subject = Subject(other, PAGE_SIZE + 1, model=None)
        subject.annotate(0, "entities_wrong"), subject.annotate(PAGE_SIZE, "entities_wrong")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SHOULDKNOW_STUDIO_PUBLIC_URL", site.url)
            through = connect(server.url, token, home=tmp_path).project(subject.id)

        def second_page(path):
            return f"+{subject.tasks[PAGE_SIZE - 1]['id']}%7D" in path.replace("%20", "+")

        server.spoil = lambda method, path, headers: second_page(path) and 502
        with pytest.raises(ShouldKnowError, match="answered 502"):
            through.sync(full=True)
        assert through.status().progress.items == PAGE_SIZE + 1

        expired = []

        def expire(method, path, headers):
            if second_page(path) and not expired:
                expired.append(headers["Authorization"])
                headers["Authorization"] = headers["Authorization"][:-4] + "lost"

        server.spoil = expire
        through.sync()
        assert expired[0].startswith("Bearer ")
        subject.settles_on(0, PAGE_SIZE)

        methods = []
        server.spoil = lambda method, path, headers: methods.append(method)
        through.sync()
        assert set(methods) == {"GET"}


@pytest.mark.slow
def test_a_task_or_a_project_is_deleted_under_a_job(site, tmp_path):
    gate = tmp_path / "gate"
    gate.touch()
    stalled = pair("stalled", f"Ada reportedly joined Acme <{gate}>")
    subject, doomed = (Subject(site, model="stalling", extra=[stalled]) for _ in range(2))
    for victim in (subject, doomed):
        site.annotate(victim.tasks[3], "works_for", "joined")
    eventually(gate.read_text)
    site.api("DELETE", f"tasks/{subject.tasks[3]['id']}")
    site.api("DELETE", f"projects/{doomed.id}/")
    gate.unlink()
    subject.annotate(0)
    subject.settles_on(0)

    assert "has no project" in eventually(lambda: doomed.project.status().failed_jobs)[0].message
    assert "still has" in site.cli("project", "forget", subject.id, code=2).stderr
    site.cli("project", "forget", doomed.id)
    with pytest.raises(ShouldKnowError, match="has no project"):
        site.connection.project(doomed.id)


@slow
def test_the_worker_is_killed_in_the_middle_of_a_job(own, tmp_path):
    gate = tmp_path / "gate"
    gate.touch()
    subject = Subject(own, model="stalling", extra=[pair("stalled", f"Ada reportedly joined Acme <{gate}>")])
    eventually(gate.read_text)
    subject.annotate(3)
    workers = {str(worker.pid): worker for worker in children(own.up, "worker", "align")}
    eventually(lambda: workers.get(gate.read_text())).kill()
    child(own.up, "worker", "bulk").kill()
    gate.unlink()
    subject.settles_on(3)


@slow
def test_an_item_that_kills_its_worker_blocks_nothing_and_shows_in_status(own):
    subject = Subject(own, model="stalling", extra=[pair("fatal", "Ada had a fatal row with Acme")])
    state = eventually(
        lambda: (s := subject.project.status()).progress.unexplained == 1 and s.failed_jobs and s, seconds=300
    )
    assert "explain item fatal" in [failure.subject for failure in state.failed_jobs]
    subject.annotate(0)
    eventually(lambda: subject.flags() == ["Model disagrees", "", ""])
    own.api("DELETE", f"tasks/{subject.tasks[3]['id']}")


@slow
@pytest.mark.parametrize("fault", ["kill", "flush"])
def test_redis_is_killed_or_emptied_with_jobs_in_it(own, fault):
    subject = Subject(own)
    eventually(lambda: readiness(own) == "")
    workers = children(own.up, "worker", "align")
    for worker in workers:
        worker.suspend()
    subject.annotate(0)
    eventually(lambda: "No worker listens on the align queue" in readiness(own))
    subject.annotate(1)
    if fault == "flush":
        Redis.from_url(Settings.load(home=own.home).redis_url.get_secret_value()).flushall()
    else:
        psutil.Process(own.up.pid).suspend()
        child(own.up, "redis-server").kill()
        eventually(lambda: "Redis cannot be reached" in readiness(own))
        assert own.prediction(subject.tasks[2]) is not None
        psutil.Process(own.up.pid).resume()
    for worker in workers:
        worker.resume()
    subject.settles_on(0, 1)
    eventually(lambda: readiness(own) == "")
    assert all(worker.is_running() for worker in workers)


@slow
def test_people_annotate_while_the_backend_is_down(own):
    subject = Subject(own)
    psutil.Process(own.up.pid).suspend()
    try:
        child(own.up, "serve").kill()
        assert own.api("GET", f"projects/{subject.id}/next")["id"] == subject.tasks[0]["id"]
        subject.annotate(0), subject.annotate(1)
    finally:
        psutil.Process(own.up.pid).resume()
    subject.settles_on(0, 1)


@slow
def test_label_studio_restarts_and_retries_back_off_meanwhile(own):
    subject = Subject(own)
    workers = children(own.up, "worker", "align")
    eventually(lambda: subject.project.status().progress.unexplained == 0)
    for worker in workers:
        worker.suspend()
    subject.annotate(0)
    psutil.Process(own.up.pid).suspend()
    try:
        child(own.up, "label_studio").kill()
        for worker in workers:
            worker.resume()
        waits = {}

        def retried():
            waits.update(
                {f.attempts: f.retry_at for f in subject.project.status().failed_jobs if "project" in f.subject}
            )
            return len(waits) > 1

        eventually(retried)
        first, second = sorted(waits.values())[:2]
        assert (second - first).total_seconds() >= 20
        assert "cannot be reached" in readiness(own)
    finally:
        psutil.Process(own.up.pid).resume()
    eventually(lambda: answers(f"{own.url}/health"), seconds=600)
    subject.settles_on(0, seconds=400)
    eventually(lambda: subject.project.status().failed_jobs == [])


@slow
def test_the_data_folder_fills_up(site, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "none", home], capture_output=True).returncode:
        pytest.skip("needs the right to mount a small file system")
    attach = ("--url", site.url, "--token", site.token, "--backend-port", free_port())
    with ExitStack() as stack:
        stack.callback(subprocess.run, ["umount", "--lazy", home])
        stack.enter_context(
            started("up", "--home", home, *attach, log=tmp_path / "up.log", env={"SHOULDKNOW_SWEEP_SECONDS": "5"})
        )
        subject = Subject(Site(home))
        subject.annotate(0)
        subject.settles_on(0)
        site.submit(site.task(subject.review, "case 0"), [choice("verdict", "dismiss")])
        subject.settles_on()

        with pytest.raises(OSError, match="No space"), (home / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(os.urandom(4096))
        subject.annotate(1)
        assert site.api("GET", f"projects/{subject.id}/next")["id"] == subject.tasks[2]["id"]
        bulky = Dataset(tuple(pair(f"b{n}", f"Ada {os.urandom(2000).hex()} Acme") for n in range(500)))
        with pytest.raises(ShouldKnowError, match="store cannot be used"):
            subject.project.import_data(bulky)
        (home / "filler").unlink()
        subject.settles_on(1)
        assert subject.project.status().progress.verdicts == 1
