import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from fastapi.testclient import TestClient

from shouldknow.ls_backend.loop import warm_models
from shouldknow.ls_backend.loop.workspace import Workspace
from shouldknow.ls_backend.models import ModelSpec, load_model
from shouldknow.ls_backend.serving.app import create_app
from shouldknow.ls_backend.serving.service import Service
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.store.records import Attachment, ProjectRecord
from shouldknow.ls_config.ml_backend import USER
from shouldknow.ls_config.scheme import ProjectFile
from tests.e2e.harness import MODELS

CONFIG = """<View><Text name="t" value="$text"/><Labels name="l" toName="t"><Label value="Why"/></Labels>
<Choices name="c" toName="t"><Choice value="Good"/><Choice value="Bad"/></Choices></View>"""


@pytest.fixture
def client(tmp_path):
    workspace, spec = Workspace(Settings.given(home=tmp_path)), ModelSpec(source=f"{MODELS}:sentiment")
    record = ProjectRecord(
        id=1,
        created_at=datetime.now(UTC),
        file=ProjectFile(title="Moods", task="classification", labels=["Good", "Bad"], blind_share=0),
        model=spec,
        model_version=load_model(spec).version,
        attachment=Attachment(prefill=True),
    )
    workspace.store.of(1).save_project(record)
    client = TestClient(create_app(Service(workspace)))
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

    monkeypatch.setattr(warm_models, "load_model", slow_load)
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
