"""Spending a budget: the evaluation set, partial overlap, likely errors, and a scheme that changes."""

import pytest

from shouldknow.analysis.core.errors import ShouldKnowError
from shouldknow.analysis.core.records import Dataset, Judgment
from tests.e2e.harness import Site, choice, eventually, exported, highlighted, pair


def pool(documents=40):
    texts = ("Ada works at Acme, {}.", "Ada reportedly joined Acme, {}.", "Ada visited Acme, {}.")
    items = (
        pair(f"{d}-{n}", text.format(f"{d}-{n}"), group=f"doc{d}")
        for d in range(documents)
        for n, text in enumerate(texts)
    )
    return Dataset(tuple(items))


def test_the_evaluation_set_is_frozen_blind_and_keeps_its_documents_to_itself(site, tmp_path):
    project, items = site.project(analysis={"targets": {"precision": 0.9}}), pool()
    assert project.import_data(items, evaluation=8).evaluation == 8
    assert project.import_data(items, evaluation=8).tasks == 0
    first = exported(project, tmp_path)
    assert all(item["meta"] == {"evaluation": True} for item in first.values())
    assert [site.prediction(task) for task in site.tasks(project.id)[:3]] == [None] * 3

    documents = {item["group"] for item in first.values()}
    chosen = project.select(items, 200, embedder=None)
    assert 30 < len(chosen.instances) < 112 and not documents & {item.group for item in chosen.instances}
    added = project.import_data(items)
    assert (added.tasks, added.held_out) == (len(chosen.instances), 112 - len(chosen.instances))

    site.annotate(site.task(project.id, f" {next(iter(first))}."), "born_in", "Ada")
    project.sync()
    assert [row for row in project.flags() if row["id"] in first] == []
    assert not first.keys() & project.diagnose().flags.keys()
    readiness = project.status().readiness
    assert readiness.items == 1 and readiness.headline.startswith("Too little evidence")
    assert project.diagnose().summary.readiness.headline == readiness.headline


def test_only_a_share_of_the_tasks_gets_several_annotators(site):
    items = pool(8).instances
    project = site.project(items, model=None, overlap=3, overlap_share=0.25)
    overlaps = [task["overlap"] for task in site.tasks(project.id)]
    assert overlaps == [project.file.overlap_of(item) for item in items]
    assert 2 <= overlaps.count(3) <= 10 and set(overlaps) == {1, 3}
    for overlap in (1, 3):
        site.annotate(site.tasks(project.id)[overlaps.index(overlap)], "works_for")
    eventually(lambda: (p := project.status().progress).judgments == 2 and p.complete == 1)


def test_likely_errors_get_a_tab_spare_blind_tasks_and_anchor_their_judgments(site, tmp_path):
    texts = ("Ada works at Acme, case {}.", "Ada reportedly joined Acme, case {}.")
    known = [pair(f"k{n}", texts[n % 2].format(n)) for n in range(40)]
    waiting = [pair(f"w{n}", texts[n % 2].format(f"w{n}")) for n in range(10)]
    judgments = [Judgment(item.id, "kim", "works_for", frozenset({1 + n % 2})) for n, item in enumerate(known)]
    project = site.project(known + waiting, judgments=judgments, likely_errors=50, blind_share=0.3, open_flags=1)
    project.sync()

    def foreseen():
        return {t["data"]["text"]: t["data"] for t in site.tasks(project.id) if "Likely error" in t["data"]["flag"]}

    risky = [item for item in waiting[1::2] if not project.file.is_blind(item)]
    assert 0 < len(risky) < 5 and set(foreseen()) == {item.text for item in risky}
    shown = foreseen()[risky[0].text]
    assert shown["risk"] > 0.5 and shown["reason"] and shown["note"] == ""
    assert "Likely errors" in [view["data"]["title"] for view in site.api("GET", "dm/views/", project=project.id)]

    site.annotate(site.task(project.id, risky[0].text), "founded", "reportedly")
    eventually(lambda: risky[0].text not in foreseen())
    assert exported(project, tmp_path)[risky[0].id]["judgments"][0]["origin"] == "edited"


def test_flags_can_stay_out_of_the_tasks(site):
    item = pair("a", "Ada reportedly joined Acme.")
    project = site.project([item], judgments=[Judgment("a", "kim", "works_for")], flags_in_tasks=False)
    before = site.task(project.id, "Ada")["updated_at"]
    project.sync()
    assert site.task(project.status().review_project, "Ada")["data"]["flag"] == "Model disagrees"
    assert (site.flag(project.id, "Ada"), site.task(project.id, "Ada")["updated_at"]) == ("", before)


def annotations(site, project):
    return [(a["id"], a["result"], a["updated_at"]) for task in site.tasks(project.id) for a in task["annotations"]]


