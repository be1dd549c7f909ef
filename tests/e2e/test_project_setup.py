"""Making, updating and attaching projects from the command line, and the example scripts."""

import json
import secrets
import subprocess
import sys

import pytest

from shouldknow import sample
from shouldknow.analysis.core.errors import ShouldKnowError
from shouldknow.analysis.core.records import Judgment
from shouldknow.analysis.io.formats.datasets import write_data
from shouldknow.ls_config.scheme import read_project_file, write_project_file
from tests.conftest import ROOT
from tests.e2e.harness import (
    CLEAN_ENV,
    DRAWN,
    MODELS,
    SENTIMENT,
    eventually,
    exported,
    highlighted,
    mood,
    own_project,
    pair,
    region,
)


def test_a_project_is_made_from_data_and_a_repeat_updates_it(site, tmp_path):
    data = tmp_path / f"data-{secrets.token_hex(3)}.jsonl"
    write_data(sample.work_sample(), data)
    made = json.loads(site.cli("project", "create", data, "--json").stdout)
    site.connection.project(made["project"]).import_data(data)
    assert len(site.task(made["project"], "Thistledene Bakery, based in York")["data"]["options"]) == 1 + 1 + 3
    tabs = [view["data"]["title"] for view in site.api("GET", "dm/views/", project=made["project"])]
    assert {"Right for the wrong reasons", "Model disagrees"} <= set(tabs)
    assert site.api("GET", f"projects/{made['project']}")["maximum_annotations"] == 3
    assert json.loads(site.cli("project", "create", data, "--json").stdout) == made
    assert len(site.api("GET", "dm/views/", project=made["project"])) == len(tabs)


def test_an_update_rewords_tasks_but_never_orphans_an_answer(site):
    project = site.project([pair("a", "Ada founded Acme")], judgments=[Judgment("a", "kim", "founded")], model=None)
    before = site.task(project.id, "Ada")
    reworded = project.file.labels | {"founded": {"question": "Did {subject} start {object}?"}}
    site.connection.create_project(project.file.changed(labels=reworded, filter_by_type=False, overlap=2))
    task = site.task(project.id, "Ada")
    assert "Did <b>Ada</b> start <b>Acme</b>?" in [option.get("html") for option in task["data"]["options"]]
    assert (len(task["data"]["options"]), task["is_labeled"]) == (1 + 5 + 3, False)
    assert task["annotations"][0]["result"] == before["annotations"][0]["result"]

    with pytest.raises(ShouldKnowError, match="1 answers with the label 'founded'"):
        site.connection.create_project(project.file.changed(labels=["works_for"], groups=(), examples=()))
    with pytest.raises(ShouldKnowError, match="can predict 'Bad', 'Good'"):
        site.connection.create_project(project.file, model=f"{MODELS}:sentiment")


def test_attaching_changes_nothing_until_asked(site, tmp_path):
    text = "🙂 A lovely soup on Tuesday"
    id = own_project(site, SENTIMENT, {"review": text, "flag": "theirs"}, {"review": "Lovely bread"})
    site.submit(site.tasks(id)[0], [mood("Good"), region("marks", "body", "Because", 4, 10)])

    def theirs():
        around = [site.api("GET", path, project=id) for path in ("webhooks", "ml", "dm/views/")]
        return [(t["data"], t["updated_at"], t["predictions"]) for t in site.tasks(id)], around

    before = theirs()
    (tmp_path / "project.yaml").write_text("{title: Moods, labels: [Good, Bad], blind_share: 0}")
    site.cli("project", "attach", id, "--model", f"{MODELS}:sentiment", "--project-file", tmp_path / "project.yaml")
    project = site.connection.project(id)
    project.sync()
    assert "“Tuesday”" in site.tasks(project.status().review_project)[0]["data"]["reason"]
    assert theirs() == before

    site.cli("project", "attach", id, "--flags", "--prefill")
    flagged, waiting = site.tasks(id)
    assert (flagged["data"]["flag"], flagged["data"]["shouldknow_flag"]) == ("theirs", "Right for the wrong reasons")
    result = site.prediction(waiting)["result"]
    assert (highlighted(result), result[1]["value"]["labels"], result[1]["value"]["end"]) == (
        ["Lovely"],
        ["Because"],
        6,
    )
    site.submit(waiting, [mood("Bad")])
    eventually(lambda: site.tasks(id)[1]["data"].get("shouldknow_flag") == "Model disagrees")
    assert site.api("GET", f"projects/{id}")["label_config"] == SENTIMENT


def test_attaching_names_what_is_missing(site):
    id = own_project(site, SENTIMENT.split("<Choices")[0] + "</View>", {"review": "Fine"})
    assert "lacks a <Choices>" in site.cli("project", "attach", id, code=2).stderr


def test_drawn_relations_become_instances(site, tmp_path):
    id = own_project(site, DRAWN, {"text": "Ada founded Acme with Bo"})
    (task,) = site.tasks(id)
    spans = [region("ner", "t", *span) for span in (("Person", 0, 3), ("Evidence", 4, 11), ("Org", 12, 16))]
    link = {"type": "relation", "from_id": "at12", "to_id": "at0", "direction": "left", "labels": ["founded"]}
    for result in ([*spans, link], [*spans, link], spans):
        site.submit(task, result, user=site.user("drawer"))
    site.cli("project", "attach", "--project", id)
    (item,) = exported(site.connection.project(id), tmp_path).values()
    assert (item["subject"], item["object"]["type"]) == ({"start": 0, "end": 3, "type": "Person"}, "Org")
    assert (item["aggregate"]["votes"], item["aggregate"]["highlights"]) == (
        {"founded": 2, "no_relation": 1},
        [[0, 16]],
    )


def test_the_example_scripts(site, tmp_path):
    def run(script, *args):
        command = [sys.executable, ROOT / "examples" / script, *args]
        done = subprocess.run(command, capture_output=True, text=True, env=CLEAN_ENV | {"SHOULDKNOW_HOME": site.home})
        assert done.returncode == 0, done.stderr
        return done.stdout

    file = read_project_file(sample.PROJECT_FILE).changed(
        title=f"Example {secrets.token_hex(3)}", open_flags=2, explainer="occlusion"
    )
    write_project_file(file, tmp_path / "project.yaml")
    write_data(sample.work_sample(), tmp_path / "data.jsonl")
    said = run("import_data.py", tmp_path / "project.yaml", tmp_path / "data.jsonl", f"{MODELS}:predict")
    assert "added 130 tasks and 130 judgments" in said
    id = said.split()[1].rstrip(":")
    rationales = run("export_rationales.py", id, tmp_path / "out.jsonl")
    assert "work-1\tworks_for\t['Sablewood Hotels hired Mateo Hallgrim']\tNone" in rationales
    assert "right_for_the_wrong_reasons founded" in " ".join(run("flags_to_pandas.py", id).split())
