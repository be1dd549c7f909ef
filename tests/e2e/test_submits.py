"""What a submit costs, and that the jobs of many at once leave what one sync after another would."""

import json
import math
import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from shouldknow.analysis.core.records import Dataset
from shouldknow.ls_backend.project.steps import Steps
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.queues import InlineQueue, Job, RedisQueue
from shouldknow.ls_backend.services.processes import free_port
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.store.locks import Turn
from shouldknow.ls_backend.store.tasks import Role
from tests.e2e.faults import Subject
from tests.e2e.harness import MODELS, SENTIMENT, Site, choice, eventually, own_project, pair, up_beside
from tests.e2e.postgres import postgres
from tests.e2e.relay import relay

slow = pytest.mark.slow


class Jobs:
    """Runs a project's jobs by hand, through a relay that lists their requests."""

    def __init__(self, subject, server):
        self.subject, self.server, self.queue, self.requests = subject, server, InlineQueue(), []
        settings = Settings.load(home=subject.site.home, url=server.url, token=subject.site.token)
        settings.studio_public_url = subject.site.url
        self.steps = Steps(Workspace(settings), self.queue)
        self.store = self.steps.workspace.store.of(subject.id)
        server.spoil = lambda method, path, headers: self.requests.append(method)

    def take_up(self, *tasks, project=None):
        """Returns the methods of the requests that the tasks' jobs made, with all that followed them."""
        self.requests.clear()
        for task in tasks:
            self.queue.submit(Job("sync_task", (self.subject.id, project or self.subject.id, task["id"])))
        while job := self.queue.take():
            self.steps.run(job)
        return list(self.requests)

    def overtake(self, meanwhile):
        """Holds the next listing of tasks back until `meanwhile` has run."""
        waiting = [meanwhile]

        def late(path, answer):
            if path.startswith("/api/tasks/?") and waiting:
                waiting.pop()()
            return answer

        self.server.rewrite = late


@pytest.fixture
def jobs(quiet):
    with relay(quiet.url) as server:
        yield Jobs(Subject(quiet, 6), server)


def test_a_submit_costs_one_request_and_its_flag_three(jobs, monkeypatch):
    monkeypatch.setattr("shouldknow.ls_backend.project.workspace._TRUSTED_SECONDS", math.inf)
    subject, tasks = jobs.subject, jobs.subject.tasks
    # The first job also looks up the project and its people.
    subject.annotate(0)
    jobs.take_up(tasks[0])
    subject.site.annotate(tasks[1], "founded", "reportedly")
    assert jobs.take_up(tasks[1]) == ["GET"]
    subject.annotate(2)
    assert jobs.take_up(tasks[2]) == ["GET", "POST", "GET", "PATCH"]
    # Submits that wait together share the import of their cards.
    for number in (3, 4, 5):
        subject.annotate(number)
    assert jobs.take_up(*tasks[3:]) == ["GET"] * 3 + ["POST"] + ["GET", "PATCH"] * 3
    assert [bool(task["data"]["flag"]) for task in subject.site.tasks(subject.id)] == [True, False, *[True] * 4]


def test_a_reading_that_is_overtaken_undoes_nothing(jobs):
    subject, site, tasks = jobs.subject, jobs.subject.site, jobs.subject.tasks

    def labels(number):
        return [s.judgment.label for task in jobs.store.work([str(number)]) for s in task.submissions]

    subject.annotate(0)
    jobs.overtake(lambda: (site.annotate(tasks[0], "born_in", user=site.user("b")), jobs.take_up(tasks[0])))
    jobs.take_up(tasks[0])
    assert labels(0) == ["works_for", "born_in"]

    # The later reading finds the task as the store has it, and so stores nothing.
    jobs.take_up(tasks[1])
    made = subject.annotate(1)
    jobs.overtake(lambda: (site.api("DELETE", f"annotations/{made['id']}"), jobs.take_up(tasks[1])))
    jobs.take_up(tasks[1])
    assert labels(1) == []

    (card,) = site.tasks(subject.review)
    verdict = [choice("verdict", "dismiss")]
    jobs.overtake(lambda: (site.submit(card, verdict), jobs.take_up(card, project=subject.review)))
    jobs.take_up(card, project=subject.review)
    assert (len(jobs.store.verdicts()), jobs.store.cards()) == (1, [])

    subject.annotate(2)
    jobs.overtake(lambda: (site.api("DELETE", f"tasks/{tasks[2]['id']}"), jobs.take_up(tasks[2])))
    jobs.take_up(tasks[2])
    assert jobs.store.work(["2"]) == []


