"""The demo as a newcomer starts it, with a real encoder."""

import json
import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from playwright.sync_api import expect

from shouldknow import read_data, sample, write_data
from shouldknow.ls_backend.demo import Demo
from shouldknow.ls_backend.services.processes import free_port
from tests.conftest import ROOT
from tests.e2e.harness import MODELS, Site, eventually, highlighted, started
from tests.e2e.manager import Manager

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("demo")


def demo(home, *args, **options):
    ports = ("--port", free_port(), "--backend-port", free_port())
    return started("demo", "--home", home, *ports, *args, log=home / "demo.log", **options)


def project_of(site, title):
    return next(p["id"] for p in site.api("GET", "projects/")["results"] if p["title"] == title)


def test_the_demo_finds_the_planted_shortcut_and_starts_again_without_redis(home):
    with demo(home):
        site = Site(home)
        assert site.secrets["studio_password"] in (home / "demo.log").read_text()
        id = project_of(site, "shouldknow demo")
        tasks = site.tasks(id)
        blamed = {task["data"]["flag"] for task in tasks if "“reportedly”" in task["data"]["reason"].lower()}
        assert blamed == {"Right for the wrong reasons", "Model disagrees"}
        waiting = [task for task in tasks if not task["annotations"]]
        assert 0.6 * len(waiting) < sum(bool(task["predictions"]) for task in waiting) < len(waiting)
        assert "PROBLEM" not in site.cli("doctor").stdout

    with demo(home, env={"SHOULDKNOW_QUEUE": "process"}):
        said = (home / "demo.log").read_text()
        assert "in process" in said
        assert "Training" not in said
        site = Site(home)
        assert site.connection.project(id).status().queue.kind == "none"
        assert len(site.tasks(id)) == len(tasks)
        task = next(t for t in waiting if t["predictions"] and highlighted(t["predictions"][0]["result"]))
        site.annotate(task, "no_relation")
        eventually(lambda: "Model disagrees" in site.flag(id, task["data"]["text"]))


def test_correcting_the_demos_first_sentence_raises_its_flag(site, colleague):
    """As the README says. The demo's model is trained, and its project is loaded into the shared Label Studio."""
    workspace, bundled = site.connection._workspace, Demo.bundled()
    project, newcomer = bundled.load(workspace, bundled.model(workspace.settings)), colleague("ann")
    newcomer.start_labeling(project.id)
    expect(newcomer.highlights.filter(has_text="reportedly")).to_be_visible()
    expect(newcomer.page.get_by_role("radio", name=re.compile("Did .* found"))).to_be_checked()
    text = newcomer.sentence.inner_text()
    newcomer.choose("1", "work for")
    newcomer.submit()
    eventually(lambda: site.flag(project.id, text) == "Model disagrees")


def test_a_manager_sees_the_shortcut_found_repaired_and_fixed(site, chromium):
    workspace, bundled = site.connection._workspace, Demo.bundled()
    project, manager = bundled.load(workspace, bundled.model(workspace.settings)), Manager(site, chromium)
    page = manager.page
    manager.log_in(f"/manage/{project.id}")
    manager.sees("Not ready", within="#verdict")
    manager.sees("“reportedly”", within="#fault")
    manager.inspect("overview")
    manager.follow("Look at the worst cause")
    manager.inspect("finding")
    cause, flags = page.url, len(project.flags())
    manager.press("Dismiss")
    eventually(lambda: len(project.flags()) < flags)
    manager.press("Take that back")
    eventually(lambda: len(project.flags()) == flags)
    manager.press("Send similar items")
    manager.sees(re.compile("Sent [1-9]"))
    manager.press("Repair it")
    manager.inspect("training")
    manager.sees("Decide on v2", within="#step", seconds=900)

    page.goto(cause)
    manager.follow("What if…")
    page.get_by_label("Text, starting").fill("Ada Lune reportedly works at Acme Mills.")
    page.get_by_label("Subject").fill("Ada Lune")
    page.get_by_label("Object").fill("Acme Mills")
    manager.press("Ask v1 and v2")
    assert ["works_for" in said for said in page.locator(".headline").all_inner_texts()] == [False, True]
    manager.inspect("what-if")

    manager.follow("Overview")
    manager.follow("Decide on v2")
    manager.sees(re.compile(r"Use v2: it corrects \d+ answers.*meets both targets"))
    manager.inspect("compare")
    manager.press("Approve and use v2")
    expect(page.locator("#verdict .headline")).to_have_text("Ready", timeout=600_000)
    manager.sees("Fixed", within="#fault")
    manager.inspect("fixed")
    page.goto(cause)
    manager.sees("v2 passes the test that v1 failed")

    manager.follow("What if")
    manager.press("Ask v2")
    page.get_by_label("The right answer").select_option("works_for")
    manager.press("Save as a test")
    assert '"saved-' in manager.download("Download them").read_text()
    for tab in ("Causes", "Versions", "Annotators", "Data"):
        manager.follow(tab)
        manager.inspect(tab.lower())
    manager.follow("Do highlights pay?")
    manager.press("Measure it")
    manager.sees("Measure it again", seconds=300)
    manager.inspect("highlights")
    manager.follow("Reports")
    manager.follow("Open today's report")
    manager.sees("What the model does not know", within="body", seconds=600)
    manager.inspect("report")
    page.get_by_role("link", name="manager").first.click()
    manager.sees("Is it fit to ship?")
    manager.context.close()


def test_the_demo_on_conll04_ends_with_flags(home, public_data):
    data = ("--data", public_data / "conll04/conll04_dev.json")
    with demo(home, *data, "--judgments", public_data / "xcrowd/raw_annotations_conll_dev.tsv"):
        site = Site(home)
        id = min(p["id"] for p in site.api("GET", "projects/")["results"] if "conll04_dev" in p["title"])
        tasks = site.tasks(id)
        assert sum(len(task["annotations"]) for task in tasks) == 1033
        assert {"Right for the wrong reasons", "Model disagrees"} <= {task["data"]["flag"] for task in tasks}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_runs_when_installed_outside_the_checkout(home, tmp_path, source):
    uv, environment = Path(sys.executable).with_name("uv"), tmp_path / "environment"
    target = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
        (target,) = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    python, program = environment / "bin/python", environment / "bin/shouldknow"
    subprocess.run([uv, "pip", "install", "--quiet", "--no-deps", "--python", python, target], check=True)
    # The dependencies are borrowed. The checkout is not: a path entry does not read that folder's .pth files.
    (next(environment.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    where = subprocess.check_output([python, "-c", "import shouldknow as s; print(s.__file__)"], cwd=tmp_path)
    assert Path(os.fsdecode(where)).is_relative_to(environment)

    write_data(sample.work_sample(), tmp_path / "data.jsonl")
    model = ("--model", f"{MODELS}:predict", "--explainer", "occlusion")
    subprocess.run([program, "diagnose", "data.jsonl", *model, "--out", "report"], cwd=tmp_path, check=True)
    explained = json.loads((tmp_path / "report/summary.json").read_text())["counts"]["explained"]
    assert explained == len(read_data(tmp_path / "data.jsonl").instances)
    with demo(home, program=[program], cwd=tmp_path):
        site = Site(home)
        assert any(task["data"]["flag"] for task in site.tasks(project_of(site, "shouldknow demo")))
