"""Verdicts, and what follows from them."""

import json
from random import Random

import pytest
from playwright.sync_api import expect

from shouldknow.analysis.core.records import FlagKind, Judgment
from tests.e2e.harness import MODELS, choice, eventually, exported, pair
from tests.studies import FILLER


def flagged_project(site, texts, label="works_for"):
    instances = [pair(id, text, subject=text.split()[0]) for id, text in texts.items()]
    judgments = [Judgment(i.id, "kim", label, frozenset({0, 2})) for i in instances]
    project = site.project(instances, judgments=judgments)
    project.sync()
    return project, project.status().review_project


def test_near_duplicates_share_a_card_and_its_verdict(site, tmp_path):
    texts = {"a": "Ada reportedly joined Acme.", "b": "Bo reportedly joined Acme!", "c": "Cy founded and runs Acme."}
    project, review = flagged_project(site, texts)
    cards = site.tasks(review)
    assert [(card["data"]["text"], card["data"]["similar"]) for card in cards] == [(texts["a"], 1), (texts["c"], 0)]

    site.submit(cards[0], [choice("verdict", "model_wrong")])
    eventually(lambda: [task["data"]["flag"] for task in site.tasks(project.id)] == ["", "", "Model disagrees"])
    assert [item["aggregate"]["verdict"] for item in exported(project, tmp_path).values()] == ["model_wrong"] * 2 + [
        None
    ]
    site.submit(cards[1], [choice("verdict", "label_wrong"), choice("right_label", "founded")])
    figures = project.diagnose().summary.flags[FlagKind.MODEL_DISAGREES]
    assert (figures.open, figures.reviewed, figures.upheld) == (0, 3, 2)


def test_a_verdict_can_be_withdrawn_and_outlives_its_card_and_project(site, tmp_path):
    project, review = flagged_project(site, {"a": "Ada reportedly joined Acme."})
    (card,) = site.tasks(review)
    verdict = site.submit(card, [choice("verdict", "dismiss")])
    eventually(lambda: site.flag(project.id, "Ada") == "")
    site.api("DELETE", f"annotations/{verdict['id']}")
    eventually(lambda: site.flag(project.id, "Ada") == "Model disagrees")

    site.submit(site.task(review, "Ada"), [choice("verdict", "guideline_gap")])
    eventually(lambda: site.flag(project.id, "Ada") == "")
    site.api("DELETE", f"projects/{review}/")
    project.sync()
    assert site.flag(project.id, "Ada") == ""
    assert site.tasks(project.status().review_project) == []
    assert exported(project, tmp_path)["a"]["aggregate"]["verdict"] == "guideline_gap"

    copy = site.project()
    copy.import_data(tmp_path / "export.jsonl")
    copy.sync()
    assert (copy.flags(), copy.status().progress.verdicts) == ([], 1)


def test_a_new_model_reopens_only_what_it_changes(site):
    texts = {"same": "Ada reportedly met Acme.", "changed": "Bo hired lawyers against Acme."}
    project, review = flagged_project(site, texts, label="no_relation")
    for card in site.tasks(review):
        site.submit(card, [choice("verdict", "model_wrong")])
    assert project.flags() == []

    site.cli("project", "create", "--project", project.id, "--model", f"{MODELS}:retrained")
    project.sync()
    assert [task["data"]["flag"] for task in site.tasks(project.id)] == ["", "Model disagrees"]
    assert [card["data"]["text"] for card in site.tasks(review) if not card["annotations"]] == [texts["changed"]]


def test_a_reviewed_item_becomes_a_training_task_and_a_honeypot(site):
    project, review = flagged_project(site, {"a": "Ada reportedly joined Acme."})
    hint = {"from_name": "comment", "to_name": "text", "type": "textarea", "value": {"text": ["Joining is work."]}}
    result = [choice("verdict", "model_wrong"), choice("extras", "training", "honeypot"), hint]
    verdict = site.submit(site.task(review, "Ada"), result)
    eventually(lambda: (p := project.status().progress).training_tasks == p.honeypots == 1)
    training = project.status().training_project
    assert (len(site.tasks(project.id)), project.status().progress.items) == (2, 1)

    site.annotate(site.task(training, "Ada"), "founded", "reportedly", user=site.user("trainee"))
    eventually(lambda: "Joining is work." in json.dumps(site.tasks(training)))

    site.api("PATCH", f"annotations/{verdict['id']}", {"result": result[:1]})
    eventually(lambda: (p := project.status().progress).training_tasks == p.honeypots == 0)
    assert len(site.tasks(project.id)) == 1


@pytest.mark.slow
def test_flags_of_one_cause_name_it_and_share_a_card_until_the_model_changes(site, person):
    rng, instances, judgments = Random(0), [], []
    for n in range(105):
        label, cue = (("founded", "founded"), ("no_relation", "met"), ("no_relation", "saw"))[n % 3]
        ending = " ".join(rng.sample(FILLER, 4))
        instances.append(pair(f"item{n}", f"Ada {cue} Acme{' reportedly' * (n % 5 == 0)} {ending}."))
        judgments.append(Judgment(f"item{n}", "kim", label, frozenset({0, 1, 2} if label == "founded" else ())))
    project = site.project(instances, judgments=judgments)
    project.sync()
    errors = [row for row in project.flags() if row["kind"] == "model_disagrees"]
    finding = project.diagnose().summary.findings.ranked[0]
    assert finding.words == ("reportedly",)
    assert [(row["finding"], row["cause"]) for row in errors] == [(finding.id, finding.claim)] * 14

    review = project.status().review_project
    (card,) = (card for card in site.tasks(review) if card["data"]["flag"] == "Model disagrees")
    assert card["data"]["similar"] == 13 and finding.id in card["data"]["reason"]
    manager = person("maria")
    manager.label_all(review)
    expect(manager.page.get_by_text("these 13 items with the same cause")).to_be_visible()
    site.submit(card, [choice("verdict", "model_wrong")])
    eventually(lambda: all(row["kind"] != "model_disagrees" for row in project.flags()))

    site.cli("project", "create", "--project", project.id, "--model", f"{MODELS}:relations")
    project.sync()
    assert not any(row["finding"] for row in project.flags())
