"""A linear scikit-learn pipeline is explained exactly."""

import json
from types import SimpleNamespace

import joblib
import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from typer.testing import CliRunner

import shouldknow
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.ls_backend.cli.program import app
from shouldknow.ls_backend.explainers import default_explainer, get_explainer
from shouldknow.ls_backend.models import ModelSpec
from shouldknow.ls_backend.project.versions import checked
from shouldknow.ls_config.scheme import ProjectFile

TEXTS = {
    "The café was not bad, and the soup was good": "good",
    "Good, good, GOOD food in İzmir": "good",
    "It isn't good: the ﬁsh was cold": "bad",
    "Bad soup and a bad crème brûlée": "bad",
}
LINEAR = [
    (CountVectorizer(), LogisticRegression()),
    (CountVectorizer(binary=True, ngram_range=(1, 3), stop_words=["the", "was"]), TfidfTransformer(), LinearSVC()),
    (TfidfVectorizer(sublinear_tf=True, strip_accents="unicode", ngram_range=(1, 2)), RidgeClassifier()),
    (TfidfVectorizer(token_pattern=r"(\S+)\s?", lowercase=False), SGDClassifier(random_state=0)),
]


def fitted(*steps, texts=TEXTS):
    return make_pipeline(*steps).fit(list(texts), list(texts.values()))


@pytest.mark.parametrize("steps", LINEAR)
def test_the_weights_add_up_to_the_pipelines_own_margin(steps):
    pipeline = fitted(*steps)
    found = shouldknow.explain([{"text": text} for text in (*TEXTS, "unknown words")], pipeline)
    margins = pipeline.decision_function([*TEXTS, "unknown words"]) - pipeline[-1].intercept_
    assert {explanation.explainer for explanation in found.values()} == {"coefficients"}
    sums = [sum(e.weights) * (1 if e.label == "good" else -1) for e in found.values()]
    assert sums == pytest.approx(margins, abs=1e-5)


@pytest.mark.parametrize("labels", [TEXTS, TEXTS | {"The soup came": "neither"}], ids=["two", "three"])
def test_each_weight_is_on_its_own_word_whatever_stands_before_it(labels):
    model = shouldknow.load_model(fitted(CountVectorizer(strip_accents="unicode"), LogisticRegression(), texts=labels))
    item = instance_from_text("a", "İİİ ﬁﬁﬁ e\u0301e\u0301 xx bad yy cold BAD zz", query="Is the food ﬁne?")
    exact, hidden = (
        np.array(get_explainer(name).explain(model, item).weights) for name in ("coefficients", "occlusion")
    )
    assert [item.words[n] for n in np.flatnonzero(exact)] == ["bad", "cold", "BAD"]
    assert exact == pytest.approx(hidden, abs=1e-5 if labels is TEXTS else 0.05)


@pytest.mark.parametrize(
    "steps",
    [
        (CountVectorizer(analyzer="char"), LogisticRegression()),
        (CountVectorizer(preprocessor=str.upper), LogisticRegression()),
        (CountVectorizer(), MultinomialNB()),
    ],
)
def test_any_other_pipeline_is_sampled(steps):
    assert default_explainer(shouldknow.load_model(fitted(*steps))) == "shap"


@pytest.fixture
def saved(tmp_path):
    joblib.dump(fitted(*LINEAR[0]), tmp_path / "model.joblib")
    return ModelSpec(source=str(tmp_path / "model.joblib"), allow_pickle=True)


@pytest.mark.parametrize(("flags", "used"), [([], "coefficients"), (["--samples", "70"], "shap")])
def test_a_setting_for_sampling_asks_for_shap(saved, tmp_path, flags, used):
    (data := tmp_path / "data.jsonl").write_text('{"id": "a", "text": "good soup"}')
    command = ["explain", data, "--model", saved.source, "--allow-pickle", "--out", tmp_path / "out.jsonl", *flags]
    assert CliRunner().invoke(app, list(map(str, command))).exit_code == 0
    assert json.loads((tmp_path / "out.jsonl").read_text())["explainer"] == used


def test_a_project_keeps_its_explainer_as_long_as_its_model(saved):
    file = ProjectFile.model_validate({"title": "Meals", "task": "classification", "labels": ["good", "bad"]})
    new = checked(file, saved)
    before = SimpleNamespace(**new | {"explainer": "shap"})
    assert (new["explainer"], checked(file, saved, before)["explainer"]) == ("coefficients", "shap")
    assert checked(file.changed(explainer="lime"), saved, before)["explainer"] == "lime"
    before.model_version = "another"
    assert checked(file, saved, before)["explainer"] == "coefficients"
