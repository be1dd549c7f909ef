"""What a model behind an endpoint adds to `Classifier`: it may not answer, may give no confidence, and costs calls.

`predict` gives a row of NaN for no prediction, and a 1 among zeros for a label without a confidence.
"""

from collections.abc import Sequence

import numpy as np

from shouldknow.analysis.core.errors import ShouldKnowError
from shouldknow.analysis.core.leakage import training_texts_of
from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.core.records import Explanation, Instance

_LEAST = 1e-12


class NoPredictionError(ShouldKnowError):
    """The model gave no usable answer for one text. It may well answer others."""


def probe_budget(model: object) -> int | None:
    """Return how many changed texts one run may ask a metered model about. None for a model that runs here."""
    return getattr(model, "probe_calls", None)


def is_metered(model: object) -> bool:
    """Return whether each answer costs a call, which rules out whatever hides the words of a text in turn."""
    return probe_budget(model) is not None


def answered(probabilities: np.ndarray) -> np.ndarray:
    """Return whether each row holds a prediction."""
    return ~np.isnan(probabilities).any(axis=-1)


def log_odds(probabilities: np.ndarray, label: int) -> np.ndarray:
    """Return one label's log-odds against the rest, which keep moving when the model is already sure."""
    rest = np.delete(probabilities, label, axis=-1).sum(axis=-1)
    return np.log(np.maximum(probabilities[..., label], _LEAST)) - np.log(np.maximum(rest, _LEAST))


def chances_of(model: Classifier, row: np.ndarray) -> dict[str, float]:
    """Return a row's probabilities by label, and none if the model's confidence is not measured."""
    return {} if is_metered(model) and row.max() == 1 else dict(zip(model.labels, row.tolist(), strict=True))


def unexplained(model: Classifier, instances: Sequence[Instance]) -> list[tuple[Instance, Explanation]]:
    """Return the instances that the model answers, each with its prediction and no weights."""
    learnt, rows = training_texts_of(model), model.predict(instances) if instances else ()
    return [
        (i, Explanation(i.id, model.labels[row.argmax()], (), chances_of(model, row), trained_on=learnt.has_seen(i)))
        for i, row in zip(instances, rows, strict=True)
        if answered(row)
    ]
