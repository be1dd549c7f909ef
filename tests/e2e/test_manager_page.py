"""A manager who uses no terminal, in Chromium. The demo's test has a cause found, repaired and fixed."""

import json
import random
import re
from dataclasses import replace

import httpx
import pytest
from playwright.sync_api import expect

from shouldknow import ShouldKnowError
from shouldknow.analysis.core.records import Dataset, Judgment
from shouldknow.ls_config.ml_backend import WEBHOOK_HEADER
from tests.e2e.harness import HOSTILE, MODELS, eventually, pair
from tests.tiny_models import tiny_encoder


@pytest.mark.slow
def test_the_verdict_waits_for_failed_predictions_and_a_gold_label_settles_a_tie(site, manager):
    texts = {"works_for": "Ada works at Acme", "born_in": "Ada was born in Acme", HOSTILE: "Ada met Acme"}
    labels = ["works_for", "born_in"] * 8
    items = [pair(str(n), f"{texts[label]}, {n}", label=label) for n, label in enumerate(labels)]
    tied = pair(HOSTILE, texts[HOSTILE])
    votes = (Judgment(HOSTILE, "kim", "works_for"), Judgment(HOSTILE, "lee", "no_relation"))
    project = site.project(analysis={"targets": {"recall": 0.5}})

    def verdict():
        project.sync()
        readiness = project.status().readiness
        assert readiness == project.diagnose().summary.readiness
        return readiness

    project.import_data(Dataset((*items, tied), votes), evaluation=17)
    assert (verdict().state, verdict().unresolved) == ("ready", (HOSTILE,))
    manager.log_in(f"/manage/{project.id}")
    manager.page.get_by_text("What this rests on").click()
    expect(manager.page.get_by_text("Left out: 1 tied.")).to_contain_text(HOSTILE)
    expect(manager.page.get_by_role("row", name="born_in")).to_contain_text("100.0% (8 of 8)")
    manager.inspect("verdict")

    project.import_data(Dataset((replace(tied, label="no_relation"),)))
    assert (verdict().items, verdict().unresolved) == (17, ())
    project.import_data(Dataset((pair("x", "Ada took poison at Acme", label="works_for"),)), evaluation=18)
    waiting = verdict()
    assert (waiting.state, waiting.headline, waiting.left_out) == (
        "too_little_evidence",
        "Still measuring, 17 of 18",
        1,
    )


def test_a_manager_follows_flags_excludes_someone_and_keeps_reports(site, manager):
    items = [pair("a", f"Ada reportedly joined Acme {HOSTILE}"), pair("b", "Ada works at Acme")]
    judgments = [Judgment("a", HOSTILE, "works_for", frozenset({2})), Judgment("b", "kim", "works_for", frozenset({1}))]
    project, page = site.project(items, judgments=judgments), manager.page
    project.sync()

    manager.log_in(f"/manage/{project.id}", site.secrets["webhook"])
    manager.sees("not the password")
    manager.log_in(f"/manage/{project.id}")
    manager.sees("2 of 2 items")
    manager.sees("Draw an evaluation set", within="#step")
    manager.inspect("small")
    manager.follow("Causes")
    card = site.task(project.status().review_project, "Ada")
    assert page.get_by_role("link", name=items[0].text).get_attribute("href").endswith(f"?task={card['id']}")

    def open_report():
        page.goto(f"/manage/{project.id}")
        manager.follow("Open today's report")
        expect(page.get_by_role("heading", name="What the model does not know")).to_be_visible()
        manager.sees(HOSTILE)
        assert page.locator("img").count() == 0
        page.goto(f"/manage/{project.id}/annotators")

    open_report()
    row = page.get_by_role("listitem").filter(has_text=HOSTILE)
    row.get_by_role("button", name="Exclude").click()
    expect(row).to_contain_text("excluded by a manager")
    eventually(lambda: site.flag(project.id, "joined") == "" and not site.task(project.id, "joined")["is_labeled"])
    assert site.api("GET", f"projects/{project.id}/next")["id"] == site.task(project.id, "joined")["id"]
    open_report()
    manager.follow("Reports")
    expect(page.get_by_role("row", name="Items complete").get_by_role("cell")).to_have_text(["2", "1"])
    expect(page.get_by_role("columnheader").filter(has_text="v1")).to_have_count(2)
    assert "What the model does not know" in manager.download("Download").read_text()

    manager.follow("Annotators")
    row.get_by_role("button", name="Reinstate").click()
    eventually(lambda: site.flag(project.id, "joined") == "Model disagrees")
    manager.press("Log out")
    page.goto(f"/manage/{project.id}/report")
    expect(page.get_by_label("Password")).to_be_visible()


