"""XCrowd's judgments through a real Label Studio."""

import csv
import json
import secrets

from shouldknow import read_data, write_data
from tests.conftest import run_cli
from tests.e2e.harness import MODELS


def test_the_live_project_gives_the_figures_of_the_files(site, public_data, tmp_path):
    whole = read_data(
        public_data / "conll04/conll04_dev.json", judgments=public_data / "xcrowd/raw_annotations_conll_dev.tsv"
    )
    # One item has no vote. On files its label is checked, while in a project it waits for its annotators.
    write_data(whole.only(i for i in whole.instances if whole.judgments_of(i.id)), tmp_path / "conll04_dev.jsonl")
    data = (tmp_path / "conll04_dev.jsonl",)
    model = ("--model", f"{MODELS}:conll04", "--explainer", "occlusion")
    (tmp_path / "few.yaml").write_text(
        f"title: Replay {secrets.token_hex(3)}\nopen_flags: 5\noverlap: 1\n"
        "labels: [Kill, Work_For, OrgBased_In, Live_In, Located_In]"
    )
    made = site.cli("project", "create", "--project-file", tmp_path / "few.yaml", "--no-type-filter", *model, "--json")
    project = ("--project", json.loads(made.stdout)["project"])
    assert "342 tasks, 1,033 judgments" in site.cli("import", *data, *project).stdout
    site.cli("sync", *project)
    site.cli("report", *project, "--out", tmp_path / "live")
    run_cli("diagnose", *data, *model, "--out", tmp_path / "files")

    for name in ("summary.json", "items.jsonl", "flags.csv"):
        assert (tmp_path / "live" / name).read_text() == (tmp_path / "files" / name).read_text()
    with (tmp_path / "files" / "flags.csv").open(encoding="utf-8") as table:
        on_files = [(row["id"], row["kind"], row["reason"]) for row in csv.DictReader(table)]
    assert [(r["id"], r["kind"], r["reason"]) for r in site.connection.project(project[1]).flags()] == on_files
    tasks = site.tasks(project[1])
    assert len({a["completed_by"] for task in tasks for a in task["annotations"]}) == 27
    assert sum(bool(task["data"]["flag"]) for task in tasks) == 5
    status = json.loads(site.cli("status", *project, "--json").stdout)
    assert not [row["name"] for row in status["annotators"] if row["barred"] or row["figures"]["concerns"]]
