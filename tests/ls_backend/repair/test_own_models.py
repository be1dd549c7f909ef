"""`repair` gives back a Hugging Face classifier as one, and examples for any other trainer."""

import csv
import json
import string
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.leakage import as_evaluation
from shouldknow.analysis.core.records import Dataset, Decision, Verdict
from shouldknow.analysis.io.formats.datasets import read_data, write_data
from shouldknow.analysis.repair.options import RepairOptions
from shouldknow.ls_backend.cli.program import app
from shouldknow.ls_backend.models import ModelSpec, load_model
from shouldknow.ls_backend.models.card import Card
from shouldknow.ls_backend.training.repair import repaired_spec
from tests import highlighted
from tests.ls_backend.repair.test_retraining import accuracy, judged, repair, reviews
from tests.model_zoo import RELATIONS, REVIEWS, WORDS, encoder, spec_of
from tests.tiny_models import tiny_classifier

PLAIN = RepairOptions(counter_examples=False, learning_rate=0.003, epochs=40)
FOOLED = """
def classify(texts):
    return [{'good': 0.9, 'bad': 0.1} if 'today' in t else {'good': 0.1, 'bad': 0.9} for t in texts]
"""


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout


def by_transformers(folder, texts):
    from transformers import pipeline

    return [answer["label"] for answer in pipeline("text-classification", str(folder))(texts)]


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("bert", {}),
        *(
            pytest.param(family, settings, marks=pytest.mark.slow)
            for family, settings in (
                ("roberta", {}),
                ("distilbert", {}),
                ("xlnet", {}),
                ("gpt2", {"pad_token_id": None}),
            )
        ),
    ],
)
def test_a_classifier_keeps_its_own_head_and_label_names(family, settings):
    tiny_classifier("theirs", WORDS, family=family, labels=("POS", "NEG"), **settings)
    earlier = ModelSpec(source="theirs", rename={"POS": "good", "NEG": "bad"})
    summary = repair(Dataset(tuple(REVIEWS)), Path("new"), earlier=earlier, options=PLAIN)
    assert (summary.hugging_face, summary.continued) == (True, True)
    assert by_transformers("new", [r.text for r in REVIEWS]) == ["POS" if r.label == "good" else "NEG" for r in REVIEWS]
    before, after = (json.loads(Path(folder, "config.json").read_text()) for folder in ("theirs", "new"))
    assert all(before[key] == after[key] for key in ("architectures", "id2label"))
    model = load_model(repaired_spec(Path("new"), earlier))
    assert (model.version, model.labels) == (summary.version, ("good", "bad"))
    assert [model.training_texts.has_seen(i) for i in (REVIEWS[0], RELATIONS[0])] == [True, None]


@pytest.mark.slow
def test_a_classifier_with_a_slow_tokenizer_comes_back_with_it():
    from transformers import BertweetTokenizer

    for file in tiny_classifier("theirs", WORDS, family="roberta").glob("tokenizer*"):
        file.unlink()
    Path("pieces").write_text("".join(f"{c}{end} 1\n" for c in string.ascii_lowercase for end in ("", "@@")))
    Path("merges").write_text("x y 1\n")
    BertweetTokenizer("pieces", "merges").save_pretrained("theirs")
    repair(Dataset(tuple(REVIEWS)), Path("new"), earlier=ModelSpec(source="theirs"), options=PLAIN)
    assert by_transformers("new", [r.text for r in REVIEWS]) == [r.label for r in REVIEWS]


def test_a_new_label_gets_a_new_row_and_the_old_rows_stay():
    data = Dataset((*REVIEWS, replace(RELATIONS[0], label="other")))
    options = PLAIN.model_copy(update={"max_steps": 1, "learning_rate": 1e-9})
    repair(data, Path("new"), earlier=spec_of("bert"), options=options)
    old, new = load_model(spec_of("bert")), load_model(repaired_spec(Path("new"), spec_of("bert")))
    assert new.labels == ("bad", "good", "other")
    kept = new.predict(RELATIONS[:4])[:, :2]
    np.testing.assert_allclose(kept / kept.sum(axis=1, keepdims=True), old.predict(RELATIONS[:4]), atol=1e-4)


