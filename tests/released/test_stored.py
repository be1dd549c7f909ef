"""What users stored with commit 6bf4bb5 opens whole."""

import json
import re
import sqlite3
import zlib
from contextlib import closing

import pytest
from fastapi.testclient import TestClient

import shouldknow
from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.report.tables import as_json
from shouldknow.ls_backend.project.versions import checked
from shouldknow.ls_backend.serving.app import create_app
from shouldknow.ls_backend.serving.service import Service
from shouldknow.ls_config.scheme import read_project_file
from tests.released.stored import FIXTURES, recorded, recorded_lines, sqlite_home, within


def test_a_store_keeps_its_work_its_people_its_models_and_its_failures(home):
    project = shouldknow.connect(home=home).project()
    old, new = json.loads(recorded("status.json")), json.loads(as_json(project.status()))
    for key in ("title", "review_project", "training_project", "model_version", "progress", "flags", "cards_waiting"):
        assert within(old[key], new[key]) == old[key], key

    def people(status):
        return {a["name"]: (a["barred"], a["standing"], a["figures"]["judgments"]) for a in status["annotators"]}

    assert people(new) == people(old)
    failures = {failure["subject"]: failure for failure in new["failed_jobs"]}
    assert [within(failure, failures[failure["subject"]]) for failure in old["failed_jobs"]] == old["failed_jobs"]

    def versions(models):
        return [(m["version"], m["state"], m["source"], m["added_at"], bool(m["comparison"])) for m in models]

    assert versions(json.loads(as_json(project.models()))) == versions(json.loads(recorded("models.json", home)))


def test_a_project_that_named_no_explainer_keeps_that_days_default_and_its_explanations(tmp_path):
    home, named = sqlite_home(tmp_path), '"explainer":"occlusion"'
    with closing(sqlite3.connect(home / "store.sqlite")) as connection, connection:
        (stored,) = connection.execute("SELECT record FROM projects").fetchone()
        stored = stored.replace(named, '"explainer":null', 1).replace(named, '"explainer":"integrated-gradients"')
        connection.execute("UPDATE projects SET record = ?", [stored])
    record = shouldknow.connect("http://127.0.0.1:8080", "unused", home=home)._workspace.find(1)
    key = 'integrated-gradients/2/{"samples":4,"seed":0,"tuned":true}'
    assert (record.file.explainer, record.explanation_key) == (None, digest(record.model_version, key)[:24])
    for model in (record.model, None):
        assert checked(record.file.changed(blind_share=0), model, record)["explainer"] == "integrated-gradients"
        assert checked(record.file, model)["explainer"] == "guided-lime"


def test_a_kept_report_is_served_as_it_was(home):
    workspace = shouldknow.connect("http://127.0.0.1:8080", "unused", home=home)._workspace
    client = TestClient(create_app(Service(workspace)))
    overview = client.post("/manage/login", data={"password": workspace.settings.secrets().manager})
    key, page = re.search(r"""INTO "reports" VALUES\(1,'(.*?)',X'(.*?)'""", recorded("store.sqlite.sql")).groups()
    assert f"reports/{key}" in overview.text
    assert client.get(f"/manage/1/reports/{key}").content == zlib.decompress(bytes.fromhex(page))


def test_an_export_reads_back_with_every_judgment_and_verdict(tmp_path):
    shouldknow.write_data(shouldknow.read_data(FIXTURES / "export.jsonl"), tmp_path / "again.jsonl")
    old = [{key: v for key, v in line.items() if key != "aggregate"} for line in recorded_lines("export.jsonl")]
    assert sum(len(line.get("verdicts", ())) for line in old) == 2
    assert within(old, [json.loads(line) for line in (tmp_path / "again.jsonl").read_text().splitlines()]) == old


def test_model_folders_keep_their_versions_and_explain_as_they_did():
    models = json.loads(recorded("models.json", FIXTURES / "home"))
    loaded = [shouldknow.load_model(shouldknow.ModelSpec(source=model["source"])) for model in models]
    assert [model.version for model in loaded] == [model["version"] for model in models]

    dataset = shouldknow.read_data(FIXTURES / "export.jsonl")
    old = shouldknow.read_explanations(FIXTURES / "explanations.jsonl", dataset)
    assert list(old) == [instance.id for instance in dataset.instances]
    for new in shouldknow.explain_all(loaded[0], shouldknow.get_explainer("occlusion"), dataset.instances[:5]):
        assert new.probabilities == pytest.approx(old[new.instance_id].probabilities, abs=1e-3)
        assert new.weights == pytest.approx(old[new.instance_id].weights, abs=0.02)


def test_a_project_file_means_what_the_store_says_it_meant():
    stored = re.search(r"""INTO "projects" VALUES\(1,2,3,'(.*)'\);""", recorded("store.sqlite.sql"))[1]
    old = json.loads(stored.replace("''", "'"))["file"]
    assert within(old, read_project_file(FIXTURES / "project.yaml").model_dump(mode="json")) == old
