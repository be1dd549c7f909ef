"""`train` and `explain`, as a user runs them."""

import json

import pytest

from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.io.formats.datasets import write_data
from tests.conftest import run_cli
from tests.model_zoo import RELATIONS, encoder, spec_of


@pytest.fixture
def data(tmp_path):
    write_data(Dataset(tuple(RELATIONS[:40])), tmp_path / "train.jsonl")
    write_data(Dataset(tuple(RELATIONS[36:])), tmp_path / "test.jsonl")
    return tmp_path / "train.jsonl"


@pytest.mark.slow
def test_train_then_explain(data, tmp_path):
    model, test, out = tmp_path / "model", tmp_path / "test.jsonl", tmp_path / "out.jsonl"
    done = run_cli(
        "train", data, "--out", model, "--test", test, "--encoder", encoder(), "--learning-rate", 0.003, "--json"
    )
    result = json.loads(done.stdout)
    assert (result["test"]["items"], result["test"]["f1"]) == (8, 1)
    assert "left out 4 items" in done.stderr
    run_cli("explain", test, "--model", model, "--out", out, "--rename", "founded=Founder")
    lines = [json.loads(line) for line in out.read_text().splitlines()]
    assert [line["id"] for line in lines] == [instance.id for instance in RELATIONS[36:]]
    assert lines[0]["label"] == "Founder"
    assert lines[0]["probabilities"].keys() == {"Founder", "works_for", "no_relation"}
    assert len(lines[0]["words"]) == len(lines[0]["weights"]) == 5


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--explainer", "magic"], "Choose from: between, lime"),
        (["--explainer", "attention"], "Choose from: between, lime, shap, occlusion, random"),
        (["--explainer", "between", "--samples", "9"], "takes no samples"),
        (["--rename", "good"], "is not a pair"),
    ],
)
def test_explain_refuses_bad_options_and_writes_nothing(data, tmp_path, arguments, complaint):
    done = run_cli(
        "explain", data, "--model", spec_of("function").source, "--out", tmp_path / "out", *arguments, code=2
    )
    assert complaint in done.stderr
    assert {file.name for file in tmp_path.iterdir()} == {"train.jsonl", "test.jsonl"}


def test_the_default_explainer_suits_a_model_without_gradients(data, tmp_path):
    run_cli("explain", data, "--model", spec_of("function").source, "--out", tmp_path / "out")
    assert len((tmp_path / "out").read_text().splitlines()) == 40


def test_train_refuses_what_it_can_before_it_starts(data, tmp_path):
    assert "is an input" in run_cli("train", data, "--out", data, code=2).stderr
    assert "also occurs" in run_cli("train", data, "--out", tmp_path / "m", "--dev", data, code=2).stderr
    assert "above 0" in run_cli("train", data, "--out", tmp_path / "m", "--learning-rate", "nan", code=2).stderr
    assert not (tmp_path / "m").exists()