@slow
def test_the_model_explains_and_tests_a_flag_while_the_project_is_free(jobs, monkeypatch):
    subject, workspace, free = jobs.subject, jobs.steps.workspace, []
    subject.project.import_data(Dataset((pair("lucky", "Ada reportedly once more joined Acme."),)))
    task, load = subject.site.task(subject.id, "once more"), workspace.models.get

    def get(record):
        free.append(False)
        with workspace.store.lock(f"project-{subject.id}", wait=False):
            free[-1] = True
        return load(record)

    monkeypatch.setattr(workspace.models, "get", get)
    subject.site.annotate(task, "founded", "joined")
    jobs.take_up(task)
    assert free == [True, True]
    assert subject.site.flag(subject.id, "once more") == "Right for the wrong reasons"


class Crowd:
    """Four people on each of some items, with honeypots among them, and room for fewer flags than there will be."""

    def __init__(self, site, count):
        self.site, self.settings = site, Settings.load(home=site.home)
        cues = ("reportedly joined", "was hired by", "works at")
        items = [pair(str(n), f"Ada {cues[n % 3]}{' it' * n} Acme, case {n}.") for n in range(count)]
        self.project = site.project(items, overlap=4, open_flags=count // 4, quality={"honeypot_minimum": 1})
        self.id, self.review = self.project.id, self.project.status().review_project
        self.store = Workspace(self.settings).store.of(self.id)
        self.users, self.made = [site.user(name) for name in "abcd"], set()

    def submit(self, tasks, *meanwhile):
        """Everyone at once, and on the same tasks at about the same time."""

        def work(user):
            for task in tasks:
                cue = task["data"]["text"].split()[2 if "works" not in task["data"]["text"] else 1]
                self.made.add(self.site.annotate(task, "works_for", cue, user=user)["id"])

        with ThreadPoolExecutor(8) as pool:
            for running in [*(pool.submit(work, user) for user in self.users), *map(pool.submit, meanwhile)]:
                running.result()
        self.settle()

    def settle(self):
        queues, idle = RedisQueue(self.settings).queues.values(), []

        def is_idle():
            idle.append(not any(q.count or q.started_job_registry.get_job_count(cleanup=False) for q in queues))
            return idle[-3:] == [True] * 3

        eventually(is_idle, pause=0.1, seconds=300)

    def state(self):
        stored = [(t.key, t.submissions, t.shown_flag) for t in self.store.tasks(*Role)]
        shown = [[(t["id"], t["data"]) for t in self.site.tasks(id)] for id in (self.id, self.review)]
        return stored, self.store.cards(), self.store.verdicts(), self.store.qualifications(), shown

    def check(self):
        assert self.store.failures() == {}
        assert {s.annotation_id for task in self.store.tasks(*Role) for s in task.submissions} == self.made
        cards = [card for card in self.site.tasks(self.review) if not card["annotations"]]
        members = [member["id"] for card in cards for member in json.loads(card["data"]["members"])]
        assert sorted(members) == sorted(self.store.most_urgent(None)[: self.project.file.open_flags])
        assert len(self.store.most_urgent(None)) > len(members) > 0
        before = self.state()
        self.project.sync(full=True)
        assert self.state() == before


def test_submits_at_once_leave_what_a_full_sync_would(site):
    crowd = Crowd(site, 6)
    crowd.submit(site.tasks(crowd.id))
    crowd.check()


def test_our_label_studio_waits_for_a_writer_where_it_would_fail_and_sleep(site):
    id = own_project(site, SENTIMENT)
    with closing(sqlite3.connect(site.home / "label-studio" / "label_studio.sqlite3")) as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("wal",)
    # An import reads and then writes in one transaction.
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: site.api("POST", f"projects/{id}/import", [{"review": str(n)}]), range(8)))
    assert len(site.tasks(id)) == 8
    assert "database is locked" not in (site.home / "logs" / "label-studio.log").read_text()


