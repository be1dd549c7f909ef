"""Features that cost nothing: how sure the model is, and which label it gave."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from shouldknow.analysis.risk.features.base import FeatureValues, confidences, log_odds
from shouldknow.analysis.risk.records import LabelledPrediction, Prediction

_SURE = 0.9
_IMAGINED = 20


class Confidence:
    name = "confidence"

    def read(self, predictions: Sequence[Prediction]) -> FeatureValues:
        values = confidences(predictions)
        return FeatureValues(
            log_odds(values)[:, None], [f"it is only {c:.0%} sure" if c < _SURE else "" for c in values]
        )


class TrackRecord:
    name = "the label's track record"

    def __init__(self, known: Sequence[LabelledPrediction]) -> None:
        self._given = Counter(outcome.prediction.label for outcome in known)
        self._wrong = Counter(outcome.prediction.label for outcome in known if outcome.wrong)
        # A column for each label, not its error rate, which would hold each known item's own answer.
        self._columns = {label: n for n, label in enumerate(sorted(self._given)) if self._given[label] >= _IMAGINED}

    def read(self, predictions: Sequence[Prediction]) -> FeatureValues:
        values = np.array([self._columns.get(p.label, -1) for p in predictions])[:, None] == np.arange(len(self._given))
        overall = self._wrong.total() / self._given.total()
        remarks = {
            label: f"it was wrong in {self._wrong[label]} of {given} checked items where it said so"
            for label, given in self._given.items()
            if self._wrong[label] > overall * given
        }
        return FeatureValues(values.astype(float), [remarks.get(p.label, "") for p in predictions])
