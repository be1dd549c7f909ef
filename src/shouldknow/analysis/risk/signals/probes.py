"""Whether a prediction survives changes that should not matter, and yields to those that should."""

from collections.abc import Callable, Sequence

import numpy as np

from shouldknow.analysis.callables import Classifier
from shouldknow.analysis.interventions import Names, keep_words, swap_entities
from shouldknow.analysis.records import Instance
from shouldknow.analysis.risk.encoding import stretch
from shouldknow.analysis.risk.records import Prediction
from shouldknow.analysis.risk.signals.base import Reading, log_odds

_SWAPS = 2


class Interventions:
    name = "interventions"

    def __init__(self, model: Classifier, instances: Sequence[Instance]) -> None:
        self._model, self._names = model, Names(instances)

    def read(self, predictions: Sequence[Prediction]) -> Reading:
        swaps = [
            self._chances(predictions, lambda i, seed=seed: swap_entities(i, self._names, seed=seed))
            for seed in range(_SWAPS)
        ]
        trimmed = self._chances(predictions, lambda i: keep_words(i, set(stretch(i, 1))))
        remarks = [
            "it changes its answer under other names"
            if swap < 0.5
            else "it changes its answer without the rest of the text"
            if trim < 0.5
            else ""
            for swap, trim in zip(np.min(swaps, axis=0), trimmed, strict=True)
        ]
        return Reading(np.c_[log_odds(np.array(swaps)).mean(axis=0), log_odds(trimmed)], remarks)

    def _chances(self, predictions: Sequence[Prediction], change: Callable) -> np.ndarray:
        edits = {
            n: edit.instance
            for n, p in enumerate(predictions)
            if p.label in self._model.labels and (edit := change(p.instance))
        }
        chances = np.full(len(predictions), np.nan)
        if edits:
            columns = [self._model.labels.index(predictions[n].label) for n in edits]
            chances[list(edits)] = self._model.predict(list(edits.values()))[np.arange(len(edits)), columns]
        return chances
