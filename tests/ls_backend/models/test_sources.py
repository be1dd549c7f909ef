"""Loading models, and refusing what is not one."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file
from sklearn.ensemble import VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.analysis.metrics.classification import most_probable
from shouldknow.ls_backend.explainers import get_explainer
from shouldknow.ls_backend.models import ModelSpec, describe_model, load_model, pin_model
from tests.model_zoo import CLASSIFIERS, FUNCTION, RELATIONS, REVIEWS, encoder, model_of, spec_of


def spec(source, **settings):
    return ModelSpec(source=str(source), **settings)


def copy_of(kind, tmp_path):
    return Path(shutil.copytree(spec_of(kind).source, tmp_path / "model"))


def as_transformers_would(folder, *texts):
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(*texts, return_tensors="pt")
    classifier = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    return classifier(**inputs).logits.softmax(dim=1).detach().numpy()


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_classifier_answers_as_transformers_does(kind):
    folder, text = spec_of(kind).source, 'naïve 🙂 unhappiness,  the "soup" wasn\'t good...'
    found = model_of(kind).predict([instance_from_text("a", text), instance_from_text("b", text, query="soup?")])
    assert found[:1] == pytest.approx(as_transformers_would(folder, text), abs=1e-5)
    assert found[1:] == pytest.approx(as_transformers_would(folder, "soup?", text), abs=1e-5)


def test_a_hidden_word_is_one_unknown_token_and_the_markers_stay():
    instance = instance_from_text("a", "Ada cofounded Acme", subject=(0, 3, "Person"), object=(14, 18, "Firm"))
    expected = as_transformers_would(spec_of("bert").source, "@ * person * [UNK] @ [UNK] # ^ firm ^ Acme #")
    assert model_of("bert").predict_masked(instance, np.array([[False, False, True]])) == pytest.approx(
        expected, abs=1e-5
    )


def test_our_folder_is_described_without_torch_and_keeps_its_version_when_moved(tmp_path):
    folder = copy_of("trained-bert", tmp_path)
    (folder / "notes.txt").write_text("not part of the model")
    script = (
        "import sys; from shouldknow.ls_backend.models import *\n"
        "print(describe_model(ModelSpec(source='model')).version, 'torch' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path)
    assert done.stdout.split() == [model_of("trained-bert").version, "False"]


@pytest.mark.parametrize(
    ("file", "content", "complaint"),
    [
        ("weights.safetensors", None, "weights.safetensors is missing"),
        ("weights.safetensors", "cut short", "weights.safetensors is damaged"),
        ("tokenizer.json", None, "tokenizer.json is missing"),
        ("tokenizer.json", "{}", "cannot be loaded"),
        ("config.json", "{", "cannot be loaded"),
        ("shouldknow.json", None, "cannot be read"),
        ("shouldknow.json", "{", "invalid JSON"),
        ("shouldknow.json", '{"format": 99}', "newer shouldknow"),
    ],
)
def test_a_broken_folder_names_its_fault(tmp_path, file, content, complaint):
    folder = copy_of("trained-bert", tmp_path)
    (folder / file).unlink()
    if content:
        (folder / file).write_text(content)
    with pytest.raises(InputError, match=complaint):
        load_model(spec(folder))


def test_what_is_not_a_classifier_is_refused(tmp_path):
    for source in (tmp_path, tmp_path / "absent", tmp_path / "absent.joblib", "a" * 5000 + " b", "nul\0"):
        with pytest.raises(InputError, match="there is no model here"):
            describe_model(spec(source))
    with pytest.raises(InputError, match="train --encoder"):
        describe_model(spec(encoder()))
    folder = copy_of("bert", tmp_path)
    (folder / "tokenizer.json").unlink()
    with pytest.raises(InputError, match="tokenizer"):
        load_model(spec(folder))


def test_a_pinned_model_outlasts_a_push_to_the_hub(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.utils._cache_manager.HF_HUB_CACHE", str(tmp_path), raising=False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    repository, named = tmp_path / "models--team--reviews", spec("team/reviews")

    def push(kind, commit):
        shutil.copytree(spec_of(kind).source, repository / "snapshots" / commit)
        (repository / "refs").mkdir(exist_ok=True)
        (repository / "refs" / "main").write_text(commit)

    push("bert", "a" * 40)
    pinned, version = pin_model(named), describe_model(named).version
    push("electra", "b" * 40)
    assert load_model(pinned).version == version != describe_model(named).version
    assert pin_model(named, version) == pinned != pin_model(named)
    with pytest.raises(InputError, match="no longer version 0123"):
        pin_model(named, "0123")
    assert pin_model(spec_of("bert"), "0123") == spec_of("bert")


def test_pickles_load_only_when_allowed(tmp_path):
    folder = copy_of("bert", tmp_path)
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    for source in (folder, spec_of("scikit-learn").source):
        with pytest.raises(InputError, match="--allow-pickle"):
            load_model(spec(source))
    assert load_model(spec(folder, allow_pickle=True)).predict(REVIEWS) == pytest.approx(
        model_of("bert").predict(REVIEWS)
    )


def test_a_folders_own_code_does_not_run(tmp_path):
    folder, witness = copy_of("bert", tmp_path), tmp_path / "ran"
    (folder / "own.py").write_text(f"open({str(witness)!r}, 'w')")
    own = {"AutoConfig": "own.Config", "AutoModelForSequenceClassification": "own.Model"}
    config = json.loads((folder / "config.json").read_text()) | {"model_type": "own", "auto_map": own}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="--allow-remote-code"):
        load_model(spec(folder))
    assert not witness.exists()


def test_a_pipeline_without_probabilities_uses_its_margins_and_its_classes_become_names(tmp_path):
    truth = [review.label == "good" for review in REVIEWS]
    pipeline = make_pipeline(CountVectorizer(), LinearSVC()).fit([review.text for review in REVIEWS], truth)
    joblib.dump(pipeline, tmp_path / "svm.pkl")
    model = load_model(spec(tmp_path / "svm.pkl", allow_pickle=True))
    assert model.labels == ("false", "true")
    assert model.predict(REVIEWS).argmax(axis=1).tolist() == truth


@pytest.mark.parametrize(
    ("classifier", "classes"),
    [
        (SVC(decision_function_shape="ovo"), 3),
        (GridSearchCV(SVC(decision_function_shape="ovo"), {"C": [1]}, cv=2), 4),
        (FixedThresholdClassifier(LogisticRegression(), threshold=0.9), 2),
        (VotingClassifier([("svm", LinearSVC())]), 3),
    ],
)
def test_a_pipeline_gives_the_labels_of_its_own_predict(tmp_path, classifier, classes):
    texts = [review.text for review in REVIEWS]
    pipeline = make_pipeline(CountVectorizer(), classifier).fit(texts, [f"c{n % 4 % classes}" for n in range(16)])
    joblib.dump(pipeline, tmp_path / "model.joblib")
    model = load_model(spec(tmp_path / "model.joblib", allow_pickle=True))
    assert most_probable(model.labels, model.predict(REVIEWS)) == list(pipeline.predict(texts))


def test_a_pipeline_without_its_vectoriser_is_refused(tmp_path):
    joblib.dump(LogisticRegression().fit([[0], [1]], [0, 1]), tmp_path / "bare.joblib")
    with pytest.raises(InputError, match="Include the vectoriser"):
        describe_model(spec(tmp_path / "bare.joblib", allow_pickle=True))


def test_a_function_in_a_package_works_from_another_folder_and_an_edit_is_a_new_version(tmp_path, monkeypatch):
    package = tmp_path / "team_models"
    package.mkdir()
    (package / "__init__.py").write_text("")
    (package / "inner.py").write_text(FUNCTION)
    (package / "reviews.py").write_text("from .inner import classify")
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    stored = spec("team_models.reviews:classify").resolved()
    monkeypatch.chdir(package)
    before = load_model(stored)
    assert before.predict(REVIEWS[:1])[0] == pytest.approx([1 / 6, 5 / 6])
    (package / "reviews.py").write_text("def classify(texts): return [{'a': 1, 'b': 0}] * len(texts)")
    after = load_model(stored)
    assert after.labels == ("a", "b")
    assert after.version != before.version


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("def other(texts): ...", "no attribute 'f'"),
        ("def f(texts:", "SyntaxError"),
        ("def f(texts): return [[0.5, 0.5]]", "does not name its labels"),
        ("def f(texts): return [{'label': 'a', 'score': 0.9}]", "{label: probability} for every label"),
        ("def f(texts): return [{'label': 'c', 'score': 0.9}]\nf.labels = ['a', 'b']", "the label 'c'"),
        ("def f(texts): return [{'label': 'a', 'score': 0.1}]\nf.labels = ['a', 'b']", "not probabilities"),
        ("def f(texts): return [{'a': 1}]", "two or more labels.*Python function"),
        ("def f(texts): return [{'label': 'a', 'p': 1}]", "returns {label: probability}"),
        ("def f(texts): return [[0.5, 0.5]]\nf.labels = ['a', 'b']", "a row for each text"),
        ("def f(texts): return [[3, -2]] * len(texts)\nf.labels = ['a', 'b']", "not probabilities"),
        ("def f(texts): return 1 / 0\nf.labels = ['a', 'b']", "ZeroDivisionError"),
    ],
)
def test_a_faulty_function_is_reported(tmp_path, code, complaint):
    (tmp_path / "model.py").write_text(code)
    with pytest.raises(InputError, match=complaint):
        load_model(spec(f"{tmp_path / 'model.py'}:f")).predict(RELATIONS)


@pytest.mark.slow
def test_a_public_classifier_by_name_shows_the_word_even_when_the_baseline_has_the_answer():
    model = load_model(spec("distilbert/distilbert-base-uncased-finetuned-sst-2-english"))
    instance = instance_from_text("soup", "The soup we ordered on Tuesday was dreadful")
    for name in ("shap", "lime", "occlusion", "integrated-gradients"):
        explanation = get_explainer(name).explain(model, instance)
        assert explanation.label == "NEGATIVE"
        assert explanation.weights[-1] > 1.5 * max(explanation.weights[:-1]), name
