"""A model in memory answers as it does when saved, is left as it was, and has a version that follows it."""

import gc
import threading
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

import shouldknow
from shouldknow import ShouldKnowError, load_model
from shouldknow.ls_backend.library.models import matched, spec_of, stored_spec
from tests.highlighted import instances, reviews
from tests.tiny_models import tiny_classifier

ITEMS = instances(reviews(20))
TEXTS, LABELS = [item.text for item in ITEMS], [item.label for item in ITEMS]
CUES = {"great"}


def fitted(labels=LABELS, *steps):
    return make_pipeline(*steps, TfidfVectorizer(stop_words=["the"]), LogisticRegression()).fit(TEXTS, labels)


def by_cue(texts):
    return [{"good": (p := 0.2 + 0.6 * _has_cue(text)), "bad": 1 - p} for text in texts]


def _has_cue(text):
    return any(word in CUES for word in text.split())


def sure(texts, p):
    return [{"good": p, "bad": 1 - p} for _ in texts]


class Classifier:
    def __init__(self, p):
        self.p = p

    def __call__(self, texts):
        return sure(texts, self.p)


def test_a_pipeline_answers_as_it_does_itself_and_from_a_file(tmp_path):
    joblib.dump(pipeline := fitted(), file := tmp_path / "model.joblib")
    for model in (load_model(pipeline), load_model(file, allow_pickle=True), load_model(str(file), allow_pickle=True)):
        assert model.labels == ("bad", "good")
        np.testing.assert_allclose(model.predict(ITEMS), pipeline.predict_proba(TEXTS))
    model = load_model(pipeline.predict_proba)
    for given in (TEXTS, pd.Series(TEXTS), shouldknow.read_data(pd.DataFrame({"text": TEXTS}))):
        np.testing.assert_allclose(model.predict(given), pipeline.predict_proba(TEXTS))
    with pytest.raises(ShouldKnowError, match="is of type int"):
        model.predict([1])
    with pytest.raises(ShouldKnowError, match="add allow_pickle=True"):
        load_model(file)
    with pytest.raises(ShouldKnowError, match=r"add load_model\(…, allow_pickle=True\)"):
        shouldknow.explain(ITEMS, file)


def test_a_loaded_pipeline_and_the_users_own_do_not_change_each_other():
    pipeline = make_pipeline(TfidfVectorizer(), SVC(decision_function_shape="ovo")).fit(TEXTS, [0, 1, 2, 3] * 5)
    model = load_model(pipeline, rename={np.int64(0): "none"})
    assert pipeline[-1].decision_function_shape == "ovo" and model.labels == ("none", "1", "2", "3")
    before = model.predict(ITEMS)
    pipeline.fit(TEXTS, [3, 2, 1, 0] * 5)
    np.testing.assert_array_equal(model.predict(ITEMS), before)


def test_a_pipelines_version_follows_its_weights_and_its_steps():
    pipeline = fitted()
    versions = [load_model(pipeline).version]
    assert load_model(pipeline).version == load_model(fitted()).version == versions[0]
    pipeline[-1].coef_[0, 3] += 1e-9
    steps = (
        FunctionTransformer(lambda texts: list(texts)),
        FunctionTransformer(lambda texts: [t[:999] for t in texts]),
    )
    others = (pipeline, fitted(LABELS[::-1]), *(fitted(LABELS, step) for step in steps))
    versions += [load_model(other).version for other in others]
    assert len(set(versions)) == len(versions)


@pytest.mark.parametrize(
    "make",
    [
        lambda p: lambda texts: sure(texts, p),
        lambda p: lambda texts, p=p: sure(texts, p),
        lambda p: partial(sure, p=p),
        lambda p: Classifier(p),
        lambda p: Classifier(p).__call__,
        lambda p: eval(f"lambda texts: sure(texts, {p})"),
    ],
)
def test_a_functions_version_follows_whatever_it_holds(make):
    assert load_model(make(0.6)).version == load_model(make(0.6)).version != load_model(make(0.7)).version


def test_a_loaded_function_is_taken_as_it_is_now(monkeypatch):
    model = load_model(by_cue, rename={"good": "yes"})
    assert load_model(model).version == model.version
    monkeypatch.setitem(globals(), "CUES", {"great", "lovely"})
    found = shouldknow.explain(ITEMS[:1], model, explainer="occlusion")[ITEMS[0].id]
    assert found.model != model.version and set(found.probabilities) == {"bad", "yes"}


