"""What guards the manager's pages, on a stored project and with no Label Studio."""

import re

import pytest
from fastapi.testclient import TestClient

from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.services.processes import free_port
from shouldknow.ls_backend.serving import limits
from shouldknow.ls_backend.serving.app import create_app
from shouldknow.ls_backend.serving.manage import actions, projects, reports, uploads, views, what_if
from shouldknow.ls_backend.serving.manage.pages import COOKIE
from shouldknow.ls_backend.serving.service import Service
from shouldknow.ls_backend.settings import Settings
from tests.released.stored import sqlite_home

ROUTES = [
    (method, route.path.format(project=1, key=2026))
    for module in (actions, projects, reports, uploads, views, what_if)
    for route in module.router.routes
    for method in route.methods
    if route.path != "/manage"
]


@pytest.fixture
def workspace(tmp_path):
    return Workspace(Settings.given(home=sqlite_home(tmp_path), url=f"http://127.0.0.1:{free_port()}", token="none"))


@pytest.fixture
def stranger(workspace):
    return TestClient(create_app(Service(workspace)), headers={"Accept": "text/html"}, follow_redirects=False)


@pytest.fixture
def client(stranger, workspace):
    stranger.post("/manage/login", data={"password": workspace.settings.secrets().manager})
    stranger.token = field(stranger.get("/manage/projects"), "token")
    return stranger


def field(page, name):
    return re.search(f'name="{name}" value="(.*?)"', page.text)[1]


def press(client, action, **fields):
    return client.post("/manage/1", data={"token": client.token, "action": action, **fields})


def upload(client, name, content):
    return client.post("/manage/uploads", data={"token": client.token}, files={"file": (name, content)})


def test_every_route_needs_the_login(stranger):
    assert len(ROUTES) > 20
    for method, path in ROUTES:
        assert "login?next=" in stranger.request(method, path).headers["location"], path


def test_every_form_needs_its_token(client, workspace):
    key = upload(client, "a.csv", "text,label\nA day,Good\n").headers["location"].rpartition("/")[2]
    before = workspace.find(1)
    for path in (path.replace("2026", key) for method, path in ROUTES if method == "POST"):
        answer = client.post(path, data={"action": "rollback", "token": "0" * 64})
        assert answer.status_code == 400 and "out of date" in answer.text, path
    assert workspace.find(1) == before


def test_a_cookie_is_refused_after_logging_out(client):
    cookie = {"Cookie": f"{COOKIE}={client.cookies[COOKIE]}"}
    assert client.get("/manage/projects", headers=cookie).status_code == 200
    client.post("/manage/logout", data={"token": client.token})
    assert client.get("/manage/projects", headers=cookie).status_code == 303


@pytest.mark.parametrize("path", ["7", "x", "1/reports/2001", "1/findings/0", "1/compare?after=v9", "1/nothing"])
def test_what_is_missing_is_a_page(client, path):
    answer = client.get(f"/manage/{path}")
    assert answer.status_code == 404 and "<h1" in answer.text


def test_a_bad_or_oversized_upload_is_named_and_nothing_is_kept(client, workspace, monkeypatch):
    answer = upload(client, "bad.jsonl", '{"text": "A day"}\n{"text": \n')
    assert answer.status_code == 400 and "bad.jsonl, line 2" in answer.text and "shouldknow-upload" not in answer.text
    monkeypatch.setattr(limits, "LARGEST_UPLOAD", 10**6)
    answer = upload(client, "large.csv", "text\n" + "A day\n" * 200_000)
    assert answer.status_code == 413 and "larger than 1 MB" in answer.text
    assert workspace.store.shared.uploads() == []


def test_a_form_never_loads_a_model_from_a_path(client, workspace):
    before = workspace.find(1)
    for action in ("use", "use_registered"):
        assert press(client, action, name=before.model.source).status_code == 400
    assert workspace.find(1) == before


def test_a_notice_shows_once_and_an_old_form_does_not_replace_newer_targets(client, workspace):
    seen = field(client.get("/manage/1/targets"), "seen")
    for _ in range(2):
        assert press(client, "targets", seen=seen, precision="91").status_code == 303
    assert ["are saved" in client.get("/manage/1").text for _ in range(2)] == [True, False]
    assert "Someone changed the targets" in press(client, "targets", seen=seen, precision="55").text
    assert "above 0 and below 100" in press(client, "targets", seen=seen, precision="100").text
    assert workspace.find(1).file.analysis.targets.precision == 0.91
