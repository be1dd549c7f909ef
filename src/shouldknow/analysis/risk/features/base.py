"""What every feature of risk offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import scipy

from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.core.wording import shortened
from shouldknow.analysis.risk.records import Prediction

_LEAST = 1e-6

Example = tuple[Instance, str]
"""An item and its right label."""


@dataclass(frozen=True)
class FeatureValues:
    values: np.ndarray
    """One row for each prediction. NaN where the feature cannot be read."""
    remarks: Sequence[str]
    """For each prediction, a clause that says what looks wrong with it, or nothing."""


class Feature(Protocol):
    """A feature never reads the answer for a prediction's own sentence or document."""

    name: str

    def read(self, predictions: Sequence[Prediction]) -> FeatureValues: ...


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    """Return the logits, clipped so that they are finite."""
    return scipy.special.logit(np.clip(probabilities, _LEAST, 1 - _LEAST))


def confidences(predictions: Sequence[Prediction]) -> np.ndarray:
    """Return each prediction's confidence, or NaN."""
    return np.array([np.nan if p.confidence is None else p.confidence for p in predictions], float)


def quoted(text: str) -> str:
    """Return the text shortened and in quotation marks."""
    return f"“{shortened(text, 50)}”"