@slow
@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_likewise_among_sweeps_verdicts_an_exclusion_and_a_change_of_model(site, tmp_path, monkeypatch, database):
    with ExitStack() as stack:
        env = {"SHOULDKNOW_SWEEP_SECONDS": "86400"}
        if database == "postgresql":
            stack.enter_context(postgres(port := free_port(), "ours", "secret"))
            env["SHOULDKNOW_STORE_URL"] = f"postgresql://ours:secret@127.0.0.1:{port}/postgres"
            monkeypatch.setenv("SHOULDKNOW_STORE_URL", env["SHOULDKNOW_STORE_URL"])
        stack.enter_context(up_beside(site, tmp_path, **env))
        crowd = Crowd(Site(tmp_path), 18)
        project, tasks = crowd.project, site.tasks(crowd.id)
        random.Random(0).shuffle(tasks)
        crowd.submit(tasks[:15])
        crowd.check()

        honeypot = pair("known", "Ada works for Acme, as all know.", label="works_for")
        project.import_data(Dataset(()), honeypots=Dataset((honeypot,)))
        known, card = site.task(crowd.id, "as all know"), site.tasks(crowd.review)[0]
        failing = site.user("e")
        crowd.made.add(site.annotate(tasks[15], "born_in", user=failing)["id"])
        crowd.submit(
            [*tasks[15:], known],
            lambda: crowd.made.add(site.annotate(known, "born_in", user=failing)["id"]),
            lambda: site.submit(card, [choice("verdict", "dismiss")]),
            lambda: project.use_model(f"{MODELS}:retrained"),
            lambda: project.sync(full=True),
        )
        # Only a sync fits the state to the last submits.
        RedisQueue(crowd.settings).submit(Job("sync_project", (crowd.id,)))
        crowd.settle()
        crowd.check()
        assert Workspace(crowd.settings).find(crowd.id).exclusion_reason(failing["email"])


@slow
def test_a_submit_that_is_slow_to_explain_holds_up_no_other(site, tmp_path):
    gate = tmp_path / "gate"
    gate.touch()
    try:
        subject = Subject(site, model="stalling", extra=[pair("stalled", f"Ada reportedly joined Acme <{gate}>")])
        explaining_ahead = eventually(gate.read_text)
        subject.annotate(3)
        eventually(lambda: gate.read_text() not in ("", explaining_ahead))
        subject.annotate(0)
        eventually(lambda: subject.flags() == ["Model disagrees", "", ""])
    finally:
        gate.unlink()
    subject.settles_on(0, 3)


@slow
def test_long_work_that_has_to_stop_after_every_write_ends_as_it_would_have(quiet, monkeypatch):
    subject = Subject(quiet, 6)
    for number in range(4):
        subject.annotate(number)
    project, file = subject.project, subject.project.file
    changes = [{}, {"open_flags": 2}, {"overlap": 2}, {"overlap": 1, "open_flags": 3}]
    labels = file.model_dump(mode="json")["labels"]
    labels["works_for"]["question"] = "Does {subject} draw a wage from {object}?"
    for change, flagged in zip([*changes, {"labels": labels}], (4, 2, 0, 3, 3), strict=True):
        with monkeypatch.context() as patch:
            patch.setattr(Turn, "is_over", lambda turn: True)
            patch.setattr("shouldknow.ls_backend.project.push._LEAST_WRITES", 1)
            quiet.connection.create_project(file := file.changed(**change))
            project.sync()
        before = subject.state()
        assert sum(bool(data["flag"]) for _, data, _ in before[0]) == len(before[1]) == flagged
        project.sync(full=True)
        assert subject.state() == before
    assert ["draw a wage" in str(data) for _, data, _ in before[0]] == [False] * 4 + [True] * 2
