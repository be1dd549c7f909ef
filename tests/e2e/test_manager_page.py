"""A manager who uses no terminal, and screens at the edge of what people bring, in Chromium."""

import random
from dataclasses import replace

import httpx
import pytest
from playwright.sync_api import expect

from shouldknow import ShouldKnowError
from shouldknow.analysis.core.records import Dataset, Judgment
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.ls_config.ml_backend import WEBHOOK_HEADER
from tests.e2e.harness import MODELS, eventually, exported, pair
from tests.tiny_models import tiny_encoder

HOSTILE = '<img src=x onerror="document.title=1"> {{7*7}} </script> $text'


@pytest.fixture
def page(site, chromium, request):
    context = chromium.new_context(base_url=site.backend, viewport={"width": 1100, "height": 800})
    context.set_default_timeout(60_000)
    page = context.new_page()
    yield page
    page.screenshot(path=f"test-results/{request.node.name}.png", full_page=True)
    context.close()


def log_in(page, path, password):
    page.goto(path)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Log in").click()


@pytest.mark.slow
def test_the_verdict_waits_for_failed_predictions_and_a_gold_label_settles_a_tie(site, page):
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
    log_in(page, f"/manage/{project.id}", site.secrets["manager"])
    expect(page.get_by_text("Left out: 1 tied.")).to_contain_text(HOSTILE)
    expect(page.get_by_role("row", name="born_in")).to_contain_text("100.0% (8 of 8)")

    project.import_data(Dataset((replace(tied, label="no_relation"),)))
    assert (verdict().items, verdict().unresolved) == (17, ())
    project.import_data(Dataset((pair("x", "Ada took poison at Acme", label="works_for"),)), evaluation=18)
    waiting = verdict()
    assert (waiting.state, waiting.headline, waiting.left_out) == (
        "too_little_evidence",
        "Still measuring, 17 of 18",
        1,
    )


def test_a_manager_follows_flags_excludes_someone_and_keeps_reports(site, page):
    items = [pair("a", f"Ada reportedly joined Acme {HOSTILE}"), pair("b", "Ada works at Acme")]
    judgments = [Judgment("a", HOSTILE, "works_for", frozenset({2})), Judgment("b", "kim", "works_for", frozenset({1}))]
    project = site.project(items, judgments=judgments, analysis={"targets": {"precision": 0.8}})
    project.sync()

    log_in(page, f"/manage/{project.id}", site.secrets["webhook"])
    expect(page.get_by_role("alert")).to_contain_text("not the password")
    log_in(page, f"/manage/{project.id}", site.secrets["manager"])
    expect(page.get_by_text("2 of 2 items")).to_be_visible()
    expect(page.locator(".headline")).to_contain_text("Too little evidence")
    card = site.task(project.status().review_project, "Ada")
    assert page.get_by_role("link", name=items[0].text).get_attribute("href").endswith(f"?task={card['id']}")

    def open_report():
        page.get_by_role("link", name="Open today's report").click()
        expect(page.get_by_role("heading", name="What the model does not know")).to_be_visible()
        expect(page.locator("body")).to_contain_text(HOSTILE)
        assert page.locator("img").count() == 0
        page.goto(f"/manage/{project.id}")

    open_report()
    row = page.get_by_role("row").filter(has_text=HOSTILE)
    row.get_by_role("button", name="Exclude").click()
    expect(row).to_contain_text("excluded by a manager")
    eventually(lambda: site.flag(project.id, "joined") == "" and not site.task(project.id, "joined")["is_labeled"])
    open_report()
    expect(page.get_by_role("row", name="Items complete").get_by_role("cell")).to_have_text(["2", "1"])
    expect(page.get_by_role("columnheader").filter(has_text=project.status().model_version)).to_have_count(2)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").first.click()
    assert "What the model does not know" in download.value.path().read_text()

    row.get_by_role("button", name="Reinstate").click()
    eventually(lambda: site.flag(project.id, "joined") == "Model disagrees")
    page.reload()
    page.screenshot(path="test-results/manager.png", full_page=True)
    page.get_by_role("button", name="Log out").click()
    page.goto(f"/manage/{project.id}/report")
    expect(page.get_by_label("Password")).to_be_visible()


@pytest.mark.slow
def test_training_starts_from_nothing_and_a_later_version_waits_for_approval(site, page, tmp_path):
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
    log_in(page, f"/manage/{project.id}", site.secrets["manager"])
    page.get_by_role("button", name="Train a new version").click()
    (second,) = eventually(lambda: (s := project.status()).failed_jobs or s.models_waiting, seconds=300)
    assert project.status().model_version == first
    page.reload()
    expect(page.locator(".item").filter(has_text="waits for approval")).to_contain_text(project.models()[1].comparison)
    page.screenshot(path="test-results/approval.png", full_page=True)
    page.get_by_role("button", name="Approve and use").click()
    expect(page.get_by_text(f"Every figure is for model version {second}")).to_be_visible()
    eventually(lambda: project.status().progress.unexplained == 0)
    assert project.diagnose().summary.models == [second]

    page.get_by_role("button", name=f"Roll back to {first}").click()
    expect(page.get_by_text(f"Every figure is for model version {first}")).to_be_visible()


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


@pytest.mark.slow
def test_fifteen_choices_fit_the_screen_and_each_has_a_key(site, person, tmp_path):
    labels = {f"relation_{n}": f"Is {{subject}} tied to {{object}} in way {n}?" for n in range(1, 14)}
    labels[HOSTILE] = HOSTILE
    item = pair("a", "Ada has long advised Acme.")
    project = site.project([item], model=None, labels=labels, groups=(), examples=())
    annotator = person("annotator")
    annotator.start_labeling(project.id)
    expect(annotator.page.get_by_role("radio")).to_have_count(15 + 2)
    annotator.choose("t", "in way 13")
    annotator.choose("y", "onerror")
    expect(annotator.page.get_by_text("Highlight the words that show it")).to_be_in_viewport()
    expect(annotator.sentence).to_be_in_viewport()
    annotator.drag_over("advised")
    annotator.page.screenshot(path="test-results/choices.png")
    annotator.submit()
    assert exported(project, tmp_path)["a"]["aggregate"]["label"] == HOSTILE


def test_a_long_document_with_a_query_keeps_its_choices_in_view(site, person, tmp_path):
    filler = " ".join(f"Sentence {n} goes on about the weather and the parking." for n in range(300))
    item = instance_from_text("long", f"A lovely start. {filler} Then the soup came cold.", query="Was the meal good?")
    kind = {"task": "classification", "labels": ["Good", "Bad"], "groups": (), "examples": ()}
    project = site.project([item], model="sentiment", blind_share=1, **kind)
    annotator = person("annotator")
    annotator.start_labeling(project.id)
    expect(annotator.page.get_by_text("Was the meal good?")).to_be_in_viewport()
    annotator.choose("1", "Good")
    expect(annotator.page.get_by_role("radio", name="Bad")).to_be_in_viewport()
    annotator.page.locator(".sk-text").evaluate("box => box.scrollTo(0, box.scrollHeight)")
    annotator.drag_over("came cold")
    annotator.page.screenshot(path="test-results/long.png")
    annotator.submit()
    ((start, end),) = exported(project, tmp_path)["long"]["aggregate"]["highlights"]
    assert item.text[start:end] == "came cold"
    eventually(lambda: site.flag(project.id, "lovely") == "Model disagrees")