@pytest.mark.slow
def test_reinstating_after_failed_honeypots_is_shown_and_can_be_taken_back(site, manager):
    pots = [pair(str(n), f"Ada {n} founded Acme", label="founded") for n in range(2)]
    project = site.project([pair("work", "Ada reportedly joined Acme")], quality={"honeypot_minimum": 2})
    project.import_data(honeypots=Dataset(tuple(pots)))
    user, page = site.user("careless"), manager.page
    for words in ("joined", "Ada 0", "Ada 1"):
        site.annotate(site.task(project.id, words), "works_for", user=user)

    def counts():
        return site.task(project.id, "joined")["is_labeled"]

    eventually(lambda: not counts())
    manager.log_in(f"/manage/{project.id}/annotators")
    manager.sees("only 0 of 2 honeypots right")
    manager.inspect("barred")
    page.get_by_role("button", name="Reinstate").dblclick()
    manager.sees("a manager overruled their checks")
    eventually(counts)
    manager.press("Apply the checks again")
    manager.sees("only 0 of 2 honeypots right")
    eventually(lambda: not counts())


@pytest.mark.slow
def test_from_a_spreadsheet_to_a_verdict_and_an_export(site, manager, tmp_path):
    moods, page = {"lovely": "Good", "cold": "Bad"}, manager.page
    rows = [f"Meal {n} was {word} on day {7 * n},{mood}" for n in range(60) for word, mood in moods.items()]
    good, bad = tmp_path / "meals.csv", tmp_path / "bad.jsonl"
    good.write_text("\n".join(["text,label", "<b>Soup</b> {{7*7}} was cold,Bad", *rows]))
    bad.write_text('{"text": "A lovely day", "label": "Good"}\n{"text": \n')
    site.cli("model", "register", "Our moods", "--model", f"{MODELS}:sentiment")
    before = len(site.api("GET", "projects/", page_size=1000)["results"])

    def upload(file):
        page.get_by_label("File", exact=True).set_input_files(file)
        manager.press("Upload")

    manager.log_in("/manage/projects")
    manager.inspect("projects")
    upload(bad)
    manager.sees("bad.jsonl, line 2")
    manager.inspect("bad-upload")
    upload(good)
    manager.sees("<b>Soup</b> {{7*7}}")
    assert len(site.api("GET", "projects/", page_size=1000)["results"]) == before
    page.get_by_label("Title").fill(f"Meals {tmp_path.name[-8:]}{before}")
    page.get_by_label("Model").select_option("Our moods")
    page.get_by_label("Evaluation set").fill("0")
    page.get_by_label("Items to send now").fill("10")
    manager.inspect("upload")
    manager.press("Create the project")
    project = site.connection.project(int(page.url.rpartition("/")[2]))

    manager.sees("Set targets", within="#step")
    manager.follow("Set targets")
    page.get_by_label("Precision").fill("60")
    manager.inspect("targets")
    manager.press("Save the targets")
    manager.sees("Draw an evaluation set", within="#step")
    manager.follow("Draw an evaluation set")
    page.get_by_label("Bring it to").fill("60")
    manager.press("Draw an evaluation set")
    manager.sees("It has 60 items")
    page.get_by_label("Items", exact=True).fill("15")
    manager.press("Send the next round")
    manager.sees("Sent 15 items")
    manager.inspect("data")
    assert len(site.tasks(project.id)) == 85

    manager.follow("Overview")
    expect(page.locator("#verdict .headline")).to_have_text("Ready")
    page.reload()
    expect(page.get_by_role("status")).to_have_count(0)
    assert project.status().readiness.headline == "Ready"
    lines = manager.download("Download the export").read_text().splitlines()
    assert sum(bool(json.loads(line).get("meta", {}).get("evaluation")) for line in lines) == 60

    page.goto(f"/manage/{project.id}/reports/2001")
    manager.sees("There is no such report")
    manager.inspect("missing")
    page.goto("/manage/99999")
    manager.sees("There is no such project")