def test_merged_labels_are_read_through_the_mapping_and_nothing_is_rewritten(site, tmp_path):
    items = [pair("a", "Ada reportedly joined Acme."), pair("b", "Ada founded Acme.", label="founded")]
    project = site.project(items, judgments=[Judgment("a", "kim", "works_for", frozenset({1}))])
    project.sync()
    assert site.flag(project.id, "joined") == "Model disagrees"
    before = annotations(site, project)

    labels = {name: label for name, label in project.file.labels.items() if name not in ("works_for", "founded")}
    merged = {"groups": (), "examples": (), "labels": labels | {"member_of": {"replaces": ["works_for", "founded"]}}}
    with pytest.raises(ShouldKnowError, match="does not offer"):
        site.connection.create_project(project.file.changed(**merged | {"labels": labels}))
    site.connection.create_project(project.file.changed(**merged))
    project.sync()

    read = exported(project, tmp_path)
    assert (
        read["a"]["judgments"][0]["label"] == read["a"]["aggregate"]["predicted"] == read["b"]["label"] == "member_of"
    )
    assert (site.flag(project.id, "joined"), annotations(site, project)) == ("", before)
    assert "member_of" in [option["value"] for option in site.task(project.id, "founded")["data"]["options"]]
    (prefill,) = site.api("GET", f"projects/{project.id}/next")["predictions"]
    assert prefill["result"][0]["value"]["choices"] == ["member_of"]
    assert len(site.tasks(project.id)) == 2


def test_a_new_label_sends_out_again_only_the_items_that_it_may_fit(site, tmp_path):
    items = {
        pair("fits", "Ada bought into Acme."): "no_relation",
        pair("settled", "Ada works at Acme."): "works_for",
        pair("types", "Ada left Paris.", object="Paris", types=("Person", "Place")): "no_relation",
    }
    project = site.project(list(items), judgments=[Judgment(i.id, "kim", label) for i, label in items.items()])
    before = annotations(site, project)
    file = project.file.changed(
        labels=project.file.labels | {"invests_in": {"takes_from": "no_relation"}},
        groups=(*project.file.groups, {"subject": "Person", "object": "Organization", "labels": "invests_in"}),
    )
    for _ in range(2):
        site.connection.create_project(file)
    (again,) = [task for task in site.tasks(project.id) if not task["is_labeled"]]
    assert "bought into" in again["data"]["text"] and annotations(site, project) == before
    assert "invests_in" in [option["value"] for option in again["data"]["options"]]

    site.submit(again, [choice("label", "invests_in")])
    item = exported(project, tmp_path)["fits"]
    assert [(j["label"], j.get("counts", True)) for j in item["judgments"]] == [
        ("no_relation", False),
        ("invests_in", True),
    ]
    assert item["aggregate"]["label"] == "invests_in"
    repeated = project.import_data(tmp_path / "export.jsonl")
    assert (repeated.tasks, repeated.judgments, project.status().progress.items) == (0, 0, 3)


def test_rules_from_written_explanations_label_open_tasks_and_flag_the_model(site, tmp_path):
    def item(n):
        return pair(str(n), f"Ada reportedly joined Acme in week {n}.")

    why = 'The word "joined" is between the subject and the object.'
    judgments = [Judgment(str(n), "kim", "works_for", frozenset({2}), why=why) for n in range(8)]
    project = site.project([item(n) for n in range(9)], judgments=judgments, likely_errors=5, open_flags=0)
    project.sync()
    assert "Rule disagrees" in site.flag(project.id, "week 8")

    project.export(tmp_path / "done.jsonl")
    site.cli("rules", "apply", tmp_path / "done.jsonl", "--strict", "--send", "--project", project.id)
    (sent,) = [p for p in site.task(project.id, "week 8")["predictions"] if p["model_version"] == "rules"]
    assert sent["result"][0]["value"]["choices"] == ["works_for"]


def test_a_task_deleted_soon_after_its_import_drops_out_and_a_honeypot_keeps_its_own_prefill(site, tmp_path):
    other = Site.without_backend(site, tmp_path)
    project = other.project([pair("1", "Ada founded Acme")])
    project.sync()
    check = Dataset((pair("2", "Acme hired Ada", label="works_for"),))
    project.import_data(Dataset((pair("2", "Ada reportedly left Acme"), pair("3", "Ada met Acme"))), honeypots=check)
    other.api("DELETE", f"tasks/{other.task(project.id, 'met')['id']}")
    project.sync()
    assert project.status().progress.items == 2
    for word in ("hired", "reportedly"):
        assert highlighted(other.task(project.id, word)["predictions"][0]["result"]) == [word]


def test_start_training_makes_a_linear_model_that_gives_the_prefills(site):
    verbs = {"works_for": "joined", "founded": "started"}
    made = [(pair(f"{n}{verb}", f"Ada {verb} Acme in {n}"), label) for n in range(4) for label, verb in verbs.items()]
    project = site.project(
        [pair("open", "Ada started Acme today")], model=None, explainer=None, repair={"architecture": "linear"}
    )
    judgments = tuple(Judgment(instance.id, "kim", label, frozenset({1})) for instance, label in made)
    project.import_data(Dataset(tuple(instance for instance, _ in made), judgments))
    site.start_training(project.id)
    version = eventually(lambda: (s := project.status()).failed_jobs or s.model_version, seconds=300)
    prediction = site.prediction(site.task(project.id, "today"))
    assert prediction["model_version"] == version
    assert prediction["result"][0]["value"]["choices"] == ["founded"]
    assert "started" in [region["value"].get("text") for region in prediction["result"]]
