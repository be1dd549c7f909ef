"""What the explanation shows: whether people gave such reasons for that label."""

from collections.abc import Sequence

import numpy as np

from shouldknow.analysis.core.text import phrases
from shouldknow.analysis.risk.features.base import FeatureValues, quoted
from shouldknow.analysis.risk.features.rationales import ShouldKnows
from shouldknow.analysis.risk.records import Prediction


class Rationales:
    name = "likeness to people's rationales"

    def __init__(self, should_knows: ShouldKnows) -> None:
        self._should_knows = should_knows

    def read(self, predictions: Sequence[Prediction]) -> FeatureValues:
        values, remarks = np.full((len(predictions), 2), np.nan), [""] * len(predictions)
        rows = [n for n, prediction in enumerate(predictions) if prediction.explained]
        carrying = [predictions[n].evidence for n in rows]
        values[rows, 0] = self._should_knows.similarity([predictions[n] for n in rows], carrying)
        for n, evidence in zip(rows, carrying, strict=True):
            prediction, weights = predictions[n], predictions[n].explanation.weights
            strange = {p for p in evidence if not self._should_knows.has(prediction, p, prediction.label)}
            if evidence:
                values[n, 1] = sum(weights[p] for p in strange) / sum(weights[p] for p in evidence)
            if strange:
                word = quoted(phrases(prediction.instance, [max(strange, key=weights.__getitem__)])[0])
                remarks[n] = f"it leans on {word}, which people did not mark for that label elsewhere"
        return FeatureValues(values, remarks)
