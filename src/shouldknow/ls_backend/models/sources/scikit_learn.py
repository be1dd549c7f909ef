"""A fitted scikit-learn pipeline that takes texts, saved with joblib or pickle."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from shouldknow.analysis.core.errors import InputError
from shouldknow.ls_backend.models.base import Model, ModelInfo
from shouldknow.ls_backend.models.failures import blaming
from shouldknow.ls_backend.models.fingerprint import identify
from shouldknow.ls_backend.models.spec import ModelSpec
from shouldknow.ls_backend.models.term_model import LinearPipeline, text_model
from shouldknow.ls_backend.models.text_model import Classify


def recognises(source: str) -> bool:
    """Return whether `source` names this kind of model."""
    return bool({".joblib", ".pkl", ".pickle"} & set(Path(source).suffixes)) and Path(source).is_file()


def describe(spec: ModelSpec) -> ModelInfo:
    """Return the model's version and labels."""
    model = load(spec)
    return ModelInfo(model.version, model.labels)


def load(spec: ModelSpec) -> Model:
    """Return the model, ready to predict."""
    if not spec.allow_pickle:
        cause = "is a pickle, which can run any code when loaded. If you trust it, add --allow-pickle."
        raise InputError(cause, path=spec.source)
    import joblib

    with blaming(spec.source, remedy="Save a fitted pipeline, from texts to classes, with joblib.dump."):
        labels, classify, changed = adapted(pipeline := joblib.load(spec.source), spec)
    info = identify(spec, labels, [Path(spec.source)], *changed)
    return text_model(info, spec, classify, LinearPipeline.of(pipeline))


def files(spec: ModelSpec) -> list[Path]:
    """Return the pickle."""
    return [Path(spec.source)]


def adapted(pipeline: Any, spec: ModelSpec) -> tuple[list[Any], Classify, list[str]]:
    """Return a pipeline's labels, its probabilities as a function, and the settings of it that this changed."""
    labels = np.asarray(pipeline.classes_).tolist()
    changed = _score_each_class(pipeline) if len(labels) > 2 else []
    remedy = "Include the vectoriser in the pipeline. If it reads a table's columns, wrap it in a function of texts."
    with blaming(spec.source, failure="cannot classify a text", remedy=remedy):
        several = np.ndim(pipeline.predict(["A short text."])) > 1
    if several:
        raise InputError("does not choose one label for a text. Give a single-label classifier.", path=spec.source)
    return labels, partial(_probabilities, pipeline, labels), changed


def _score_each_class(pipeline: Any) -> list[str]:
    """Have an SVM that scores pairs of classes score the classes, and return the settings that this changed."""
    estimator = getattr(pipeline, "best_estimator_", pipeline)
    if steps := getattr(estimator, "steps", None):
        return _score_each_class(steps[-1][1])
    if getattr(estimator, "decision_function_shape", None) != "ovo" or hasattr(estimator, "predict_proba"):
        return []
    estimator.decision_function_shape = "ovr"
    return ["decision_function_shape"]


def _probabilities(pipeline: Any, labels: list[Any], texts: list[str]) -> np.ndarray:
    """Return probabilities whose highest is always that of the label which the pipeline's own `predict` gives."""
    from scipy.special import softmax
    from sklearn.pipeline import Pipeline

    inputs: Any = texts
    if type(pipeline) is Pipeline and len(pipeline) > 1:
        # Once, as the vectoriser takes most of the time.
        for _, step in pipeline.steps[:-1]:
            inputs = inputs if step in (None, "passthrough") else step.transform(inputs)
        pipeline = pipeline[-1]
    chosen = np.eye(len(labels), dtype=bool)[[labels.index(label) for label in pipeline.predict(inputs)]]
    if hasattr(pipeline, "predict_proba"):
        rows = np.array(pipeline.predict_proba(inputs), float)
    elif hasattr(pipeline, "decision_function"):
        margins = pipeline.decision_function(inputs)
        rows = softmax(np.c_[np.zeros(len(texts)), margins] if margins.ndim == 1 else margins, axis=1)
    else:
        return chosen.astype(float)
    # A tuned threshold, or an SVM's fitted probabilities, can put another label first.
    off = rows.argmax(axis=1) != chosen.argmax(axis=1)
    lifted = np.where(chosen[off], rows[off].max(axis=1, keepdims=True) * (1 + 1e-6), rows[off])
    rows[off] = lifted / lifted.sum(axis=1, keepdims=True)
    return rows
