"""Honeypots, training and who counts, with scripted annotators."""

import json

from shouldknow.analysis.core.records import Dataset
from tests.e2e.harness import eventually, exported, pair


def barred(project):
    return {row.name: row.barred for row in project.status().annotators}


def test_nothing_in_label_studio_gives_a_honeypot_or_a_gold_label_away(site):
    work = [pair(f"work-{n}", f"Ada {n} works at Acme", label="works_for") for n in range(30)]
    pots = [pair(f"pot-{n}", f"Ada {n} runs Acme", label="founded", meta={"hint": "secret"}) for n in range(10)]
    project = site.project(model=None)
    project.import_data(Dataset(tuple(work)), honeypots=Dataset(tuple(pots)))
    tasks = site.tasks(project.id)
    places = [n for n, task in enumerate(tasks) if "runs" in task["data"]["text"]]
    assert len(places) == 10
    assert places[-1] - places[0] > 9

    def look(task):
        own = ("id", "inner_id", "created_at", "updated_at", "data")
        data = task["data"] | dict.fromkeys(("text", "html")) | {"item": len(task["data"]["item"])}
        return json.dumps([data, {key: value for key, value in task.items() if key not in own}])

    assert len(set(map(look, tasks))) == 1
    assert not [word for word in ("pot-", "work-", "secret") if word in json.dumps(tasks)]


def test_failing_honeypots_sends_work_back_out_and_recovering_restores_it(site, tmp_path):
    pots = [pair(str(n), f"Ada {n} founded Acme", label="founded") for n in range(4)]
    project = site.project([pair("work", "Ada reportedly joined Acme")], quality={"honeypot_minimum": 2})
    project.import_data(honeypots=Dataset(tuple(pots)))
    user = site.user("careless")
    site.annotate(site.task(project.id, "joined"), "works_for", "joined", user=user)
    eventually(lambda: site.flag(project.id, "joined") == "Model disagrees")

    for n, label in enumerate(["founded", "works_for"]):
        site.annotate(site.task(project.id, f"Ada {n}"), label, user=user)
    eventually(lambda: site.flag(project.id, "joined") == "" and not site.task(project.id, "joined")["is_labeled"])
    assert barred(project) == {user["email"]: "only 1 of 2 honeypots right"}
    task = site.task(project.id, "joined")
    assert (task["overlap"], task["is_labeled"], len(task["annotations"])) == (2, False, 1)
    assert exported(project, tmp_path)["work"]["judgments"][0]["counts"] is False

    site.annotate(site.task(project.id, "Ada 2"), "founded", user=user)
    eventually(lambda: site.flag(project.id, "joined") == "Model disagrees")
    assert barred(project) == {user["email"]: None}
    assert site.task(project.id, "joined")["is_labeled"]


def test_a_task_sent_back_reaches_another_annotator(site):
    careless = site.user("careless")
    project = site.project([pair("a", "Ada met Acme")], model=None, quality={"exclude": [careless["email"]]})
    task = site.task(project.id, "Ada")
    site.annotate(task, "founded", user=careless)
    eventually(lambda: not site.task(project.id, "Ada")["is_labeled"])
    assert site.api("GET", f"projects/{project.id}/next")["id"] == task["id"]


def test_work_counts_once_training_is_passed_at_the_first_try(site):
    project = site.project([pair("a", "Ada met Acme"), pair("b", "Ada left Acme")], model=None)
    veteran, newcomer = site.user("veteran"), site.user("newcomer")
    site.annotate(site.task(project.id, "met"), "no_relation", user=veteran)
    project.import_data(training=Dataset((pair("1", "Ada founded Acme", label="founded"),)))
    training = project.status().training_project
    lesson = site.task(training, "founded")

    site.annotate(site.task(project.id, "left"), "works_for", "left", user=newcomer)
    mistake = site.annotate(lesson, "works_for", user=newcomer)
    eventually(lambda: len(site.tasks(training)) == 2)
    (result,) = (task for task in site.tasks(training) if task["id"] != lesson["id"])
    eventually(lambda: not site.task(training, "result")["is_labeled"])
    assert "You did not pass: 0 of 1 right" in result["data"]["note"]
    assert site.api("GET", f"projects/{training}/next")["id"] == lesson["id"]
    site.annotate(lesson, "cant_tell", was_cancelled=True)
    assert site.api("GET", f"projects/{training}/next")["id"] == lesson["id"], "another person's result was served"
    mistake["result"][0]["value"]["choices"] = ["founded"]
    site.api("PATCH", f"annotations/{mistake['id']}", {"result": mistake["result"]})
    project.sync()
    assert barred(project) == {veteran["email"]: None, newcomer["email"]: "has not passed training (0 of 1 right)"}
    assert [task["is_labeled"] for task in site.tasks(project.id)] == [True, False]

    site.api("DELETE", f"annotations/{mistake['id']}")
    eventually(lambda: len(site.tasks(training)) == 1)
    site.annotate(lesson, "founded", user=newcomer)
    eventually(lambda: site.task(project.id, "left")["is_labeled"])
    assert barred(project)[newcomer["email"]] is None
