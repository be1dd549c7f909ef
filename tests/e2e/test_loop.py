"""Annotations in, flags out, against real Label Studio, Redis and a worker."""

import json

import pytest

from shouldknow.analysis.core.errors import ShouldKnowError
from shouldknow.analysis.core.records import Dataset, Judgment, Origin
from shouldknow.ls_backend.api import connect
from shouldknow.ls_backend.queues import LANES
from shouldknow.ls_config.client import PAGE_SIZE
from tests.e2e.harness import MODELS, eventually, exported, highlighted, pair

WRONG_REASONS = "Right for the wrong reasons"


def test_a_flag_follows_an_annotation_through_change_and_deletion(site):
    project = site.project([pair("a", "Ada reportedly set up Acme.")])
    review = project.status().review_project
    task = site.task(project.id, "Ada")
    site.api("PATCH", f"tasks/{task['id']}", {"data": task["data"] | {"theirs": [1, 2]}})

    annotation = site.annotate(task, "founded", "set up")
    eventually(lambda: site.flag(project.id, "Ada") == WRONG_REASONS)
    data = site.task(project.id, "Ada")["data"]
    assert (data["theirs"], data["text"], data["priority"]) == ([1, 2], task["data"]["text"], 80)
    assert data["review"].endswith(f"/projects/{review}/data?task={site.task(review, 'Ada')['id']}")

    annotation["result"][0]["value"]["choices"] = ["works_for"]
    site.api("PATCH", f"annotations/{annotation['id']}", {"result": annotation["result"]})
    eventually(lambda: site.flag(project.id, "Ada") == "Model disagrees")
    assert site.task(review, "Ada")["data"]["flag"] == "Model disagrees"

    site.api("DELETE", f"annotations/{annotation['id']}")
    eventually(lambda: site.flag(project.id, "Ada") == "")
    assert site.tasks(review) == []
    assert site.task(project.id, "Ada")["data"] == task["data"] | {"theirs": [1, 2]}


def test_wrong_reasons_are_tested_on_the_model_before_a_manager_sees_them(quiet):
    texts = {f"sound{n}": f"Ada, then aged {n}, hired all the staff of Acme." for n in range(20, 26)}
    sound = [pair(id, text) for id, text in texts.items()]
    lucky = pair("lucky", "Ada reportedly once more joined Acme.")
    judgments = [Judgment(i.id, "kim", "works_for", frozenset({i.words.index("hired")})) for i in sound]
    judgments.append(Judgment("lucky", "kim", "founded", frozenset({4})))
    project = quiet.project([*sound, lucky], judgments=judgments, explainer="between")
    project.sync()
    (row,) = project.flags()
    assert row["id"] == "lucky" and "Hiding its words takes it from" in row["reason"]
    assert [card["data"]["flag"] for card in quiet.tasks(project.status().review_project)] == [WRONG_REASONS]
    figures = project.diagnose().summary.wrong_reasons
    assert (figures.confirmed, figures.refuted, figures.untested) == (1, 6, 0)


def test_nothing_shows_until_a_task_has_all_its_judgments(site):
    project = site.project([pair("a", "Ada reportedly joined Acme.")], overlap=2)
    task, first, second = site.task(project.id, "Ada"), site.user("first"), site.user("second")
    site.annotate(task, "works_for", "joined", user=first)
    site.annotate(task, "works_for", "joined", user=first)
    site.annotate(task, "works_for", user=site.user("skipper"), was_cancelled=True)
    project.sync()
    assert site.flag(project.id, "Ada") == ""
    assert not site.task(project.id, "Ada")["is_labeled"]

    site.annotate(task, "entities_wrong", user=second)
    eventually(lambda: site.flag(project.id, "Ada") == "Model disagrees; People disagree")


def test_only_the_most_urgent_flags_are_open_and_a_repeated_sync_writes_nothing(site):
    texts = {"sure": "Ada reportedly founded Acme.", "less": "Ada, born to it, left Acme.", "least": "Ada met Acme."}
    instances = [pair(id, text) for id, text in texts.items()]
    project = site.project(instances, judgments=[Judgment(id, "kim", "works_for") for id in texts], open_flags=2)
    project.sync()
    review = project.status().review_project
    assert [bool(task["data"]["flag"]) for task in site.tasks(project.id)] == [True, True, False]
    assert [row["id"] for row in project.flags()] == ["sure", "less", "least"]

    def state():
        return [(t["id"], t["updated_at"], t["data"]) for id in (project.id, review) for t in site.tasks(id)]

    before = state()
    assert "3 flags open" in site.cli("sync", "--project", project.id).stdout
    assert state() == before

    site.api("DELETE", f"tasks/{site.task(project.id, 'founded')['id']}")
    eventually(lambda: site.flag(project.id, "met") == "Model disagrees")


