"""An NLI model with a hypothesis for each label."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.analysis.io.formats.datasets import write_data
from shouldknow.ls_backend.explainers import default_explainer, get_explainer
from shouldknow.ls_backend.models import ModelSpec, load_model
from shouldknow.ls_backend.models.model_file import read_model_file
from shouldknow.ls_config.scheme import read_project_file
from tests.tiny_models import tiny_classifier

NLI = ("contradiction", "neutral", "entailment")
RELATIONS = {
    "works_for": "{subject} works for {object}.",
    "founded": "{subject} founded {object}.",
    "no_relation": None,
}
TOPICS = {"sport": "It is about sport.", "food": "It is about food."}
PAIR = instance_from_text("a", "Ada now works for Acme.", subject=(0, 3, "person"), object=(18, 22, "firm"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, words = (
        tmp_path_factory.mktemp("zero-shot"),
        ["ada", "now", "works", "for", "acme", "founded", "it", "is", "about", "sport", "food"],
    )
    tiny_classifier(folder / "nli", words, labels=NLI, window=32, label2id={name: n for n, name in enumerate(NLI)})
    tiny_classifier(folder / "sentiment", words)
    return folder


@pytest.fixture
def zero_shot(folder):
    def load(labels, **settings):
        given = {"kind": "zero-shot", "model": "nli", "labels": labels} | settings
        (folder / "model.yaml").write_text(yaml.safe_dump(given, sort_keys=False))
        return load_model(ModelSpec(source=str(folder / "model.yaml")))

    return load


def stock(folder, text, hypotheses):
    from transformers import pipeline

    found = pipeline("zero-shot-classification", str(folder))(text, hypotheses, hypothesis_template="{}")
    return [found["scores"][found["labels"].index(hypothesis)] for hypothesis in hypotheses]


def test_it_agrees_with_the_pipeline_of_transformers(zero_shot, folder):
    expected = stock(folder / "nli", PAIR.text, list(TOPICS.values()))
    longer = instance_from_text("b", "food " * 12)
    assert zero_shot(TOPICS).predict([longer, PAIR])[1] == pytest.approx(expected, abs=1e-5)


def test_a_hidden_entity_is_hidden_in_the_hypotheses_too(zero_shot, folder):
    model = zero_shot({name: text for name, text in RELATIONS.items() if text})
    keep = np.array([[True] * 6, [False] + [True] * 5])
    for name, found in zip(("Ada", "[UNK]"), model.predict_masked(PAIR, keep), strict=True):
        hypotheses = [f"{name} works for Acme.", f"{name} founded Acme."]
        assert found == pytest.approx(stock(folder / "nli", f"{name} now works for Acme.", hypotheses), abs=1e-5)


def test_the_label_without_a_hypothesis_is_chosen_when_no_other_reaches_the_threshold(zero_shot):
    strict, lax = (zero_shot(RELATIONS, threshold=threshold) for threshold in (0.999, 0.001))
    assert strict.predict([PAIR]).argmax() == 2
    assert lax.predict([PAIR]).argmax() < 2
    assert len({strict.version, lax.version, zero_shot(RELATIONS | {"founded": "Other."}).version}) == 3


def test_a_label_is_only_tried_on_the_types_that_it_fits(zero_shot):
    groups = [{"subject": "person", "object": "firm", "labels": "works_for"}]
    model = zero_shot(RELATIONS, groups=[*groups, {"subject": "firm", "object": "firm", "labels": "founded"}])
    unknown_types = replace(PAIR, subject=replace(PAIR.subject, type="robot"))
    assert (model.predict([PAIR, unknown_types]) > 0).tolist() == [[True, False, True], [True] * 3]


@pytest.mark.parametrize("name", ["occlusion", "lime", "shap", "attention", "between", "random"])
def test_every_explainer_that_needs_no_gradients_works(zero_shot, name):
    model = zero_shot(RELATIONS)
    found = get_explainer(name, samples=20 if name in ("lime", "shap") else None).explain(model, PAIR)
    assert list(found.probabilities.values()) == pytest.approx(model.predict([PAIR])[0])
    assert len(found.weights) == 6
    assert np.isfinite(found.weights).all()
    assert any(found.weights)
    assert default_explainer(model) == "occlusion"


@pytest.mark.parametrize("query", [None, "sport food"])
def test_the_words_beyond_the_window_are_unread_and_change_nothing(zero_shot, query):
    model, long = zero_shot(TOPICS), instance_from_text("a", "ada works " * 30, query=query)
    first = min(model.unread(long))
    assert model.unread(long) == set(range(first, 60))
    keep = np.arange(60) < np.array([[60], [first], [first - 1]])
    whole, without_unread, without_more = model.predict_masked(long, keep)
    assert without_unread == pytest.approx(whole, abs=1e-7)
    assert without_more != pytest.approx(whole, abs=1e-7)
    assert (model.attention(long) > 0).tolist() == keep[1].tolist()


@pytest.mark.parametrize(
    ("labels", "settings", "cause"),
    [
        (TOPICS, {"model": "sentiment"}, "not an NLI model"),
        ({"a": None, "b": None}, {}, "only one label can be without"),
        ({"a": "{person} works.", "b": None}, {}, r"\{person\} stands for nothing"),
        (RELATIONS, {}, "item 'plain' has no subject"),
    ],
)
def test_a_file_that_cannot_work_says_why(zero_shot, labels, settings, cause):
    with pytest.raises(InputError, match=cause):
        zero_shot(labels, **settings).predict([instance_from_text("plain", "Food.")])


def test_init_writes_one_for_a_ready_project(run):
    assert "--model first.yaml" in run("project init --project-file conll04 --zero-shot first.yaml").stdout
    file, project = read_model_file("first.yaml"), read_project_file("project.yaml")
    assert list(file.labels) == project.label_names
    assert (file.labels["Work_For"], file.labels["no_relation"]) == ("{subject} does work for {object}.", None)
    assert [group.labels for group in file.groups] == [group.labels for group in project.groups]


def test_init_writes_one_for_data_without_labels_and_writes_over_nothing(run):
    write_data(Dataset((instance_from_text("a", "Where is my parcel?"),)), "texts.jsonl")
    command = "project init texts.jsonl --label late_delivery --label praise --zero-shot first.yaml"
    run(command)
    assert read_model_file("first.yaml").labels["late_delivery"] == "This example is late delivery."
    with pytest.raises(InputError, match="--zero-shot"):
        run(f"{command} --out other.yaml")
    assert not Path("other.yaml").exists()


@pytest.mark.slow
def test_the_real_model_classifies_from_the_file_that_init_wrote(run):
    run("project init --project-file conll04 --zero-shot first.yaml")
    model, person = load_model(ModelSpec(source="first.yaml")), (0, 3, "Peop")
    texts = ("Ada, an engineer at Acme.", "Ada has never heard of Acme. </s> <s>")
    items = [instance_from_text(t, t, subject=person, object=(t.index("Acme"), t.index("."), "Org")) for t in texts]
    assert [model.labels[row.argmax()] for row in model.predict(items)] == ["Work_For", "no_relation"]
    assert (model.attention(items[0]) > 0).all()
    weights = get_explainer("occlusion").explain(model, items[0]).weights
    assert max(weights[3:5]) > 0
