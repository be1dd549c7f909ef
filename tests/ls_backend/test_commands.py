"""The commands that need no server, run as a user runs them."""

import json
import socket
import subprocess
import sys

import pytest

from shouldknow import read_data, sample, write_data
from shouldknow.ls_backend.services.processes import free_port
from tests.conftest import run_cli


@pytest.fixture
def data(tmp_path):
    write_data(sample.work_sample(), tmp_path / "data.jsonl")
    return tmp_path / "data.jsonl"


def between(dataset, path):
    with path.open("w") as stream:
        for item in dataset.instances:
            first, last = min(item.entity_words), max(item.entity_words)
            weights = [int(first <= position <= last) for position in range(len(item.words))]
            print(json.dumps({"id": item.id, "label": item.label, "weights": weights}), file=stream)
    return path


def test_commands_without_a_model_never_import_torch(data, tmp_path):
    explanations = between(read_data(data), tmp_path / "e.jsonl")
    commands = [
        ["--help"],
        ["convert", data, "--to", "spert", "--out", tmp_path / "spert.json"],
        ["agreement", data],
        ["diagnose", data, "--explanations", explanations, "--out", tmp_path / "report"],
        ["project", "init", data, "--out", tmp_path / "project.yaml"],
    ]
    script = (
        "import json, sys; from shouldknow.ls_backend.cli.program import app; import shouldknow.ls_backend.api\n"
        "for command in json.loads(sys.argv[1]): app(command, standalone_mode=False)\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, json.dumps(commands, default=str)], check=True)
    assert {p.name for p in (tmp_path / "report").iterdir()} == {
        "report.html",
        "summary.json",
        "items.jsonl",
        "flags.csv",
        "suite.jsonl",
        "to_highlight.jsonl",
    }
    assert "# judgments that complete a task" in (tmp_path / "project.yaml").read_text()


def test_the_published_figures(public_data, tmp_path):
    data, judgments = public_data / "conll04/conll04_dev.json", public_data / "xcrowd/raw_annotations_conll_dev.tsv"
    run_cli("convert", data, "--judgments", judgments, "--to", "jsonl", "--out", tmp_path / "dev.jsonl")
    figures = json.loads(run_cli("agreement", tmp_path / "dev.jsonl", "--json").stdout)
    assert (figures["items"], figures["words_all"], round(figures["word_alpha"], 3)) == (342, 1655, 0.832)

    explanations = between(read_data(data), tmp_path / "e.jsonl")
    run_cli("diagnose", data, "--judgments", judgments, "--explanations", explanations, "--out", tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    scores = summary["alignment"]["all"]
    assert (scores["items"], round(scores["f1"], 3), round(scores["context_f1"], 3)) == (342, 0.786, 0.647)
    assert (round(summary["ceiling"]["f1"], 3), round(summary["ceiling"]["context_f1"], 3)) == (0.875, 0.720)


def test_bad_input_exits_2_and_writes_nothing(data, tmp_path):
    (tmp_path / "bad.jsonl").write_text('{"id": "work-1", "label": "x", "weights": [1]}')
    failed = run_cli("diagnose", data, "--explanations", tmp_path / "bad.jsonl", "--out", tmp_path / "out", code=2)
    assert "bad.jsonl, line 1" in failed.stderr
    assert "Choose from:" in run_cli("convert", data, "--to", "xml", "--out", tmp_path / "out", code=2).stderr
    assert not (tmp_path / "out").exists()


def test_a_busy_port_is_named_before_anything_starts(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        failed = run_cli("demo", "--port", port, "--backend-port", free_port(), "--home", tmp_path, code=2)
    assert f"Port {port}" in failed.stderr
    assert "choose another with --port" in failed.stderr
    assert not (tmp_path / "label-studio").exists()


def test_an_unreachable_server_is_named(data, tmp_path):
    connection = ("--url", f"http://127.0.0.1:{free_port()}", "--token", "any", "--home", tmp_path)
    assert "cannot be reached" in run_cli("project", "create", data, *connection, code=2).stderr
    said = run_cli("doctor", *connection, code=1).stdout
    assert "PROBLEM  Label Studio" in said and "ok       Device: models run on the " in said
