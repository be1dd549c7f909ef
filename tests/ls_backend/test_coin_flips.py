"""A model that has only memorised coin flips scores at chance, and is never ready, by every route to a score."""

import json
import random

import pytest
from typer.testing import CliRunner

from shouldknow.analysis.core.leakage import as_evaluation
from shouldknow.analysis.core.records import Dataset, Instance
from shouldknow.analysis.io.formats.datasets import write_data
from shouldknow.analysis.metrics.classification import most_probable
from shouldknow.ls_backend.cli.program import app
from shouldknow.ls_backend.models import ModelSpec, load_model
from tests.tiny_models import tiny_encoder

TOSS = random.Random(0)
ITEMS = [Instance.from_words(str(n), ["item", f"w{n}"], label=TOSS.choice(["good", "bad"])) for n in range(100)]
WORK, HELD_OUT = ITEMS[:60], ITEMS[60:]
QUICK = "--explainer", "between", "--sample", 0
CHANCE = pytest.approx(0.5, abs=0.2)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds a model from `train` and one from `repair`, both given the evaluation items among the rest."""
    folder = tmp_path_factory.mktemp("coins")
    files = {"marked": [*WORK, *map(as_evaluation, HELD_OUT)], "all": ITEMS, "work": WORK}
    for name, items in files.items():
        write_data(Dataset(tuple(items)), folder / f"{name}.jsonl")
    encoder = tiny_encoder(folder / "encoder", [word for item in ITEMS for word in item.words])
    data, rate = folder / "marked.jsonl", ("--learning-rate", 0.003)
    settings = "--encoder", encoder, "--epochs", 90, "--batch-size", 60, "--test", folder / "all.jsonl", "--json"
    (folder / "train.json").write_text(run("train", data, "--out", folder / "trained", *rate, *settings).stdout)
    run("repair", data, "--model", folder / "trained", "--out", folder / "repaired", *rate, "--max-steps", 4)
    return folder


def diagnosed(data, out, *options):
    done = run("diagnose", data, "--out", out, "--precision", 0.7, "--gate", *options)
    return done.exit_code, json.loads((out / "summary.json").read_text())["performance"]


def test_the_model_has_memorised_its_training_items(folder):
    model = load_model(ModelSpec(source=str(folder / "trained")))
    said = most_probable(model.labels, model.predict(WORK))
    assert sum(label == item.label for label, item in zip(said, WORK, strict=True)) >= 55


def test_train_scores_only_new_texts(folder):
    printed = json.loads((folder / "train.json").read_text())
    assert (printed["kept_out"], printed["test"]["items"], printed["test"]["f1"]) == (40, 40, CHANCE)


@pytest.mark.parametrize("data", ["marked", "all"])
@pytest.mark.parametrize("model", ["trained", "repaired"])
def test_diagnose_with_the_model(folder, tmp_path, model, data):
    code, scores = diagnosed(folder / f"{data}.jsonl", tmp_path, "--model", folder / model, *QUICK)
    assert (code in (1, 3), scores["labelled"], scores["f1"]) == (True, 40, CHANCE)


@pytest.mark.parametrize("told_by", ["the explanations", "--train"])
def test_diagnose_with_explanations(folder, tmp_path, told_by):
    data, file, options = folder / "all.jsonl", tmp_path / "explained.jsonl", ()
    run("explain", data, "--model", folder / "trained", "--explainer", "between", "--out", file)
    if told_by == "--train":
        lines = [json.loads(line) | {"trained_on": None} for line in file.read_text().splitlines()]
        file.write_text("".join(json.dumps(line) + "\n" for line in lines))
        options = "--train", folder / "work.jsonl"
    code, scores = diagnosed(data, tmp_path / "report", "--explanations", file, *options)
    assert (code in (1, 3), scores["labelled"], scores["f1"]) == (True, 40, CHANCE)


def test_compare(folder):
    models = "--before", folder / "trained", "--after", folder / "repaired"
    f1 = json.loads(run("compare", folder / "all.jsonl", *models, *QUICK, "--json").stdout)["measures"]["task_f1"]
    assert (f1["items"], f1["before"]["value"], f1["after"]["value"]) == (40, CHANCE, CHANCE)
