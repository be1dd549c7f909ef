"""Interventions: how a prediction stands up to changes in its text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shouldknow.analysis.counterfactuals.edits import remove_words, swap_entities
from shouldknow.analysis.counterfactuals.runner import EditRunner
from shouldknow.analysis.risk.features.base import FeatureValues, log_odds
from shouldknow.analysis.risk.records import Prediction

_SWAPS = 2


@dataclass
class OtherNames:
    runner: EditRunner
    name = "swapping the names"

    def read(self, predictions: Sequence[Prediction]) -> FeatureValues:
        names, labels = self.runner.names, [p.label for p in predictions]
        swaps = ([swap_entities(p.instance, names, seed=seed) for p in predictions] for seed in range(_SWAPS))
        chances = np.array([self.runner.chances(edits, labels) for edits in swaps])
        remarks = ["it backs away from that under other names" if least < 0.5 else "" for least in chances.min(axis=0)]
        return FeatureValues(log_odds(chances).mean(axis=0)[:, None], remarks)


@dataclass
class WithoutEvidence:
    runner: EditRunner
    name = "removing the model's evidence"

    def read(self, predictions: Sequence[Prediction]) -> FeatureValues:
        edits = [remove_words(p.instance, p.evidence) if p.explained else None for p in predictions]
        chances = self.runner.chances(edits, [p.label for p in predictions])
        kinds = "it says the same without the words that it leans on", "its answer hangs on a few words"
        remarks = [
            kinds[chance < 0.5] if p.evidence and not np.isnan(chance) else ""
            for p, chance in zip(predictions, chances.tolist(), strict=True)
        ]
        return FeatureValues(log_odds(chances)[:, None], remarks)
