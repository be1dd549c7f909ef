"""The linear model through the commands: training, explaining, repairing and its learning curve."""

import json
import subprocess
import sys
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from typer.testing import CliRunner

import shouldknow
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.learning.items import with_random_marks
from shouldknow.analysis.repair.options import RepairOptions
from shouldknow.ls_backend.cli.program import app
from shouldknow.ls_backend.explainers import prefill_explainer
from shouldknow.ls_backend.models import ModelSpec, load_model
from shouldknow.ls_backend.models.card import CARD, WEIGHTS, Architecture, Card
from tests.highlighted import accuracy, as_dataset, reviews

TRAIN = "train data.jsonl --architecture linear"
SHIFTED = reviews(100, seed=9, agreeing=0)


@pytest.fixture(autouse=True)
def in_a_folder_with_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shouldknow.write_data(as_dataset(reviews(50), seconds=12), "data.jsonl")
    shouldknow.write_data(as_dataset(SHIFTED), "test.jsonl")


def run(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout


def model_in(folder):
    return load_model(ModelSpec(source=folder))


def test_the_command_and_the_card_say_what_was_chosen_and_why():
    assert "Add --rationales" in run(f"{TRAIN} --out plain")
    printed = json.loads(run(f"{TRAIN} --rationales --test test.jsonl --out model --json"))
    card = json.loads(Path("model", CARD).read_text())
    assert printed["recipe"] == card["recipe"] and "cross-validation" in card["recipe"]["reason"]
    assert printed["test"]["f1"] > 0.9 > 0.6 > accuracy(model_in("plain"), SHIFTED)
    assert sorted(path.name for path in Path("model").iterdir()) == [CARD, WEIGHTS]
    assert [model_in("model").training_texts.has_seen(i[0].instance) for i in (reviews(1), SHIFTED)] == [True, False]
    assert printed["version"] in run(f"{TRAIN} --rationales --out again")


def test_random_highlights_give_the_model_of_labels_alone():
    shouldknow.write_data(as_dataset(with_random_marks(reviews(50), 0)), "data.jsonl")
    assert "Learnt from labels alone" in run(f"{TRAIN} --rationales --out model")
    assert model_in("model").version in run(f"{TRAIN} --out plain")


def test_a_prefill_puts_most_weight_on_the_word_that_decides():
    run(f"{TRAIN} --rationales --out model")
    model = model_in("model")
    for item in SHIFTED[:10]:
        explanation = prefill_explainer(model).explain(model, item.instance)
        assert explanation.explainer == "coefficients" and np.argmax(explanation.weights) in item.rationale


def test_an_interrupted_run_leaves_the_earlier_model_or_nothing(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    run(f"{TRAIN} --out model")
    before = {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
    monkeypatch.setattr(Card, "write", interrupt)
    for folder in ("model", "new"):
        assert not run(f"{TRAIN} --rationales --out {folder}")
    assert {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")} == before


@pytest.mark.parametrize(("name", "said"), [("version", "another version"), ("intercepts", "does not fit")])
def test_weights_that_do_not_fit_are_refused(name, said):
    run(f"{TRAIN} --out model")
    save_file(load_file(f"model/{WEIGHTS}") | {name: np.array([99])}, f"model/{WEIGHTS}")
    with pytest.raises(InputError, match=said):
        model_in("model")


def test_a_linear_model_is_repaired_into_a_linear_one(caplog):
    run(f"{TRAIN} --out model")
    shouldknow.write_data(as_dataset(reviews(40, seed=1)), "judged.jsonl")
    summary = json.loads(run("repair judged.jsonl --model model --out repaired --json"))
    assert Card.read(Path("repaired")).architecture is Architecture.LINEAR
    assert (summary["continued"], summary["rationales"]) == (False, 40)
    assert accuracy(model_in("repaired"), SHIFTED) > 0.9
    assert "without 50 texts that the earlier one learnt" in caplog.text


def test_repair_offers_every_architecture():
    assert set(get_args(get_args(RepairOptions.model_fields["architecture"].annotation)[0])) == set(Architecture)


@pytest.mark.slow
def test_no_command_on_a_linear_model_imports_torch():
    shouldknow.write_data(as_dataset(reviews(12, seed=3)), "few.jsonl")
    lines = [
        f"{TRAIN} --out model",
        "explain few.jsonl --model model --out explained.jsonl",
        "diagnose few.jsonl --model model --out report",
        "repair data.jsonl --architecture linear --pool test.jsonl --out repaired",
        "compare few.jsonl --before model --after repaired",
    ]
    program = (
        "import sys; from shouldknow.ls_backend.cli.program import app\n"
        "for line in sys.argv[1:]: app(line.split(), standalone_mode=False)\n"
        "assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program, *lines], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_curve_shows_the_gain_of_real_highlights_and_none_of_random_ones():
    found = json.loads(run("curve data.jsonl --test test.jsonl --items 50 --seeds 2 --out chart --json"))
    (point,) = found["points"]
    assert point["items"] == 50 and point["rationales"] > 0.9 > 0.6 > point["labels"] == point["random"]
    assert found["conclusion"].startswith("50 items with highlights score +") and "assumed" in found["per_hour"]
    assert found["conclusion"] in Path("chart/curve.html").read_text()
    assert json.loads(Path("chart/curve.json").read_text()) == found

    shouldknow.write_data(as_dataset(with_random_marks(reviews(50), 0)), "data.jsonl")
    assert "Highlights do not help here" in run("curve data.jsonl --test test.jsonl --seeds 2")


@pytest.mark.slow
@pytest.mark.parametrize("architecture", ["encoder", "pipeline"])
def test_the_curve_trains_networks_too(architecture):
    from tests.model_zoo import encoder

    texts = [{"text": f"Visit {n} . It was {w} .", "label": w} for n in range(10) for w in ("good", "bad")]
    marked = (t | {"judgments": [{"annotator": "a", "label": t["label"], "highlights": [[17, 20]]}]} for t in texts)
    Path("data.jsonl").write_text("\n".join(map(json.dumps, marked)))
    line = (
        f"curve data.jsonl --architecture {architecture} --encoder {encoder()} --epochs 1 --items 11 --seeds 2 --json"
    )
    found = json.loads(run(line))
    assert (found["architecture"], [point["items"] for point in found["points"]]) == (architecture, [11])
