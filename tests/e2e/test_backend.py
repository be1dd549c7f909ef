"""The backend's routes, on our own server and on label-studio-ml's."""

import json
import subprocess
import sys

import httpx
import pytest

from shouldknow.ls_backend.services.processes import answers, free_port
from shouldknow.ls_config.client import Studio
from shouldknow.ls_config.ml_backend import USER, WEBHOOK_HEADER, connect_model, connect_webhook
from tests.e2e.harness import CLEAN_ENV, eventually, highlighted, pair
from tests.e2e.relay import relay


@pytest.fixture(scope="module")
def framework_backend(site):
    port = free_port()
    code = f"from shouldknow.ml import create_app; create_app().run(port={port})"
    with (site.home / "framework.log").open("w") as log:
        env = CLEAN_ENV | {"SHOULDKNOW_HOME": str(site.home)}
        server = subprocess.Popen([sys.executable, "-c", code], env=env, stdout=log, stderr=log)
    try:
        eventually(lambda: answers(f"http://127.0.0.1:{port}/health"))
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()


@pytest.fixture(params=["ours", "label-studio-ml"])
def backend(request, site):
    return site.backend if request.param == "ours" else request.getfixturevalue("framework_backend")


def test_every_route_but_health_needs_its_secret(site, backend):
    hook = {WEBHOOK_HEADER: site.secrets["webhook"]}
    assert httpx.get(f"{backend}/health").status_code == 200
    for route in ("setup", "predict", "webhook", "train", "ready"):
        assert httpx.post(f"{backend}/{route}", json={}).status_code == 401
        assert httpx.post(f"{backend}/{route}", json={}, auth=(USER, site.secrets["webhook"])).status_code == 401
    assert httpx.post(f"{backend}/predict", json={}, headers=hook).status_code == 401


@pytest.mark.parametrize(
    "body", [b"", b"[]", b'{"action": "NEW_THING"}', b'{"action": "ANNOTATION_CREATED", "project": {"id": "x"}}']
)
def test_an_odd_webhook_is_answered_kindly(site, backend, body):
    headers = {WEBHOOK_HEADER: site.secrets["webhook"], "Content-Type": "application/json"}
    assert httpx.post(f"{backend}/webhook", content=body, headers=headers).is_success


def test_the_framework_backend_prefills_and_flags(site, framework_backend):
    project = site.project([pair("a", "Ada reportedly joined Acme")])
    studio = Studio(site.url, site.token)
    connect_model(studio, project.id, url=framework_backend, secret=site.secrets["backend"])
    connect_webhook(studio, project.id, url=framework_backend, secret=site.secrets["webhook"])
    assert [hook["url"] for hook in site.api("GET", "webhooks", project=project.id)] == [f"{framework_backend}/webhook"]

    for _ in range(2):
        site.api("GET", f"projects/{project.id}/next")
    task = site.task(project.id, "Ada")
    (prediction,) = task["predictions"]
    assert highlighted(prediction["result"]) == ["reportedly"]
    assert prediction["model_version"] == project.status().model_version
    site.annotate(task, "works_for", "joined")
    eventually(lambda: site.flag(project.id, "Ada") == "Model disagrees")


def test_the_backend_calls_no_server_that_a_request_names(site):
    project, calls = site.project([pair("a", "Ada founded Acme")]), []
    with relay(site.url) as other:
        other.spoil = lambda *request: calls.append(request)
        body = {"project": f"{project.id}.1", "hostname": other.url, "access_token": "theirs"}
        with httpx.Client(base_url=site.backend, auth=(USER, site.secrets["backend"]), timeout=60) as backend:
            assert backend.post("/setup", json=body).is_success
            answer = backend.post("/predict", json=body | {"tasks": site.tasks(project.id)}).json()
    assert (highlighted(answer["results"][0]["result"]), calls) == (["founded"], [])


def test_no_secret_reaches_our_logs(site):
    site.project([pair("a", "Ada founded Acme")])
    logs = "".join(
        log.read_text() for log in (site.home / "logs").iterdir() if log.stem.startswith(("backend", "worker"))
    )
    assert "sync_project" in logs
    assert not [
        name for name in ("backend", "webhook", "redis", "studio_token", "manager") if site.secrets[name] in logs
    ]
    lines = [json.loads(line) for line in (site.home / "logs" / "worker-bulk.log").read_text().splitlines()]
    assert {"time", "level", "service", "message"} <= lines[-1].keys()
