"""The models that select words or sentences, and classify only those."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from typer.testing import CliRunner

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Dataset, Judgment
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.analysis.io.formats.datasets import write_data
from shouldknow.ls_backend.cli.program import app
from shouldknow.ls_backend.explainers import default_explainer, explain_all, get_explainer, prefill_explainer
from shouldknow.ls_backend.explainers.selection import selected_words
from shouldknow.ls_backend.models import ModelSpec, describe_model, load_model
from shouldknow.ls_backend.models.card import Architecture
from shouldknow.ls_backend.training.trainer import train
from tests.ls_backend.explainers.test_contract import AWKWARD
from tests.model_zoo import RELATIONS, REVIEWS, encoder, model_of, quick_options

FILLERS = ("Ada visited Acme today", "Bo joined Zenith once")


def document(review, place):
    lines = [*FILLERS[:place], review.text, *FILLERS[place:]]
    return instance_from_text(f"{review.id}-{place}", "\n".join(lines), label=review.label)


DOCUMENTS = [document(review, place) for review, place in product(REVIEWS, range(3))]
DECIDING = {d.id: frozenset({d.words.index("was") + 1}) for d in DOCUMENTS}


def trained(folder, architecture, instances=DOCUMENTS, rationales=DECIDING, **changes):
    options = quick_options(**{"architecture": architecture, "epochs": 8, "batch_size": 8} | changes)
    train(instances, folder, options=options, rationales=rationales)
    return load_model(ModelSpec(source=str(folder)))


@pytest.fixture(scope="module", params=["lei", "pipeline"])
def folder(request, tmp_path_factory):
    place = tmp_path_factory.mktemp("selecting") / request.param
    trained(place, Architecture(request.param))
    return place


@pytest.fixture(scope="module")
def model(folder):
    return load_model(ModelSpec(source=str(folder)))


def explain(model, instance):
    return get_explainer(default_explainer(model)).explain(model, instance)


def test_it_selects_what_people_marked_and_explains_itself(model, folder):
    assert default_explainer(model) == prefill_explainer(model).name == "selection"
    for instance in DOCUMENTS[::5]:
        explanation, (word,) = explain(model, instance), DECIDING[instance.id]
        assert explanation.label == instance.label
        assert selected_words(explanation) == ({word} if folder.name == "lei" else set(range(word - 3, word + 1)))


def test_the_classifier_never_sees_a_word_that_was_not_selected(model):
    instance = DOCUMENTS[0]
    keep = np.array([[True] * 12, [True] * 11 + [False]])
    whole, without = model.predict_masked(instance, keep)
    assert whole == pytest.approx(model.predict([instance])[0], abs=1e-6)
    assert without == pytest.approx(whole, abs=1e-6)


@pytest.mark.parametrize("remove", [False, True])
def test_awkward_inputs_and_an_erased_text_have_defined_results(model, remove):
    for instance in AWKWARD:
        assert len(explain(model, instance).weights) == len(instance.words)
        nothing = np.zeros((1, len(instance.words)), bool)
        assert model.predict_masked(instance, nothing, remove=remove).sum() == pytest.approx(1)
    assert model.predict([]).shape == model.predict_masked(REVIEWS[0], np.ones((0, 4), bool)).shape == (0, 2)


def test_it_can_be_trained_further_under_other_label_names(model, folder, tmp_path):
    renamed = [replace(instance, label=instance.label.upper()) for instance in DOCUMENTS]
    settings = {"start_from": folder, "start_labels": ("BAD", "GOOD"), "max_steps": 2, "learning_rate": 1e-6}
    further = trained(tmp_path, Architecture.ENCODER, renamed, **settings)
    assert describe_model(ModelSpec(source=str(tmp_path))).labels == ("BAD", "GOOD")
    assert further.predict(DOCUMENTS[:3]) == pytest.approx(model.predict(DOCUMENTS[:3]), abs=0.01)


def test_lei_finds_the_deciding_word_from_labels_alone_and_keeps_the_entities(tmp_path):
    model = trained(tmp_path, Architecture.LEI, RELATIONS, {}, share=0.5, epochs=20)
    for instance in RELATIONS[:16:4]:
        explanation = explain(model, instance)
        assert (explanation.label, selected_words(explanation)) == (instance.label, {0, 1, 2, 3})


@pytest.mark.parametrize(
    ("architecture", "instances", "rationales", "changes", "complaint"),
    [
        ("pipeline", DOCUMENTS, {}, {}, "learns from highlights"),
        ("pipeline", REVIEWS, {review.id: {3} for review in REVIEWS}, {}, "marked every one"),
        ("lei", REVIEWS, {}, {"share": 1.5}, "up to 1"),
        ("encoder", REVIEWS, {}, {"share": 0.5}, "Only a rationale model"),
    ],
)
def test_what_cannot_select_is_refused(tmp_path, architecture, instances, rationales, changes, complaint):
    with pytest.raises(InputError, match=complaint):
        trained(tmp_path / "model", Architecture(architecture), instances, rationales, **changes)
    assert not list(tmp_path.iterdir())


def test_the_commands_take_the_share_from_highlights_and_write_the_selection_as_the_hard_rationale(tmp_path):
    data, model, results = tmp_path / "data.jsonl", tmp_path / "model", tmp_path / "results.jsonl"
    judgments = tuple(Judgment(d.id, "ann", d.label, DECIDING[d.id]) for d in DOCUMENTS[:12])
    write_data(Dataset(tuple(DOCUMENTS[:12]), judgments), data)
    for command in (
        ("train", data, "--architecture", "lei", "--encoder", encoder(), "--epochs", 1, "--out", model),
        ("explain", data, "--model", model, "--to", "eraser", "--share", 0.9, "--random-orders", 0, "--out", results),
    ):
        assert CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False).exit_code == 0
    (span,) = json.loads(results.read_text().splitlines()[0])["rationales"][0]["hard_rationale_predictions"]
    assert span["end_token"] - span["start_token"] == 1


def test_other_models_have_no_selection():
    with pytest.raises(InputError, match="Choose from"):
        explain_all(model_of("function"), get_explainer("selection"), REVIEWS)
