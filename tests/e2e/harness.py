"""Running the product's servers, and playing the people who use them."""

import json
import os
import secrets
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

from shouldknow import sample
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.ls_backend.api import connect
from shouldknow.ls_backend.services.processes import free_port
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_config.scheme import read_project_file
from tests.conftest import run_cli

MODELS = Path(__file__).with_name("cue_model.py")
SENTIMENT = """<View><Text name="body" value="$review"/>
<Choices name="mood" toName="body"><Choice value="Good"/><Choice value="Bad"/></Choices>
<Labels name="marks" toName="body"><Label value="Because"/></Labels></View>"""
DRAWN = """<View><Relations><Relation value="founded"/><Relation value="works_for"/></Relations>
<Labels name="ner" toName="t"><Label value="Person"/><Label value="Org"/><Label value="Evidence"/></Labels>
<Text name="t" value="$text"/></View>"""
HOSTILE = '<img src=x onerror="document.title=1"> {{7*7}} </script> $text'
CLEAN_ENV = {k: v for k, v in os.environ.items() if not k.startswith(("LABEL_STUDIO_", "SHOULDKNOW_", "REDIS_URL"))}


def eventually(look, *, seconds=90, pause=0.3):
    """What `look` returns once it is true. The limit only ends a hang; it measures nothing."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return found


@contextmanager
def started(*args, log, env=None, program=(sys.executable, "-m", "shouldknow"), cwd=None):
    """Run `up` or `demo` until it is ready. Afterwards press Ctrl-C, and check that nothing is left."""
    with log.open("w") as output:
        command = [*program, *map(str, args)]
        process = subprocess.Popen(command, stdout=output, stderr=output, env=CLEAN_ENV | (env or {}), cwd=cwd)
    children = []
    try:
        eventually(lambda: process.poll() is not None or "Press Ctrl-C" in log.read_text(), seconds=1500)
        assert process.poll() is None, log.read_text()
        children = psutil.Process(process.pid).children(recursive=True)
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(90)
    assert process.returncode == 0, log.read_text()
    assert not [child for child in children if child.is_running() and child.status() != psutil.STATUS_ZOMBIE]


def up_beside(site, home, *args, url=None, token=None, **env):
    """A second shouldknow, attached to the Label Studio that is already running."""
    attach = ("--url", url or site.url, "--token", token or site.token, "--backend-port", free_port())
    return started("up", "--home", home, *attach, *args, log=home / "up.log", env=env)


@contextmanager
def beside(*args, env=None, log=None):
    """Run any other command until the block ends."""
    with open(log or os.devnull, "w") as output:  # noqa: PTH123
        command = [sys.executable, "-m", "shouldknow", *map(str, args)]
        process = subprocess.Popen(command, env=CLEAN_ENV | (env or {}), stdout=output, stderr=output)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(90)


def pair(id, text, subject="Ada", object="Acme", label=None, types=("Person", "Organization"), **fields):
    ends = [(text.index(n), text.index(n) + len(n), t) for n, t in zip((subject, object), types, strict=True)]
    return instance_from_text(id, text, subject=ends[0], object=ends[1], label=label, **fields)


class Site:
    """A running shouldknow, seen from outside."""

    def __init__(self, home, url=None, token=None):
        self.home = Path(home)
        saved = json.loads((self.home / "services.json").read_text())
        self.url, self.token, self.backend = url or saved["url"], token or saved["token"], saved.get("backend_url")
        self.secrets = json.loads((self.home / "secrets.json").read_text())
        self.http = httpx.Client(base_url=self.url, headers={"Authorization": f"Token {self.token}"}, timeout=120)
        self.http.follow_redirects = True
        self.connection = connect(self.url, self.token, home=self.home)

    @classmethod
    def without_backend(cls, site, home):
        """Another home folder on the same Label Studio, from which nothing runs."""
        settings = Settings.given(home=home)
        settings.save(url=site.url, token=site.token)
        settings.secrets()
        return cls(home)

    def start_training(self, project_id):
        (backend,) = self.api("GET", "ml", project=project_id)
        self.api("POST", f"ml/{backend['id']}/train", {})

    def api(self, method, path, body=None, **params):
        response = self.http.request(method, f"/api/{path}", json=body, params=params)
        if method == "GET" and response.status_code == 500:
            # Label Studio fails on a listing if one of its tasks is deleted just then.
            response = self.http.get(f"/api/{path}", params=params)
        assert response.is_success, response.text[:500]
        return response.json() if response.content else None

    def cli(self, *args, code=0):
        return run_cli(*args, "--home", self.home, code=code)

    def project(self, instances=(), *, judgments=(), model="predict", **settings):
        """A project with the demo's labels, complete after one judgment and never blind unless told."""
        defaults = {"title": f"Test {secrets.token_hex(3)}", "blind_share": 0, "explainer": "occlusion"}
        defaults["likely_errors"] = 0
        file = read_project_file(sample.PROJECT_FILE).changed(**defaults | settings)
        project = self.connection.create_project(file, model=model and f"{MODELS}:{model}")
        project.file = file
        if instances:
            project.import_data(Dataset(tuple(instances), tuple(judgments)))
        return project

    def tasks(self, project_id):
        listing = self.api("GET", "tasks", project=project_id, fields="all", page_size=1000)
        assert len(listing["tasks"]) == listing["total"]
        return sorted(listing["tasks"], key=lambda task: task["id"])

    def task(self, project_id, words):
        (found,) = [task for task in self.tasks(project_id) if words in task["data"]["text"]]
        return found

    def flag(self, project_id, words):
        return self.task(project_id, words)["data"].get("flag")

    def user(self, name):
        """A scripted annotator."""
        email = f"scripted-{name}-{secrets.token_hex(2)}@example.com"
        return self.api("POST", "users/", {"email": email, "username": name})

    def annotate(self, task, label, *phrases, user=None, **fields):
        result = [choice("label", label), *(span("rationale", task["data"]["text"], p) for p in phrases)]
        return self.submit(task, result, user=user, **fields)

    def submit(self, task, result, *, user=None, **fields):
        body = {"result": result, **fields} | ({"completed_by": user["id"]} if user else {})
        return self.api("POST", f"tasks/{task['id']}/annotations/", body)

    def prediction(self, task):
        """Opening a task makes Label Studio ask the backend."""
        return next(iter(self.api("GET", f"tasks/{task['id']}")["predictions"]), None)


def choice(control, *values):
    return {"from_name": control, "to_name": "text", "type": "choices", "value": {"choices": list(values)}}


def mood(label):
    return choice("mood", label) | {"to_name": "body"}


def span(control, text, phrase):
    start = text.index(phrase)
    value = {"globalOffsets": {"start": start, "end": start + len(phrase)}, "labels": ["Rationale"], "text": phrase}
    return {"id": f"r{start}", "from_name": control, "to_name": "text", "type": "labels", "value": value}


def own_project(site, config, *data):
    """A project that its user made, with a task for each of `data`."""
    id = site.api("POST", "projects/", {"title": f"Theirs {secrets.token_hex(3)}", "label_config": config})["id"]
    if data:
        site.api("POST", f"projects/{id}/import", [{"data": item} for item in data])
    return id


def region(control, target, label, start, end):
    value = {"start": start, "end": end, "labels": [label]}
    return {"id": f"at{start}", "from_name": control, "to_name": target, "type": "labels", "value": value}


def highlighted(result):
    return [entry["value"]["text"] for entry in result if entry["type"] == "labels"]


def exported(project, folder):
    project.export(folder / "export.jsonl")
    return {line["id"]: line for line in map(json.loads, (folder / "export.jsonl").read_text().splitlines())}
