"""Which model's predictions an annotator is shown."""

import pytest

from shouldknow import ModelSpec, ShouldKnowError
from shouldknow.ls_backend.project.lifecycle import attach_project
from shouldknow.ls_backend.store.projects import Attachment
from shouldknow.ls_config.scheme import ProjectFile
from tests.e2e.harness import MODELS, SENTIMENT, eventually, mood, own_project, pair
from tests.e2e.relay import relay


def prefill(site, id, wanted=True):
    file = ProjectFile(title="Moods", labels=["Good", "Bad"], blind_share=0)
    model = ModelSpec(source=f"{MODELS}:sentiment")
    return attach_project(site.connection._workspace, id, Attachment(prefill=wanted), file, model)


def test_prefilling_is_refused_where_label_studio_would_ask_another_backend(site):
    id = own_project(site, SENTIMENT, {"review": "Lovely bread"})
    with relay(site.url) as theirs:
        theirs.spoil = lambda *request: 200
        theirs.rewrite = lambda path, answer: type(answer)(200, json={"status": "UP", "model_version": "1"})
        site.api("POST", "ml", {"project": id, "url": theirs.url, "title": "Theirs"})
        with pytest.raises(ShouldKnowError, match="from the backend 'Theirs'"):
            prefill(site, id)
        assert [backend["title"] for backend in site.api("GET", "ml", project=id)] == ["Theirs"]
    assert site.api("GET", f"projects/{id}")["model_version"] == "Theirs"


def test_attaching_without_prefill_brings_back_the_users_own_predictions(site):
    id = own_project(site, SENTIMENT, {"review": "Lovely bread"}, {"review": "Cold soup"})
    theirs, other = site.tasks(id)
    site.api("POST", "predictions", {"task": theirs["id"], "model_version": "mine", "result": [mood("Bad")]})
    site.api("PATCH", f"projects/{id}", {"model_version": "mine"})
    for _ in range(2):
        prefill(site, id)
    assert site.prediction(other)
    prefill(site, id, wanted=False)
    assert site.api("GET", f"projects/{id}")["model_version"] == "mine"
    assert site.api("GET", "ml", project=id) == site.api("GET", "webhooks", project=id) == []
    assert [[p["model_version"] for p in task["predictions"]] for task in site.tasks(id)] == [["mine"], []]


def test_after_a_switch_a_task_that_was_opened_before_shows_the_new_models_answer(site):
    project = site.project([pair("a", "Acme hired Ada")])
    (task,) = site.tasks(project.id)
    assert site.prediction(task)["result"][0]["value"]["choices"] == ["works_for"]
    project.use_model(f"{MODELS}:retrained")
    eventually(lambda: site.prediction(task)["result"][0]["value"]["choices"] == ["founded"])
    assert len(site.task(project.id, "Ada")["predictions"]) == 1
