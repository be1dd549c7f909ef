"""What was written against commit 6bf4bb5, and what it left behind, with real servers."""

import json
import re
import secrets
import sqlite3
import subprocess
from contextlib import closing

import pytest
from playwright.sync_api import expect

from shouldknow import read_data, sample, write_data
from shouldknow.analysis.core.records import Dataset
from shouldknow.ls_backend.cli.program import app
from shouldknow.ls_backend.services.processes import free_port
from tests.conftest import ROOT, run_cli
from tests.e2e.harness import MODELS, Site, choice, eventually, highlighted, pair, started
from tests.released import surface
from tests.released.stored import recorded, within

pytestmark = pytest.mark.slow
RELEASE = "6bf4bb5"


def test_live_commands_methods_and_routes_give_every_key_and_attribute(site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    surface.lay_out()
    results, released = surface.live(app, site.url, site.token), json.loads(recorded("surface.json"))["live"]
    assert not [path for call, tree in released.items() for path in surface.lacking(tree, [results[call]], call)]


@pytest.fixture
def old_code(tmp_path):
    """The environment in which a command is the released one."""
    archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs commit {RELEASE}, which this copy of the repository lacks")
    subprocess.run(["tar", "-x", "-C", tmp_path], input=archive.stdout, check=True)
    return {"PYTHONPATH": str(tmp_path / "src")}


def test_a_released_project_keeps_every_annotation_and_gets_the_new_screens(site, colleague, old_code, tmp_path):
    home, title = tmp_path / "home", f"Released {secrets.token_hex(3)}"
    old = Site.without_backend(site, home)
    file = sample.PROJECT_FILE.read_text().replace("shouldknow demo", title).replace("lime", "occlusion")
    (tmp_path / "project.yaml").write_text(file + "blind_share: 1\n")
    texts = ("Ada reportedly joined Acme.", "Ada founded Acme on a rainy day.", "Ada built and ran Acme.")
    work = tuple(pair(str(n), text, label="founded") for n, text in enumerate(texts))
    write_data(Dataset(work), tmp_path / "w.jsonl")
    write_data(Dataset((pair("l", "Ada began Acme.", label="founded"),)), tmp_path / "l.jsonl")
    create = ("project", "create", "--project-file", tmp_path / "project.yaml", "--model", f"{MODELS}:predict")

    def released(*command):
        return run_cli(*command, "--home", home, env=old_code).stdout

    id, kim, ann = json.loads(released(*create, "--json"))["project"], site.user("kim"), colleague("ann")
    released("import", tmp_path / "w.jsonl")
    old.annotate(old.task(id, "joined"), "works_for", "joined", user=kim)
    ann.open_tab(id, "All tasks")
    ann.open_row("rainy")
    ann.choose("2", "found")
    ann.drag_over("rainy")
    ann.submit()
    released("import", "--training", tmp_path / "l.jsonl")
    released("sync")
    status = json.loads(released("status", "--json"))
    review, training = status["review_project"], status["training_project"]
    old.annotate(old.task(training, "began"), "works_for", user=site.user("trainee"))
    old.submit(old.task(review, "rainy"), [choice("verdict", "dismiss")])
    released("sync")
    released("export", "--out", tmp_path / "old.jsonl")
    assert "A hint for" in json.dumps(old.tasks(training)) and "gold label is" in json.dumps(old.tasks(id))

    def annotations():
        made = (a for p in (id, review, training) for task in old.tasks(p) for a in task["annotations"])
        return [(a["id"], a["result"], a["updated_at"]) for a in made if a["result"]]

    before = annotations()
    old.cli(*create)
    assert annotations() == before
    assert not re.search("A hint for|gold label is", json.dumps(old.tasks(training) + old.tasks(id)))
    Site(home).connection.project(id).export(tmp_path / "new.jsonl")
    then, now = read_data(tmp_path / "old.jsonl"), read_data(tmp_path / "new.jsonl")
    assert (now.judgments, now.verdicts) == (then.judgments, then.verdicts) and len(now.judgments) == 2

    ann.open_tab(id, "All tasks")
    ann.open_row("rainy")
    expect(ann.highlights).to_have_text(["rainy"])
    ann.start_labeling(id)
    ann.choose("2", "found")
    ann.press("2")
    ann.drag_over("built")
    ann.drag_over("ran")
    assert highlighted(ann.submit()["result"]) == ["built", "ran"]
    ann.open_tab(review, "Reviewed")
    expect(ann.row("rainy")).to_contain_text("Dismiss")
    ann.label_all(review)
    expect(ann.sentence).to_have_text(texts[0])
    expect(ann.sees("Your verdict")).to_be_visible()
    ann.start_labeling(training)
    expect(ann.sentence).to_have_text("Ada began Acme.")
    expect(ann.page.get_by_role("radio", checked=True)).to_have_count(0)


def test_a_home_folder_from_the_released_demo_opens_whole(old_code, tmp_path):
    home = tmp_path / "home"
    demo = ("demo", "--home", home, "--port", free_port(), "--backend-port", free_port())

    def look(name, env=None):
        run_cli("export", "--out", tmp_path / name, "--home", home, env=env)
        lines = map(json.loads, (tmp_path / name).read_text().splitlines())
        items = {line["id"]: line | {"aggregate": line.get("aggregate", {}).get("label")} for line in lines}
        status, models = (
            run_cli(*c, "--json", "--home", home, env=env).stdout for c in (["status"], ["model", "list"])
        )
        return {"items": items, "progress": json.loads(status)["progress"], "models": json.loads(models)}

    with started(*demo, log=tmp_path / "old.log", env=old_code):
        # Today's code must not open the store yet, so Label Studio alone is spoken to.
        site, status = Site(home), json.loads(run_cli("status", "--json", "--home", home, env=old_code).stdout)
        first, second, *_ = (task for task in site.tasks(status["project"]) if not task["annotations"])
        site.annotate(first, "no_relation")
        site.submit(site.tasks(status["review_project"])[0], [choice("verdict", "model_wrong")])
        run_cli("sync", "--home", home, env=old_code)
        before, tasks = look("old.jsonl", old_code), [task["id"] for task in site.tasks(status["project"])]
    assert before["progress"]["verdicts"] and before["progress"]["judgments"] > 100
    with closing(sqlite3.connect(home / "store.sqlite")) as store:
        assert store.execute("SELECT * FROM alembic_version").fetchall() == [("0001",)]

    with started(*demo, log=tmp_path / "new.log"):
        assert "Training" not in (tmp_path / "new.log").read_text()
        assert within(before, look("new.jsonl")) == before
        assert [task["id"] for task in site.tasks(status["project"])] == tasks
        assert "PROBLEM" not in site.cli("doctor").stdout
        project = Site(home).connection.project()
        site.annotate(second, "no_relation")
        eventually(lambda: project.status().progress.judgments == before["progress"]["judgments"] + 1)
        assert project.flags() and project.diagnose().summary.counts.explained
