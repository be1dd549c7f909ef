"""An LLM and a zero-shot model in a live project."""

import secrets

import pytest

from shouldknow import sample
from shouldknow.analysis.core.records import Dataset
from shouldknow.ls_backend.models.first_model import write_zero_shot
from shouldknow.ls_backend.models.model_file import read_model_file, write_model_file
from shouldknow.ls_config.scheme import read_project_file
from tests.e2e.harness import eventually, highlighted, pair
from tests.mock_llm import by_cues, completion, mock_llm, text_of
from tests.tiny_models import tiny_classifier

pytestmark = pytest.mark.slow


def project_with(site, model, *instances):
    title = f"Test {secrets.token_hex(3)}"
    file = read_project_file(sample.PROJECT_FILE).model_copy(
        update={"title": title, "blind_share": 0, "explainer": None}
    )
    project = site.connection.create_project(file, model=str(model))
    project.import_data(Dataset(instances))
    return project


def test_an_llm_prefills_and_is_flagged_and_a_refusal_leaves_its_task_blank(site, tmp_path):
    def respond(request):
        return completion(None, refusal="No.") if "secret" in text_of(request) else by_cues()(request)

    with mock_llm(respond) as server:
        items = pair("a", "Ada joined the board and started Acme"), pair("b", "Ada joined Acme in secret")
        project = project_with(site, server.file(tmp_path / "llm.yaml"), *items)
        task = site.task(project.id, "board")
        prefill = site.prediction(task)
        assert (prefill["result"][0]["value"]["choices"], prefill["score"]) == (["founded"], None)
        assert highlighted(prefill["result"]) == ["started"]
        assert site.prediction(site.task(project.id, "secret")) is None
        site.annotate(task, "works_for", "joined")
        assert eventually(lambda: site.flag(project.id, "board"))
        site.cli("report", "--project", project.id, "--out", tmp_path / "report")
        assert "held on 1 of 1" in (tmp_path / "report" / "report.html").read_text()
        asked = [text_of(request) for request in server.requests]
        # The backend and a worker may ask at the same moment.
        assert asked.count(items[0].text) <= 2


def test_a_zero_shot_model_prefills_a_project_without_labels(site, tmp_path):
    write_zero_shot(read_project_file(sample.PROJECT_FILE), path := tmp_path / "first.yaml")
    tiny_classifier(tmp_path / "nli", ["ada", "joined", "acme"], labels=("contradiction", "neutral", "entailment"))
    file = read_model_file(path)
    write_model_file(file.model_copy(update={"model": "nli"}), path, comment="")
    project = project_with(site, path, pair("a", "Ada joined Acme"))
    prefill = eventually(lambda: site.prediction(site.task(project.id, "Ada")))
    assert prefill["result"][0]["value"]["choices"][0] in file.labels
    assert 0 < prefill["score"] <= 1
