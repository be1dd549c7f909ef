"""What was written against commit 6bf4bb5, and what it left behind, with real servers."""

import json
import sqlite3
import subprocess
from contextlib import closing

import pytest

from shouldknow.ls_backend.cli.program import app
from shouldknow.ls_backend.services.processes import free_port
from tests.conftest import ROOT, run_cli
from tests.e2e.harness import Site, choice, eventually, started
from tests.released import surface
from tests.released.stored import recorded, within

pytestmark = pytest.mark.slow
RELEASE = "6bf4bb5"


def test_live_commands_methods_and_routes_give_every_key_and_attribute(site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    surface.lay_out()
    results, released = surface.live(app, site.url, site.token), json.loads(recorded("surface.json"))["live"]
    assert not [path for call, tree in released.items() for path in surface.lacking(tree, [results[call]], call)]


def test_a_home_folder_from_the_released_demo_opens_whole(tmp_path):
    archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs commit {RELEASE}, which this copy of the repository lacks")
    subprocess.run(["tar", "-x", "-C", tmp_path], input=archive.stdout, check=True)
    home, old_code = tmp_path / "home", {"PYTHONPATH": str(tmp_path / "src")}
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
