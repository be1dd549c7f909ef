"""Judgments, verdicts and gold labels stay with the people and the texts that they belong to."""

import json
from dataclasses import replace

import pytest
from sqlalchemy import delete

from shouldknow import read_data
from shouldknow.analysis.core.records import Dataset, Decision, Judgment, Verdict
from shouldknow.ls_backend.project import lifecycle
from shouldknow.ls_backend.store import tables
from shouldknow.ls_backend.store.projects import Attachment
from shouldknow.ls_backend.store.tasks import VerdictRecord
from tests.e2e.harness import MODELS, SENTIMENT, Site, choice, exported, mood, own_project, pair


def data(*instances, judgments=(), verdicts=()):
    return Dataset(instances, tuple(judgments), tuple(verdicts))


@pytest.mark.parametrize("stored_by_release", [False, True])
def test_people_who_are_removed_keep_their_names_votes_and_exclusions(quiet, tmp_path, stored_by_release):
    project = quiet.project([pair("a", "Ada founded Acme")], model=None, overlap=3)
    people = [quiet.user(name) for name in ("ann", "cy", "di", "bob")]
    for user, label in zip(people, ["founded"] * 3 + ["works_for"], strict=True):
        quiet.annotate(quiet.task(project.id, "Ada"), label, user=user)
    store = quiet.connection._workspace.store
    store.of(project.id).save_override(people[3]["email"], False)
    project.sync()
    before = exported(project, tmp_path)
    assert before["a"]["aggregate"]["votes"] == {"founded": 3}

    for user in people[:2]:
        quiet.api("DELETE", f"users/{user['id']}/")
    organization = quiet.api("GET", "current-user/whoami")["active_organization"]
    for user in people[2:]:
        quiet.api("DELETE", f"organizations/{organization}/memberships/{user['id']}/")
    if stored_by_release:
        with store.engine.begin() as connection:
            connection.execute(delete(tables.users))
    project = Site(quiet.home).connection.project(project.id)
    project.sync(full=True)
    assert exported(project, tmp_path) == before
    assert quiet.task(project.id, "Ada")["is_labeled"]


def test_people_who_were_deleted_before_we_met_them_stay_apart(quiet, tmp_path):
    project = quiet.project([pair("a", "Ada founded Acme")], model=None)
    for name in ("ann", "cy"):
        quiet.annotate(quiet.task(project.id, "Ada"), "founded", user=(user := quiet.user(name)))
        quiet.api("DELETE", f"users/{user['id']}/")
    assert exported(project, tmp_path)["a"]["aggregate"]["votes"] == {"founded": 2}


def disputed(site, **settings):
    """A project whose one card is displaced when the item `urgent` is imported."""
    mild, urgent = pair("mild", "Ada founded Acme on a rainy day."), pair("urgent", "Ada reportedly joined Acme.")
    project = site.project([mild], judgments=[Judgment("mild", "kim", "founded", frozenset({0, 2, 5}))], **settings)
    project.sync()

    def displace():
        project.import_data(data(urgent, judgments=[Judgment("urgent", "kim", "works_for")]))
        project.sync()
        return site.task(review, "reportedly")

    review = project.status().review_project
    return project, site.task(review, "rainy"), displace


def verdicts(project, folder):
    return {id: line["aggregate"]["verdict"] for id, line in exported(project, folder).items()}


def test_a_card_with_a_draft_is_not_displaced(quiet, tmp_path):
    project, card, displace = disputed(quiet, open_flags=1)
    quiet.api("POST", f"tasks/{card['id']}/drafts", {"result": [choice("verdict", "dismiss")]})
    assert displace()["id"] != card["id"]
    quiet.submit(card, [choice("verdict", "dismiss")])
    assert verdicts(project, tmp_path) == {"mild": "dismiss", "urgent": None}


def test_a_verdict_goes_to_the_item_that_the_editor_showed(quiet, tmp_path):
    project, card, displace = disputed(quiet, open_flags=1)
    other = displace()
    assert other["id"] != card["id"]
    shown = {"from_name": "shown", "to_name": "text", "type": "textarea", "value": {"text": [card["data"]["members"]]}}
    quiet.submit(other, [shown, choice("verdict", "dismiss")])
    project.sync()
    assert verdicts(project, tmp_path) == {"mild": "dismiss", "urgent": None}
    waiting = [task for task in quiet.tasks(project.status().review_project) if not task["annotations"]]
    assert [task["data"]["text"] for task in waiting] == [other["data"]["text"]]


def test_another_text_under_an_id_inherits_no_verdict(quiet, tmp_path):
    project, card, _ = disputed(quiet)
    quiet.submit(card, [choice("verdict", "label_wrong"), choice("right_label", "works_for")])
    project.sync()
    quiet.api("DELETE", f"tasks/{quiet.task(project.id, 'rainy')['id']}/")
    project.import_data(data(pair("mild", "Ada left Acme")))
    project.sync(full=True)
    assert verdicts(project, tmp_path) == {"mild": None}

    id = own_project(quiet, SENTIMENT, {"review": "Cold soup"})
    (task,) = quiet.tasks(id)
    workspace = quiet.connection._workspace
    record = lifecycle.attach_project(workspace, id, Attachment(), None, None)
    verdict = Verdict(str(task["id"]), Decision.LABEL_WRONG, label="Bad")
    workspace.store.of(id).replace_verdicts("card", [VerdictRecord(verdict=verdict, at=record.created_at)])
    assert verdicts(quiet.connection.project(id), tmp_path) == {str(task["id"]): "label_wrong"}
    quiet.api("PATCH", f"tasks/{task['id']}/", {"data": {"review": "Lovely bread"}})
    assert verdicts(quiet.connection.project(id), tmp_path) == {str(task["id"]): None}