@pytest.mark.slow
def test_training_starts_from_nothing_and_a_later_version_waits_for_approval(site, manager, tmp_path):
    def batch(numbers, **fields):
        verbs = {"works_for": "joined", "founded": "started"}
        made = [
            (pair(f"{n}{v}", f"Ada {v} Acme in {n}", **fields), label) for n in numbers for label, v in verbs.items()
        ]
        return Dataset(
            tuple(i for i, _ in made), tuple(Judgment(i.id, "kim", label, frozenset({1})) for i, label in made)
        )

    encoder = tiny_encoder(tmp_path / "encoder", ["ada", "acme", "joined", "started", "in"])
    repair = {"encoder": str(encoder), "learning_rate": 0.003, "max_steps": 40, "rules": False}
    project = site.project([pair("open", "Ada joined Acme today")], model=None, explainer="gradient", repair=repair)
    project.import_data(batch(range(3)), evaluation=6)
    project.import_data(batch(range(3, 9)))
    assert site.prediction(site.task(project.id, "today")) is None

    event = {"action": "START_TRAINING", "project": {"id": project.id}}
    httpx.post(f"{site.backend}/webhook", json=event, headers={WEBHOOK_HEADER: site.secrets["webhook"]})
    assert not project.status().training
    site.start_training(project.id)
    first = eventually(lambda: (s := project.status()).failed_jobs or s.model_version, seconds=300)
    assert [(model.version, model.state) for model in project.models()] == [(first, "in use")]
    assert site.api("GET", f"projects/{project.id}/next")["predictions"][0]["model_version"] == first

    project.import_data(batch(range(9, 11)))
    manager.log_in(f"/manage/{project.id}/versions")
    manager.press("Train a new version")
    (second,) = eventually(lambda: (s := project.status()).failed_jobs or s.models_waiting, seconds=300)
    assert project.status().model_version == first
    manager.follow("Compare with v1, and decide")
    manager.press("Reject v2")
    assert [model.state for model in project.models()] == ["in use", "rejected"]

    folders = sorted((site.home / "models").rglob("*"))
    manager.press("Train a new version")
    manager.sees(re.compile("nothing new", re.IGNORECASE))
    assert sorted((site.home / "models").rglob("*")) == folders

    manager.follow("Compare with v1, and decide")
    manager.press("Use v2")
    manager.sees("Every figure is for v2")
    eventually(lambda: project.status().progress.unexplained == 0)
    assert project.diagnose().summary.models == [second]

    manager.follow("Versions")
    manager.press("Roll back to v1")
    assert project.status().model_version == first
    project.import_data(batch(range(11, 14)), evaluation=12)
    manager.press("Compare")
    manager.sees("On the same 12 items")


@pytest.mark.slow
def test_start_training_on_coin_flips_scores_at_chance_and_is_never_ready(site, tmp_path):
    toss = random.Random(0)
    items = [pair(str(n), f"Ada w{n} Acme", label=toss.choice(["founded", "works_for"])) for n in range(60)]
    encoder = tiny_encoder(tmp_path / "encoder", [word.lower() for item in items for word in item.words])
    repair = {"encoder": str(encoder), "learning_rate": 0.003, "max_steps": 150, "rules": False}
    analysis = {"sample": 0, "targets": {"precision": 0.7}}
    project = site.project(items[:30], model=None, explainer="between", repair=repair, analysis=analysis)
    project.import_data(Dataset(tuple(items[30:])), evaluation=30)
    site.start_training(project.id)
    eventually(lambda: (s := project.status()).failed_jobs or s.model_version, seconds=300)
    project.sync()

    diagnosis = project.diagnose()
    summary, memorised = diagnosis.summary, sum(item.correct for item in diagnosis.items[:30])
    assert memorised >= 27 and summary.coverage.left_out["trained_on"] == 30
    assert summary.performance.labelled == summary.risk.positive.known == 30
    assert summary.performance.f1 == pytest.approx(0.5, abs=0.2)
    assert summary.readiness.state == project.status().readiness.state != "ready"


def test_a_live_project_switches_to_the_users_own_model_with_a_label_mapping(site):
    project = site.project([pair("a", "Ada has a lovely job at Acme")])
    first, own = project.status().model_version, ("model", "use", f"{MODELS}:sentiment", "--project", project.id)
    assert "--rename" in site.cli(*own, code=2).stderr
    site.cli(*own, "--rename", "Good=works_for", "--rename", "Bad=no_relation")
    assert site.prediction(site.task(project.id, "Ada"))["result"][0]["value"]["choices"] == ["works_for"]
    assert (project.roll_back(), [model.state for model in project.models()]) == (first, ["in use", "earlier"])
    with pytest.raises(ShouldKnowError, match="no earlier model"):
        project.roll_back()
