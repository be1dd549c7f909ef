"""No command writes over one of its inputs."""

import shutil
from pathlib import Path
from typing import get_type_hints

import pytest
from typer.testing import CliRunner

import shouldknow
from shouldknow import sample
from shouldknow.analysis.core.errors import InputError
from shouldknow.ls_backend.cli.outputs import FOLDERS
from shouldknow.ls_backend.cli.program import app
from shouldknow.ls_backend.models.card import CARD, STAGES
from tests.released.stored import FIXTURES, sqlite_home
from tests.released.surface import commands

WRITERS = {name: c for name, c in commands(app).items() if any(p.name == "out" for p in c.params)}
EXPORT, EXPLANATIONS, MODEL = (FIXTURES / name for name in ("export.jsonl", "explanations.jsonl", "home/models/first"))


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHOULDKNOW_HOME", str(tmp_path / "home"))


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def refused(*arguments):
    before = contents()
    with pytest.raises(InputError, match="is an input"):
        run(*arguments)
    assert contents() == before


def file_parameters(command):
    types = get_type_hints(command.callback)
    for parameter in command.params:
        by_name = parameter.metavar in ("FILE", "MODEL") or parameter.name in ("encoder", "embedder")
        if parameter.name not in ("out", "examples", "home") and ("Path" in str(types[parameter.name]) or by_name):
            yield parameter


@pytest.mark.parametrize("name", WRITERS)
def test_every_command_refuses_every_argument_as_its_output_before_it_reads_anything(name):
    command = WRITERS[name]
    (out,) = (parameter for parameter in command.params if parameter.name == "out")
    assert (out.metavar != "FILE") == (command.callback.__name__ in FOLDERS)
    target = FOLDERS.get(command.callback.__name__, ["file"])[0]
    Path(target).write_text("not even readable")
    for parameter in file_parameters(command):
        arguments = []
        for other in command.params:
            if other is not out and (other.required or other is parameter):
                arguments += other.opts[:1] * (other.param_type_name == "option") + [
                    target if other is parameter else 1
                ]
        refused(*name.split(), *arguments, "--out", target if out.metavar == "FILE" else ".")


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_a_link_is_the_file_that_it_leads_to(link):
    shutil.copy(EXPORT, "data.jsonl")
    link(Path("items.jsonl"), "data.jsonl")
    refused("convert", "data.jsonl", "--out", "items.jsonl")
    refused("convert", "items.jsonl", "--out", "data.jsonl")
    refused("diagnose", "data.jsonl", "--explanations", EXPLANATIONS, "--out", ".")


def test_a_models_files_are_inputs():
    shutil.copytree(MODEL, "model")
    Path("own.py").write_text("def predict(texts): ...")
    refused("explain", EXPORT, "--model", "model", "--out", "model/weights.safetensors")
    refused("train", EXPORT, "--encoder", "model", "--out", "model")
    refused("repair", EXPORT, "--model", "model", "--out", "model/../model")
    for source in ("own.py:predict", "own:predict"):
        refused("predict", EXPORT, "--model", source, "--out", "own.py")


def test_a_folder_that_training_replaces_may_hold_no_input():
    Path("selector").mkdir()
    refused("train", shutil.copy(EXPORT, "selector"), "--architecture", "pipeline", "--out", ".")


@pytest.mark.parametrize("name", ["store.sqlite", "secrets.json", "models/first/config.json"])
def test_an_export_spares_the_home_folder(name, tmp_path):
    refused("export", "--out", sqlite_home(tmp_path / "home") / name)


def test_files_that_only_a_reader_finds_are_inputs_too():
    shouldknow.write_data(sample.review_sample(), "eraser/val.jsonl", format="eraser")
    refused("convert", "eraser/val.jsonl", "--out", "eraser/docs.jsonl")
    run("convert", "eraser/val.jsonl", "--to", "eraser", "--out", "eraser/test.jsonl")

    Path("texts").mkdir()
    Path("texts/a.txt").write_text("Ada met Acme.")
    Path("terms.csv").write_text("name,type\nAda,Person\nAcme,Organization\n")
    refused("candidates", "texts", "--terms", "terms.csv", "--out", "texts/a.txt")
    for _ in range(2):
        assert "from 1 sentence " in run("candidates", "texts", "--terms", "terms.csv", "--out", "texts/a.jsonl").stdout


def test_a_report_may_lie_beside_its_data_and_replace_an_earlier_one():
    shutil.copy(EXPORT, "data.jsonl")
    for _ in range(2):
        assert run("diagnose", "data.jsonl", "--explanations", EXPLANATIONS, "--out", ".").exit_code == 0
    assert Path("data.jsonl").read_bytes() == EXPORT.read_bytes()


def test_a_program_may_rewrite_its_data_but_a_report_may_not():
    dataset = shouldknow.read_data(shutil.copy(EXPORT, "items.jsonl"))
    shouldknow.write_data(dataset, "items.jsonl")
    dataset, before = shouldknow.read_data("items.jsonl"), contents()
    with pytest.raises(InputError, match=r"items\.jsonl: is an input"):
        shouldknow.write_report(shouldknow.diagnose(dataset, shouldknow.read_explanations(EXPLANATIONS, dataset)), ".")
    assert contents() == before


def test_a_programs_export_spares_the_store(tmp_path):
    project = shouldknow.connect(home=sqlite_home(tmp_path / "home")).project()
    with pytest.raises(InputError, match="is an input"):
        project.export("home/store.sqlite")


def test_a_models_own_files_are_among_those_guarded():
    assert {CARD, *STAGES} <= set(FOLDERS["train"])