def test_a_starred_annotation_is_gold_live_as_in_label_studios_export(quiet, tmp_path):
    id = own_project(quiet, SENTIMENT, {"review": "Lovely, in a way"})
    (task,) = quiet.tasks(id)
    answers = [quiet.submit(task, [mood(label)], user=quiet.user("rater")) for label in ("Good", "Good", "Bad")]
    lifecycle.attach_project(quiet.connection._workspace, id, Attachment(), None, None)
    for starred, gold in ((True, "Bad"), (False, None)):
        quiet.api("PATCH", f"annotations/{answers[2]['id']}/", {"ground_truth": starred})
        (tmp_path / "theirs.json").write_text(json.dumps(quiet.api("GET", f"projects/{id}/export", exportType="JSON")))
        (ours,) = exported(quiet.connection.project(id), tmp_path).values()
        assert ours["aggregate"]["gold"] == read_data(tmp_path / "theirs.json").instances[0].label == gold


def test_importing_again_adds_verdicts_and_keeps_the_gold_label(quiet, tmp_path):
    item = pair("a", "Ada founded Acme", label="works_for")
    kim = Verdict("a", Decision.LABEL_WRONG, "kim", "founded", frozenset({0, 1, 2}))
    lee = Verdict("a", Decision.DISMISS, "lee")
    project = quiet.project(model=None)
    project.import_data(data(item))
    # As earlier stores hold it, under a key that says nothing of its content.
    held = VerdictRecord(verdict=kim, at="2000-01-01T00:00:01Z")
    quiet.connection._workspace.store.of(project.id).replace_verdicts("imported 0123456789abcdef", [held])
    for given in ([lee], [kim], [kim, lee, kim]):
        project.import_data(data(item, verdicts=given))
    line = exported(project, tmp_path)["a"]
    assert [verdict["reviewer"] for verdict in line["verdicts"]] == ["kim", "lee", "kim"]
    assert (line["label"], line["aggregate"]["gold"]) == ("founded", "works_for")
    project.import_data(tmp_path / "export.jsonl")
    assert exported(project, tmp_path)["a"] == line


def test_an_export_reads_back_whatever_was_submitted(quiet, tmp_path):
    items = [pair("a", "Ada founded Acme", meta={"score": float("nan")}), pair("b", "Ada left Acme")]
    project = quiet.project(items, model=None, overlap=2)
    for label, seconds in (("founded", -3.5), ("", 1), ("x" * 2000, 1)):
        quiet.annotate(quiet.task(project.id, "founded"), label, user=quiet.user("script"), lead_time=seconds)
    project.export(tmp_path / "export.jsonl")
    read = read_data(tmp_path / "export.jsonl")
    assert [(j.label, j.seconds) for j in read.judgments] == [("founded", None), ("x" * 2000, 1)]
    assert (read.by_id["a"].meta, read.unfinished) == ({"score": None}, {"b"})


def test_no_copy_of_a_text_is_both_evaluated_and_worked_on_or_shown(quiet):
    def copy(id, text, **fields):
        return pair(id, text, label="founded", group=f"doc-{id}", **fields)

    project = quiet.project([copy("work", "Ada founded Acme.")], model=None)
    project.import_data(training=data(copy("shown", "Ada built Acme.")))
    pool = [copy("a", "Ada  FOUNDED Acme ."), copy("b", "Ada built Acme."), copy("c", "Ada began Acme.")]
    assert project.import_data(data(*pool), evaluation=3).evaluation == 1
    again = data(replace(pool[2], id="d", group="another"))
    added = project.import_data(again, training=again, honeypots=again)
    assert (added.tasks, added.training, added.honeypots, added.held_out) == (0, 0, 0, 3)
    fresh = copy("e", "Ada started Acme.")
    assert project.select(data(*again.instances, fresh), 2, embedder=None).by_id.keys() == {"e"}


def test_attaching_again_keeps_what_changed_while_the_model_loaded(quiet, monkeypatch):
    id, workspace = own_project(quiet, SENTIMENT, {"review": "Fine"}), quiet.connection._workspace
    lifecycle.attach_project(workspace, id, Attachment(), None, None)
    load = lifecycle.prepared

    def slowly(*arguments):
        monkeypatch.undo()
        workspace.store.of(id).save_override("spammer", False)
        quiet.connection.project(id).use_model(f"{MODELS}:sentiment")
        return load(*arguments)

    monkeypatch.setattr(lifecycle, "prepared", slowly)
    record = lifecycle.attach_project(workspace, id, Attachment(), None, None)
    assert record.overrides == {"spammer": False}
    assert record.model.source.endswith(":sentiment")
