"""What the explanation shows: where the weight lies, and whether people gave such reasons for that label."""

from collections.abc import Sequence

import numpy as np

from shouldknow.analysis.core.text import phrases
from shouldknow.analysis.risk.features.base import FeatureValues, quoted
from shouldknow.analysis.risk.features.encoding import stretch
from shouldknow.analysis.risk.features.rationales import ShouldKnows
from shouldknow.analysis.risk.records import Prediction

_MOST = 0.5
_MUCH = 0.3


class Weights:
    name = "where the weight lies"

    def read(self, predictions: Sequence[Prediction]) -> FeatureValues:
        values = np.array([_shares(p) if p.explained else [np.nan] * 3 for p in predictions]).reshape(-1, 3)
        return FeatureValues(values, [_weights_remark(*row) for row in values])


def _shares(prediction: Prediction) -> list[float]:
    """Return the shares of support on the names and away from the pair, and of all weight against the prediction."""
    weights, instance = prediction.explanation.weights, prediction.instance
    supporting, total = [max(weight, 0) for weight in weights], sum(map(abs, weights))
    reach, support = stretch(instance, 1), sum(supporting)
    on_names, near = sum(supporting[p] for p in instance.entity_words), sum(supporting[reach.start : reach.stop])
    return [on_names / (support or 1), (support - near) / (support or 1), (total - support) / (total or 1)]


def _weights_remark(on_names: float, away: float, against: float) -> str:
    if against > _MUCH:
        return "much of the text speaks against that"
    if away > _MOST:
        return "most of its evidence lies away from the entities"
    return "it goes mostly by the names" if on_names > _MOST else ""


class Rationales:
    name = "likeness to people's rationales"

    def __init__(self, should_knows: ShouldKnows) -> None:
        self._should_knows = should_knows

    def read(self, predictions: Sequence[Prediction]) -> FeatureValues:
        values, remarks = np.full((len(predictions), 2), np.nan), [""] * len(predictions)
        rows = [n for n, prediction in enumerate(predictions) if prediction.explained]
        values[rows, 0] = self._should_knows.similarity([predictions[n] for n in rows])
        for n in rows:
            prediction = predictions[n]
            weights, evidence = prediction.explanation.weights, prediction.evidence
            strange = {p for p in evidence if not self._should_knows.has(prediction, p, prediction.label)}
            if evidence:
                values[n, 1] = sum(weights[p] for p in strange) / sum(weights[p] for p in evidence)
            if strange:
                word = quoted(phrases(prediction.instance, [max(strange, key=weights.__getitem__)])[0])
                remarks[n] = f"it leans on {word}, which people did not mark for that label elsewhere"
        return FeatureValues(values, remarks)
