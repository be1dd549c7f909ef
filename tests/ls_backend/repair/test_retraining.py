"""`repair` and `compare` on tiny models."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
from typer.testing import CliRunner

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.leakage import TrainingTexts, as_evaluation
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Decision, Entity, Instance, Judgment, Verdict
from shouldknow.analysis.io.formats.datasets import write_data
from shouldknow.analysis.repair.examples import ExampleOrigin
from shouldknow.analysis.repair.options import RepairOptions
from shouldknow.ls_backend.cli.program import app
from shouldknow.ls_backend.models import ModelSpec, load_model
from shouldknow.ls_backend.training import repair as retraining
from shouldknow.ls_backend.training.trainer import train
from tests.model_zoo import RELATIONS, REVIEWS, WORDS, encoder, spec_of

repair = partial(retraining.repair, analysis=AnalysisOptions())
FILLERS = [word for word in WORDS if word in {"the", "plot", "acting", "soup", "music", "was"}]


def reviews(good, bad):
    """With a further word in the good ones, and another in the bad ones."""
    return [
        Instance.from_words(f"{label}-{a}-{b}", [a, label, b, extra, "Acme", "Labs"], label=label)
        for a in FILLERS
        for b in FILLERS
        for label, extra in (("good", good), ("bad", bad))
    ]


def judged(instances, position=1):
    judgments = (Judgment(i.id, "ann", i.label, frozenset({position})) for i in instances)
    return Dataset(tuple(replace(i, label=None) for i in instances), tuple(judgments))


def options(**changes):
    return RepairOptions(**{"encoder": str(encoder()), "learning_rate": 0.003, "max_steps": 40} | changes)


def accuracy(folder, instances):
    model = load_model(ModelSpec(source=str(folder)))
    return sum(
        model.labels[row.argmax()] == i.label for i, row in zip(instances, model.predict(instances), strict=True)
    ) / len(instances)


def test_counter_examples_cure_someone_elses_model_of_a_shortcut(tmp_path):
    (tmp_path / "fooled.py").write_text(
        "def classify(texts):\n"
        "    return [{'good': 0.9, 'bad': 0.1} if 'today' in t else {'good': 0.1, 'bad': 0.9} for t in texts]\n"
    )
    earlier, out = ModelSpec(source=f"{tmp_path}/fooled.py:classify"), tmp_path / "new"
    summary = repair(
        judged(reviews("today", "was")), out, earlier=earlier, options=options(rationales=False, max_steps=60)
    )
    assert any("leans on “today”" in claim for claim in summary.findings)
    assert (summary.continued, summary.rationales) == (False, 0)
    assert accuracy(out, reviews("was", "today")) == 1


@pytest.fixture
def lessons(monkeypatch):
    """What reaches training, which is cut to one step."""
    seen = {}

    def spy(instances, out, **arguments):
        seen.update(arguments, instances=instances)
        train(instances, out, **arguments | {"options": replace(arguments["options"], max_steps=1)})

    monkeypatch.setattr(retraining, "train", spy)
    monkeypatch.setattr(retraining, "load_embedder", lambda: None)
    return seen


def test_nothing_from_an_evaluation_sentence_reaches_training(tmp_path, lessons):
    given, marked = RELATIONS[0], as_evaluation(RELATIONS[1])
    twins = [replace(i, id=f"twin {i.id}", object=Entity(2, 3, "Firm"), meta={}) for i in (given, marked)]
    dataset = judged([given, marked, twins[0], *RELATIONS[2:32]])
    arguments = {"earlier": spec_of("trained-bert"), "evaluation": [given], "pool": [twins[1], *RELATIONS[32:]]}
    summary = repair(dataset, tmp_path, options=options(), **arguments)
    assert not {given.text, marked.text} & {instance.text for instance in lessons["instances"]}
    assert (summary.kept_out, summary.continued, summary.examples[ExampleOrigin.CROWD]) == (4, True, 30)
    assert summary.examples[ExampleOrigin.RULE] and summary.examples[ExampleOrigin.REHEARSAL]
    assert min(lessons["weights"].values()) < 1
    assert {i.text_key for i in RELATIONS[2:32]} <= lessons["learnt"].keys
    assert json.loads((tmp_path / "repair.json").read_text())["version"] == summary.version


def test_only_texts_that_people_labelled_count_as_learnt(tmp_path, lessons):
    summary = repair(judged(RELATIONS[:32]), tmp_path, pool=RELATIONS[32:], options=options())
    assert summary.examples[ExampleOrigin.RULE]
    assert load_model(ModelSpec(source=str(tmp_path))).training_texts == TrainingTexts.of(RELATIONS[:32])


def test_with_every_part_off_only_the_labels_are_left(tmp_path, lessons):
    off = dict.fromkeys(("corrections", "rationales", "counter_examples", "rules", "rehearsal"), False)
    earlier = spec_of("trained-bert").model_copy(update={"rename": {"founded": "founder"}})
    dataset = judged([replace(i, label=i.label.replace("founded", "founder")) for i in RELATIONS[:32]])
    summary = repair(dataset, tmp_path, earlier=earlier, pool=RELATIONS[32:], options=options(**off))
    assert summary.examples == {ExampleOrigin.CROWD: 32}
    assert not lessons["rationales"]
    assert accuracy(tmp_path, [replace(RELATIONS[0], label="founder")]) == 1


def test_what_cannot_work_is_refused_before_training(tmp_path):
    ours = spec_of("trained-bert")
    for dataset, out, arguments, complaint in (
        (judged(RELATIONS), Path(ours.source), {"earlier": ours}, "holds the earlier model"),
        (judged(REVIEWS), tmp_path / "m", {"evaluation": REVIEWS}, "No item outside the evaluation set"),
    ):
        with pytest.raises(InputError, match=complaint):
            repair(dataset, out, options=options(), **arguments)
    assert not list(tmp_path.iterdir())


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_train_learns_the_reference_labels_and_takes_the_negative_label(tmp_path):
    gold, voted = replace(REVIEWS[0], label="godo"), replace(REVIEWS[2], label=None)
    correction = Verdict(gold.id, Decision.LABEL_WRONG, label="good")
    write_data(Dataset((gold, voted), (Judgment(voted.id, "ann", "bad"),), (correction,)), tmp_path / "data.jsonl")
    write_data(Dataset((REVIEWS[2], REVIEWS[6], REVIEWS[7])), tmp_path / "test.jsonl")
    command = "train", tmp_path / "data.jsonl", "--out", tmp_path / "m", "--encoder", encoder(), "--epochs", 1
    scores = json.loads(run(*command, "--test", tmp_path / "test.jsonl", "--negative-label", "bad", "--json"))["test"]
    assert (scores["items"], scores["f1"]) == (2, 0)
    assert load_model(ModelSpec(source=str(tmp_path / "m"))).labels == ("bad", "good")
    with pytest.raises(InputError, match="no label called 'none'"):
        run(*command, "--negative-label", "none")


def test_the_commands_train_a_first_model_from_judgments_and_compare_it(tmp_path):
    instances, data, held_out = reviews("today", "once"), tmp_path / "data.jsonl", tmp_path / "held.jsonl"
    write_data(judged(instances), data)
    write_data(judged(instances[:12]), held_out)
    settings = "--encoder", encoder(), "--learning-rate", 0.003, "--max-steps", 40
    summary = json.loads(run("repair", data, "--evaluation", held_out, "--out", tmp_path / "m", *settings, "--json"))
    assert (summary["earlier"], summary["examples"], summary["kept_out"]) == (None, {"crowd": 60}, 12)
    (tmp_path / "old.py").write_text("def classify(texts):\n    return [{'pos': 0.6, 'bad': 0.4} for _ in texts]\n")
    models = "--before", f"{tmp_path}/old.py:classify", "--after", tmp_path / "m", "--rename", "pos=good"
    assert "The later model is right more often" in run("compare", held_out, *models, "--out", tmp_path / "page")
    comparison = json.loads((tmp_path / "page" / "comparison.json").read_text())
    assert (comparison["explainer"], comparison["measures"]["task_f1"]["difference"]["value"]) == ("shap", 0.5)
    with pytest.raises(InputError, match="--learning-rate must be"):
        run("repair", data, "--out", tmp_path / "other", "--learning-rate", "nan")