def test_what_cannot_be_inspected_never_has_the_same_version_twice():
    function = Classifier(0.6)
    function.lock = threading.Lock()
    assert load_model(function).version != load_model(function).version


def test_a_loaded_model_gets_the_labels_that_its_spec_would(tmp_path):
    joblib.dump(fitted(), file := tmp_path / "model.joblib")
    spec, data = shouldknow.ModelSpec(source=str(file), allow_pickle=True), {"Bad": 5, "Good": 5}
    model = load_model(spec)
    assert matched(model, {"bad": 5, "good": 5}, None) is model
    assert matched(model, data, None).labels == ("Bad", "Good")
    assert matched(model, data, None).version == matched(spec, data, None).version
    swapped = load_model(model, rename={"bad": "good", "good": "bad"})
    assert matched(swapped, data, None).labels == ("Good", "Bad")
    assert matched(swapped, data, None, {"bad": "Good", "good": "Bad"}).labels == ("Bad", "Good")

    joblib.dump(fitted(LABELS[::-1]), file)
    with pytest.raises(ShouldKnowError, match="has changed since"):
        matched(model, data, None)


def test_a_transformers_pipeline_is_its_folder_with_gradients_and_all(tmp_path):
    import transformers

    folder = tiny_classifier(tmp_path, " ".join(TEXTS).split())
    pipeline = transformers.pipeline("text-classification", str(folder))
    pipeline.model.train()
    model = load_model(pipeline)
    assert pipeline.model.training and all(weights.requires_grad for weights in pipeline.model.parameters())
    found, saved = (shouldknow.explain(ITEMS[:2], m, explainer="gradient").to_pandas() for m in (model, folder))
    assert found.weights.sum() == pytest.approx(saved.weights.sum(), abs=1e-5)
    assert found[["id", "words"]].equals(saved[["id", "words"]])
    assert list(found.confidence) == pytest.approx(list(saved.confidence), abs=1e-5)
    assert load_model(pipeline).version == model.version
    with pytest.raises(ShouldKnowError, match="cannot reach a model in memory"):
        stored_spec(model)

    pipeline.model.classifier.bias.data[0] += 1
    assert load_model(pipeline).version != model.version
    copy = Path(spec_of(model).source)
    del model
    gc.collect()
    assert not copy.exists()

    with pytest.raises(ShouldKnowError, match="is not a text-classification pipeline"):
        load_model(pipeline.model)
    with pytest.raises(ShouldKnowError, match="does not give the softmax"):
        load_model(transformers.pipeline("text-classification", str(folder), function_to_apply="none"))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (make_pipeline(TfidfVectorizer(), LogisticRegression()), "not a fitted classifier"),
        (LogisticRegression().fit([[0], [1]], [0, 1]), "Include the vectoriser"),
        (LogisticRegression, "is not a model"),
        (lambda texts: ["good" for _ in texts], "does not name its labels"),
        (lambda text: {"good": len(text.split())}, "failed on a list of texts"),
        ("", "is empty"),
        ("./no/such/folder", "there is no model here"),
    ],
)
def test_what_is_no_model_is_named(model, message):
    with pytest.raises(ShouldKnowError, match=message):
        load_model(model)


@pytest.mark.slow
def test_a_transformers_pipeline_is_repaired_into_a_folder_that_keeps_its_renaming(tmp_path):
    import transformers

    folder = tiny_classifier(tmp_path / "first", " ".join(TEXTS).split(), labels=("LABEL_0", "LABEL_1"))
    pipeline = transformers.pipeline("text-classification", str(folder))
    before = pipeline(TEXTS)
    model = load_model(pipeline, rename={"LABEL_0": "good", "LABEL_1": "bad"})
    parts = {"rationales": False, "counter_examples": False, "rules": False}
    repaired = shouldknow.repair(ITEMS, tmp_path / "second", model=model, epochs=40, learning_rate=0.003, **parts)
    del model
    gc.collect()
    assert list(shouldknow.explain(ITEMS, repaired, explainer="random").to_pandas()["label"]) == LABELS
    own = [answer["label"] for answer in transformers.pipeline("text-classification", repaired.model)(TEXTS)]
    assert own == [f"LABEL_{int(label == 'bad')}" for label in LABELS] and pipeline(TEXTS) == before