@pytest.mark.parametrize("asked", ["--from-scratch", "--architecture encoder", ""])
def test_asking_for_another_network_gives_one_of_ours_even_over_a_repaired_classifier(asked):
    write_data(Dataset(tuple(REVIEWS)), "data.jsonl")
    line = f"repair data.jsonl --model {spec_of('bert').source} --max-steps 1 --out new --json"
    assert json.loads(run(line))["hugging_face"]
    summary = json.loads(run(f"{line} {asked} --encoder {encoder()}"))
    assert not summary["hugging_face"] and load_model(ModelSpec(source="new")).version == summary["version"]
    assert json.loads(run(line))["version"] == load_model(ModelSpec(source="new")).version


@pytest.mark.slow
def test_a_classifier_learns_from_highlights_and_loads_without_us():
    items, shifted = highlighted.reviews(60, agreeing=1), highlighted.reviews(100, seed=9, agreeing=0)
    tiny_classifier("theirs", {word for item in items + shifted for word in item.instance.words})
    repair(highlighted.as_dataset(items), Path("new"), earlier=ModelSpec(source="theirs"), options=PLAIN)
    assert Card.read(Path("new")).recipe.recipe == "augment"
    assert accuracy("new", highlighted.instances(shifted)) > 0.85
    program = (
        "import sys; sys.modules['shouldknow'] = None; from transformers import pipeline\n"
        "print(*(a['label'] for a in pipeline('text-classification', 'new')(['great friday', 'awful monday'])))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "good bad\n"


def test_the_examples_hold_corrections_and_counter_examples_and_no_evaluation_item():
    Path("fooled.py").write_text(FOOLED)
    first, wrong, *rest = reviews("today", "was")
    dataset = judged([as_evaluation(first), wrong, *rest])
    write_data(replace(dataset, verdicts=(Verdict(wrong.id, Decision.LABEL_WRONG, label="good"),)), "data.jsonl")
    line = "repair data.jsonl --model fooled.py:classify --examples"
    summary = json.loads(run(f"{line} examples.jsonl --json"))
    rows = [json.loads(row) for row in Path("examples.jsonl").read_text().splitlines()]
    assert summary["model"] is None and len(rows) == sum(summary["examples"].values())
    assert [(row["text"], row["label"]) for row in rows if row["kind"] == "verdict"] == [(wrong.text, "good")]
    assert any(r["kind"] == "counter_example" and r["label"] == "bad" and "today" in r["text"] for r in rows)
    assert first.text not in {row["text"] for row in rows}
    assert len({row["group"] for row in rows}) == pytest.approx(sum(row["weight"] for row in rows), abs=0.01)
    back = read_data("examples.jsonl")
    assert {back.by_id[j.instance_id].words[p] for j in back.judgments for p in j.highlights} == {"good", "bad"}

    assert "Wrote examples.csv." in run(f"{line} examples.csv")
    table = csv.DictReader(Path("examples.csv").read_text(encoding="utf-8-sig").splitlines())
    assert [(r["text"], r["label"], float(r["weight"])) for r in table] == [
        (r["text"], r["label"], r["weight"]) for r in rows
    ]


def test_the_examples_show_entities_as_the_model_reads_them():
    repair(Dataset(tuple(RELATIONS)), None, earlier=spec_of("function"), examples_file=Path("e.jsonl"))
    row = json.loads(Path("e.jsonl").read_text().splitlines()[0])
    assert row["marked_text"] == "[E1] Ada [/E1] founded [E2] Acme Labs [/E2] today"
    assert row["text"][row["object"]["start"] : row["object"]["end"]] == "Acme Labs"


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("", "Give --out"),
        ("--examples data.jsonl", "is an input"),
        ("--examples fooled.py --model fooled.py:classify", "is an input"),
        ("--examples .", "is a folder"),
        ("--examples same --out same", "Name a file and a folder"),
    ],
)
def test_nowhere_to_write_or_an_input_is_refused(flags, complaint):
    Path("fooled.py").write_text(FOOLED)
    write_data(Dataset(tuple(REVIEWS)), "data.jsonl")
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    with pytest.raises(InputError, match=complaint):
        run(f"repair data.jsonl {flags}")
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before and not Path("same").exists()