def test_import_keeps_annotators_adds_nothing_twice_and_round_trips(site, tmp_path):
    instances = [pair("a", "Ada founded Acme.", label="founded", meta={"source": "wire"}), pair("b", "Ada and Acme")]
    judgments = [
        Judgment("a", "kim", "founded", frozenset({1}), why="it says so", seconds=4.5),
        Judgment("a", "Léa <b>", "works_for", frozenset({0, 1, 2}), origin=Origin.ACCEPTED),
    ]
    project = site.project(instances, judgments=judgments[:1])
    project.import_data(Dataset(tuple(instances), tuple(judgments)))
    items = exported(project, tmp_path)
    assert items["a"]["judgments"] == [
        {"annotator": "kim", "label": "founded", "highlights": [[4, 11]], "why": "it says so", "seconds": 4.5},
        {"annotator": "Léa <b>", "label": "works_for", "highlights": [[0, 16]], "origin": "accepted"},
    ]
    assert (items["a"]["meta"], items["a"]["aggregate"]["tie"]) == ({"source": "wire"}, ["founded", "works_for"])

    again = json.loads(site.cli("import", tmp_path / "export.jsonl", "--project", project.id, "--json").stdout)
    assert (again["tasks"], again["judgments"], again["already_there"]) == (0, 0, 2)
    assert [len(task["annotations"]) for task in site.tasks(project.id)] == [2, 0]

    for bad, cause in ((pair("a", "Ada quit Acme."), "another text"), (pair("c", "Ada Acme", label="x"), "'x'")):
        with pytest.raises(ShouldKnowError, match=cause):
            project.import_data(Dataset((pair("new", "Ada likes Acme"), bad)))
    assert len(site.tasks(project.id)) == 2


@pytest.mark.parametrize("count", [0, PAGE_SIZE, PAGE_SIZE + 1, 2 * PAGE_SIZE])
def test_every_page_is_read(site, tmp_path, count):
    project = site.project([pair(str(n), f"Ada {n} Acme") for n in range(count)], model=None)
    assert project.export(tmp_path / "all.jsonl") == count


def test_prefills_are_stored_once_follow_the_model_and_spare_blind_tasks(site):
    project = site.project([pair(str(n), f"Acme hired Ada as number {n}") for n in range(6)], blind_share=0.5)
    blind = [project.file.is_blind(pair(str(n), "Ada Acme")) for n in range(6)]
    assert 0 < sum(blind) < 6
    assert [site.prediction(task) is None for task in site.tasks(project.id)] == blind

    def next_prefills():
        return site.api("GET", f"projects/{project.id}/next")["predictions"]

    for task in site.tasks(project.id)[: blind.index(False)]:
        site.annotate(task, "works_for", "hired")
    (first,) = next_prefills()
    assert next_prefills() == [first | {"created_ago": next_prefills()[0]["created_ago"]}]
    assert (highlighted(first["result"]), first["model_version"]) == (["hired"], project.status().model_version)
    assert 0.5 < first["score"] < 1

    site.connection.create_project(project.file, model=f"{MODELS}:retrained")
    (second,) = next_prefills()
    assert second["result"][0]["value"]["choices"] == ["founded"]
    assert [p["id"] for p in next_prefills()] == [second["id"]]
    assert [p["id"] for p in site.tasks(project.id)[blind.index(False)]["predictions"]] == [second["id"]]


def test_the_worker_explains_ahead_and_one_bad_item_holds_up_nothing(site):
    project = site.project([pair("bad", "Ada, poison, Acme"), pair("good", "Ada founded Acme")])
    state = eventually(lambda: (s := project.status()).progress.unexplained == 1 and s.failed_jobs and s)
    assert [failure.subject for failure in state.failed_jobs] == ["explain item bad"]
    assert (state.queue.workers, state.queue.unserved) == (len(LANES), [])
    assert "this text breaks the model" in site.cli("status", "--project", project.id).stdout
    assert [site.prediction(task) is None for task in site.tasks(project.id)] == [True, False]


def test_renamed_controls_are_found_and_left_alone(site):
    project = site.project([pair("a", "Ada founded Acme")])
    config = site.api("GET", f"projects/{project.id}")["label_config"]
    for old, new in (("text", "body"), ("label", "answer"), ("rationale", "marks")):
        config = config.replace(f'ame="{old}"', f'ame="{new}"')
    site.api("PATCH", f"projects/{project.id}", {"label_config": config})
    site.connection.create_project(project.file.changed(overlap=2))
    result = site.prediction(site.task(project.id, "Ada"))["result"]
    assert [(entry["from_name"], entry["to_name"]) for entry in result] == [("answer", "body"), ("marks", "body")]


def test_a_personal_token_works_like_a_legacy_one(site, tmp_path):
    project = site.project([pair("a", "Ada founded Acme")], model=None)
    token = site.api("POST", "token/")["token"]
    try:
        assert connect(site.url, token, home=site.home).project(project.id).export(tmp_path / "out.jsonl") == 1
    finally:
        site.api("POST", "token/blacklist", {"refresh": token})


def test_wrong_connections_are_named_and_leave_no_file(site, tmp_path):
    project, out = site.project(model=None), tmp_path / "out.jsonl"
    for extra, cause in (
        (("--project", project.id, "--token", "wrong"), "rejected the token"),
        (("--project", 99999), "has no project 99999"),
        (("--project", project.id, "--url", site.backend, "--token", "any"), site.backend),
    ):
        assert cause in site.cli("export", "--out", out, *extra, code=2).stderr
    assert list(tmp_path.iterdir()) == []
