import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from fastapi.testclient import TestClient

from shouldknow import ShouldKnowError
from shouldknow.analysis.core.errors import ServiceError
from shouldknow.ls_backend.models import ModelSpec, load_model
from shouldknow.ls_backend.project import retraining
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.serving import limits
from shouldknow.ls_backend.serving.app import create_app
from shouldknow.ls_backend.serving.manage import login
from shouldknow.ls_backend.serving.service import Service
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.store.projects import Attachment, ProjectConfig
from shouldknow.ls_backend.store.state import TRAINING_ASKED_AT
from shouldknow.ls_config.ml_backend import USER
from shouldknow.ls_config.scheme import ProjectFile
from tests.e2e.harness import MODELS

CONFIG = """<View><Text name="t" value="$text"/><Labels name="l" toName="t"><Label value="Why"/></Labels>
<Choices name="c" toName="t"><Choice value="Good"/><Choice value="Bad"/></Choices></View>"""


@pytest.fixture
def client(tmp_path):
    workspace, spec = Workspace(Settings.given(home=tmp_path)), ModelSpec(source=f"{MODELS}:sentiment")
    record = ProjectConfig(
        id=1,
        created_at=datetime.now(UTC),
        file=ProjectFile(title="Moods", task="classification", labels=["Good", "Bad"], blind_share=0),
        model=spec,
        model_version=load_model(spec).version,
        attachment=Attachment(prefill=True),
    )
    workspace.store.of(1).add_project(record)
    client = TestClient(create_app(Service(workspace)))
    client.workspace = workspace
    client.auth = (USER, workspace.settings.secrets().backend)
    return client


def predict(client, text, config=CONFIG):
    body = {"project": "1.1700000000", "label_config": config, "tasks": [{"id": 1, "data": {"text": text}}]}
    return client.post("/predict", json=body).json()["results"][0]


def test_health_and_setup_answer_while_the_model_loads_and_it_loads_once(client, monkeypatch):
    loading, may_finish, loads = threading.Event(), threading.Event(), []

    def slow_load(spec):
        loads.append(spec)
        loading.set()
        may_finish.wait(60)
        return load_model(spec)

    monkeypatch.setattr("shouldknow.ls_backend.project.workspace.load_model", slow_load)
    with ThreadPoolExecutor() as pool:
        waiting = [pool.submit(predict, client, f"A lovely day {n}") for n in range(3)]
        assert loading.wait(60)
        assert client.get("/health").status_code == 200
        version = client.post("/setup", json={"project": "1.1700000000", "schema": CONFIG}).json()["model_version"]
        assert not any(future.done() for future in waiting)
        may_finish.set()
        assert [future.result()["model_version"] for future in waiting] == [version] * 3
    assert len(loads) == 1


def test_a_label_missing_from_the_config_is_named_and_never_predicted(client):
    config = CONFIG.replace('<Choice value="Good"/>', "")
    assert "lacks Good" in client.post("/setup", json={"project": "1", "schema": config}).json()["warning"]
    assert predict(client, "A lovely day", config) == []


def test_a_bad_request_is_refused_without_quoting_it(client):
    answer = client.post("/setup", json={"access_token": "the owner's"})
    assert (answer.status_code, "owner" in answer.text) == (400, False)
    assert "project attach 9" in client.post("/setup", json={"project": "9.1"}).json()["error"]


def test_an_oversized_or_absurdly_nested_request_is_refused(client, monkeypatch):
    assert (
        client.post("/predict", content="[" * 100_000, headers={"Content-Type": "application/json"}).status_code == 400
    )
    assert client.post("/manage/login", content="x" * (limits.LARGEST_FORM + 1)).status_code == 413
    monkeypatch.setattr(limits, "LARGEST_REQUEST", 1000)
    for body in (b" " * 1001, iter([b" " * 600] * 2)):
        answer = client.post("/predict", content=body, headers={"Content-Type": "application/json"})
        assert (answer.status_code, "1000 bytes" in answer.text) == (413, True)


def test_the_managers_page_opens_only_to_its_own_password_and_forms(client, monkeypatch):
    secrets, client.follow_redirects = client.workspace.settings.secrets(), False
    for path in ("/manage/", "/manage/1", "/manage/1/report", "/manage/1/reports/2026", "/manage/7"):
        assert "login" in client.get(path).headers["location"]
    for other in (secrets.backend, secrets.webhook, "", "é"):
        assert client.post("/manage/login", data={"password": other}).status_code == 401
    entered = client.post("/manage/login?next=//elsewhere.invalid", data={"password": secrets.manager})
    assert entered.headers["location"] == "./" and "httponly" in entered.headers["set-cookie"].lower()
    assert client.get("/manage/").headers["location"] == "1"
    assert client.post("/predict", json={}, auth=None).status_code == 401

    door = login.Login(secrets)
    session = door.session_for(secrets.manager)
    assert door.admits(session) and not door.admits("9" + session) and not door.accepts_form(session, "")
    assert not login.Login(secrets.model_copy(update={"manager": "another password"})).admits(session)
    monkeypatch.setattr(login, "SESSION_SECONDS", -1)
    assert not door.admits(door.session_for(secrets.manager))


def test_nothing_is_served_with_an_empty_secret(tmp_path):
    (tmp_path / "secrets.json").write_text('{"backend": ""}')
    with pytest.raises(ShouldKnowError, match=r"secrets\.json.*without its secret"):
        Service(Workspace(Settings.given(home=tmp_path)))


def test_the_log_is_json_and_hides_secrets(tmp_path):
    code = """import logging, sys
from shouldknow.ls_backend.logs import log_as
from shouldknow.ls_backend.settings import Settings
settings = Settings.given(home=sys.argv[1], token="the-owners-token")
log_as("worker", settings)
logging.getLogger("a.library").warning("%s\\n%s", settings.secrets().backend, "Token the-owners-token")"""
    line = json.loads(subprocess.run([sys.executable, "-c", code, tmp_path], capture_output=True, check=True).stderr)
    assert (line["service"], line["level"], line["message"]) == ("worker", "warning", "[secret]\nToken [secret]")


def test_training_that_keeps_being_cut_short_is_given_up_and_never_waited_for(client, monkeypatch):
    workspace, runs = client.workspace, []

    def cut_short(*arguments):
        runs.append(arguments)
        raise ServiceError("Label Studio is restarting.")

    monkeypatch.setattr(retraining, "train_version", cut_short)
    assert retraining.request_training(workspace, 1) and not retraining.request_training(workspace, 1)
    with workspace.store.lock("train-1"), ThreadPoolExecutor() as pool:
        pool.submit(retraining.train_if_requested, workspace, 1).result(60)
    for _ in range(3):
        assert workspace.store.of(1).get(TRAINING_ASKED_AT)
        with pytest.raises(ServiceError):
            retraining.train_if_requested(workspace, 1)
    retraining.train_if_requested(workspace, 1)
    assert (len(runs), workspace.store.of(1).get(TRAINING_ASKED_AT)) == (3, None)


def test_a_very_large_webhook_starts_a_sync_without_being_parsed(client, monkeypatch):
    jobs = []
    monkeypatch.setattr(Service, "submit", lambda self, job, wait=0: jobs.append((job.name, job.arguments)))
    event = json.dumps({"action": "ANNOTATION_CREATED", "annotation": {"project": 1, "task": 7}})
    for body in (event, event + " " * limits.LARGEST_EVENT):
        assert client.post("/webhook", content=body).status_code == 200
    assert jobs == [("sync_task", (1, 1, 7)), ("sync_project", (1,))]
