"""Joining a project that its user made, and leaving it as it was."""

import json

import pytest
from typer.testing import CliRunner

from shouldknow import ShouldKnowError, read_data, write_report
from shouldknow.ls_backend.cli import project_setup
from shouldknow.ls_config.scheme import ProjectFile, write_project_file
from tests.e2e.harness import DRAWN, MODELS, SENTIMENT, exported, mood, own_project, region

CHOICES = SENTIMENT.split("<Labels")[0] + "</View>\n<!-- {} -->"
MODEL = ("--model", f"{MODELS}:sentiment")


def run(site, *arguments):
    """Run a `project` command in this process, and return all that it printed."""
    words = [*map(str, arguments), "--home", str(site.home)]
    done = CliRunner().invoke(project_setup.app, words, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def everything(site, id):
    project = site.api("GET", f"projects/{id}")
    settings = {key: project[key] for key in ("label_config", "model_version", "show_collab_predictions")}
    tasks = [(t["data"], t["annotations"], [p["id"] for p in t["predictions"]]) for t in site.tasks(id)]
    for _, annotations, _ in tasks:
        annotations[:] = [(a["id"], a["result"], a["updated_at"]) for a in annotations]
    around = [site.api("GET", path, project=id) for path in ("webhooks", "ml", "dm/views/", "dm/columns")]
    return settings, tasks, around


def test_a_project_is_the_same_before_attaching_and_after_detaching(site, tmp_path):
    id = own_project(site, CHOICES, {"review": "Lovely soup", "flag": "theirs"}, {"review": "Cold tea"})
    judged, waiting = site.tasks(id)
    site.submit(judged, [mood("Bad")])
    site.api("POST", "predictions", {"task": judged["id"], "model_version": "mine", "result": [mood("Bad")]})
    site.api("PATCH", f"projects/{id}", {"model_version": "mine"})
    site.api("POST", "dm/views/", {"project": id, "data": {"title": "Model disagrees"}})
    before = everything(site, id)

    write_project_file(ProjectFile(title="Moods", labels=["Good", "Bad"], blind_share=0), file := tmp_path / "p.yaml")
    run(site, "attach", id, *MODEL, "--project-file", file, "--flags", "--prefill", "--add-highlighter")
    project = site.connection.project(id)
    project.sync()
    assert [entry["type"] for entry in site.prediction(waiting)["result"]] == ["choices", "labels"]
    assert site.tasks(id)[0]["data"]["shouldknow_flag"] == "Model disagrees"
    review = project.status().review_project

    run(site, "detach", id)
    assert everything(site, id) == before
    assert site.api("GET", "webhooks", project=review) == []
    with pytest.raises(ShouldKnowError, match="project attach"):
        project.sync()
    run(site, "attach", id)
    assert project.status().review_project == review
    assert everything(site, id) == before


def test_choices_alone_attach_and_a_highlighter_that_was_used_outlasts_us(quiet, tmp_path):
    id = own_project(quiet, CHOICES, {"review": "Lovely soup"}, {"review": "Cold tea"})
    first, second = quiet.tasks(id)
    quiet.submit(first, [mood("Good")])
    assert "--add-highlighter adds one" in run(quiet, "attach", id)
    assert quiet.api("GET", f"projects/{id}")["label_config"] == CHOICES
    run(quiet, "attach", id, "--add-highlighter")
    quiet.submit(second, [mood("Bad"), region("shouldknow_highlights", "body", "Evidence", 0, 4)])
    project = quiet.connection.project(id)
    answers = [
        (line["aggregate"]["label"], line["aggregate"]["highlights"]) for line in exported(project, tmp_path).values()
    ]
    assert answers == [("Good", []), ("Bad", [[0, 4]])]
    project.detach()
    assert "shouldknow_highlights" in quiet.api("GET", f"projects/{id}")["label_config"]
    run(quiet, "forget", id)


def test_gold_metadata_and_stored_predictions_are_enough_for_a_report(quiet, tmp_path):
    rows = [{"review": f"Soup {n}", "truth": "good", "shop": "AB"[n % 2], "secret": n} for n in range(4)]
    id = own_project(quiet, SENTIMENT, *rows)
    tasks = quiet.tasks(id)
    stored = [
        {"task": task["id"], "model_version": "v1", "score": 0.9, "result": [mood(label)]}
        for task, label in zip(tasks, ("Good", "Bad", "Good", "Good"), strict=True)
    ]
    quiet.api("POST", f"projects/{id}/import/predictions", stored)
    for task in tasks[:2]:
        quiet.submit(task, [mood("Good"), region("marks", "body", "Because", 0, 4)])
    for wrong, said in (("--gold=shop", "gold label 'A'"), ("--meta=store", "no field"), ("--predictions=v2", "v1")):
        with pytest.raises(ShouldKnowError, match=said):
            run(quiet, "attach", id, wrong)
    run(quiet, "attach", id, "--gold", "truth", "--meta", "shop", "--predictions", "v1")
    run(quiet, "attach", id)
    project = quiet.connection.project(id)
    diagnosis = project.diagnose()
    assert (diagnosis.summary.counts.correct, diagnosis.summary.counts.incorrect) == (3, 1)
    assert diagnosis.summary.slices["shop"].keys() == {"A", "B"}
    assert not any(item.alignment for item in diagnosis.items) and not diagnosis.summary.findings.ranked
    assert [(flag["id"], flag["kind"]) for flag in project.flags()] == [(str(tasks[1]["id"]), "model_disagrees")]
    assert exported(project, tmp_path)[str(tasks[0]["id"])]["meta"] == {"shop": "A"}
    write_report(diagnosis, tmp_path / "report")

    quiet.api("POST", "predictions", stored[1] | {"result": [mood("Good")]})
    assert project.flags() == []


@pytest.mark.slow
def test_unlinked_pairs_are_negatives_as_in_label_studios_export(quiet, tmp_path):
    id = own_project(quiet, DRAWN, {"text": "Cy left Dell"}, {"text": "Ada founded Acme with Bo"})
    unlinked, linked = quiet.tasks(id)
    cy, dell = region("ner", "t", "Person", 0, 2), region("ner", "t", "Org", 8, 12)
    quiet.submit(unlinked, [cy, dell])
    spans = [region("ner", "t", *span) for span in (("Person", 0, 3), ("Org", 12, 16), ("Person", 22, 24))]
    link = {"type": "relation", "from_id": "at0", "to_id": "at12", "direction": "right", "labels": ["founded"]}
    quiet.submit(linked, [*spans, link])

    assert "Precision cannot be measured" in run(quiet, "attach", id, "--model", f"{MODELS}:relations")
    project = quiet.connection.project(id)
    project.sync()
    write_report(project.diagnose(), tmp_path / "report")
    assert "Precision cannot be measured" in (tmp_path / "report" / "report.html").read_text()
    (tmp_path / "p.yaml").write_text("{title: Links, labels: [founded], analysis: {targets: {precision: 0.9}}}")
    with pytest.raises(ShouldKnowError, match="--negatives"):
        run(quiet, "attach", id, "--project-file", tmp_path / "p.yaml")

    assert "Precision" not in run(quiet, "attach", id, "--negatives")
    (tmp_path / "theirs.json").write_text(json.dumps(quiet.api("GET", f"projects/{id}/export", exportType="JSON")))
    from_file = {item.id: item.label for item in read_data(tmp_path / "theirs.json", negatives=True).instances}
    assert {id: line["aggregate"]["label"] for id, line in exported(project, tmp_path).items()} == from_file
    assert sorted(from_file.values()) == ["founded", "no_relation", "no_relation"]

    guess = [cy, dell, link | {"to_id": "at8"}]
    quiet.api("POST", "predictions", {"task": unlinked["id"], "model_version": "v1", "result": guess})
    quiet.api("POST", "predictions", {"task": linked["id"], "model_version": "v1", "result": [*spans, link]})
    run(quiet, "attach", id, "--no-negatives", "--predictions", "v1")
    scores = project.diagnose().summary.performance
    assert (scores.precision.value, scores.recall.value) == (0.5, 1)


def test_several_choices_are_refused_with_what_to_do_instead(quiet):
    id = own_project(quiet, CHOICES.replace('name="mood"', 'name="mood" choice="multiple"'))
    with pytest.raises(ShouldKnowError, match=r"several choices on one item.*yes-or-no"):
        run(quiet, "attach", id)
