"""Interventions: how a prediction stands up to changes in its text."""

from collections.abc import Sequence

import numpy as np

from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.counterfactuals.edits import Edit, Names, remove_words, swap_entities
from shouldknow.analysis.risk.features.base import FeatureValues, log_odds
from shouldknow.analysis.risk.records import Prediction

_SWAPS = 2


class OtherNames:
    name = "swapping the names"

    def __init__(self, model: Classifier, instances: Sequence[Instance]) -> None:
        self._model, self._names = model, Names(instances)

    def read(self, predictions: Sequence[Prediction]) -> FeatureValues:
        swaps = ([swap_entities(p.instance, self._names, seed=seed) for p in predictions] for seed in range(_SWAPS))
        chances = np.array([_chances(self._model, predictions, edits) for edits in swaps])
        remarks = ["it backs away from that under other names" if least < 0.5 else "" for least in chances.min(axis=0)]
        return FeatureValues(log_odds(chances).mean(axis=0)[:, None], remarks)


class WithoutEvidence:
    name = "removing the model's evidence"

    def __init__(self, model: Classifier) -> None:
        self._model = model

    def read(self, predictions: Sequence[Prediction]) -> FeatureValues:
        edits = [remove_words(p.instance, p.evidence) if p.explained else None for p in predictions]
        chances = _chances(self._model, predictions, edits)
        remarks = [
            ""
            if np.isnan(chance) or not p.evidence
            else "its answer hangs on a few words"
            if chance < 0.5
            else "it says the same without the words that it leans on"
            for p, chance in zip(predictions, chances, strict=True)
        ]
        return FeatureValues(log_odds(chances)[:, None], remarks)


def _chances(model: Classifier, predictions: Sequence[Prediction], edits: Sequence[Edit | None]) -> np.ndarray:
    """The probability of each predicted label after its edit."""
    changed = {n: edit.instance for n, edit in enumerate(edits) if edit and predictions[n].label in model.labels}
    chances = np.full(len(predictions), np.nan)
    if changed:
        columns = [model.labels.index(predictions[n].label) for n in changed]
        chances[list(changed)] = model.predict(list(changed.values()))[np.arange(len(changed)), columns]
    return chances
