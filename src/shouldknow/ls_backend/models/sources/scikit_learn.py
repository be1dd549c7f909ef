"""A fitted scikit-learn pipeline that takes texts, saved with joblib or pickle."""

from pathlib import Path
from typing import Any

import numpy as np

from shouldknow.analysis.core.errors import InputError
from shouldknow.ls_backend.models.base import Model, ModelInfo
from shouldknow.ls_backend.models.failures import blaming
from shouldknow.ls_backend.models.fingerprint import identify
from shouldknow.ls_backend.models.spec import ModelSpec
from shouldknow.ls_backend.models.text_model import TextModel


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
    from scipy.special import softmax

    with blaming(spec.source, remedy="Save a fitted pipeline, from texts to classes, with joblib.dump."):
        pipeline = joblib.load(spec.source)
        labels = np.asarray(pipeline.classes_).tolist()

    def from_margins(texts: list[str]) -> Any:
        margins = pipeline.decision_function(texts)
        return softmax(np.c_[np.zeros(len(texts)), margins] if margins.ndim == 1 else margins, axis=1)

    classify = getattr(pipeline, "predict_proba", from_margins)
    model = TextModel(identify(spec, labels, [Path(spec.source)]), spec, classify)
    with blaming(spec.source, failure="cannot classify a text", remedy="Include the vectoriser in the pipeline."):
        classify(["A short text."])
    return model
