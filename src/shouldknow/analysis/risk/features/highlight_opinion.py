"""A second opinion that learnt from highlights. It takes fewer shortcuts, so it disagrees where those fail."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from shouldknow.analysis.learning.choice import BUDGET, choose_recipe, within_budget
from shouldknow.analysis.learning.items import TrainingItem
from shouldknow.analysis.learning.linear import LinearClassifier, LinearLearner
from shouldknow.analysis.learning.recipes import HighlightRecipe, taught
from shouldknow.analysis.risk.features.base import FeatureValues, log_odds
from shouldknow.analysis.risk.records import Prediction
from shouldknow.analysis.stats.sampling import fold_of

_VALIDATED = BUDGET // 5
"""Words. A live project fits its risks again and again, so the recipe is chosen on fewer than `train` takes."""
_MOST_LABELS = 50
"""Each fold's model holds a weight for every term and label."""


class HighlightOpinion:
    FROM_HIGHLIGHTS, ON_THE_TARGET = "a second opinion from highlights", "a second opinion on the target"

    def __init__(self, items: Sequence[TrainingItem], recipe: HighlightRecipe, learn: LinearLearner) -> None:
        self._highlights = recipe is not HighlightRecipe.LABELS
        self.name = self.FROM_HIGHLIGHTS if self._highlights else self.ON_THE_TARGET
        self._lessons = [(fold_of(item.instance), taught(item, recipe)) for item in items]
        self._groups, self._learn = {item.instance.group_key for item in items}, learn
        self._models: dict[int | None, LinearClassifier] = {}

    @classmethod
    def if_helpful(cls, items: Sequence[TrainingItem], negative_label: str) -> "HighlightOpinion | None":
        """Return the feature under the recipe that validates best.

        With labels alone it only adds to `SecondOpinion` where there are targets, which that one does not read.
        On relations no recipe has been seen to win, and trying them would add seconds to every fit.
        """
        if any(item.instance.types for item in items) or len({item.instance.label for item in items}) > _MOST_LABELS:
            return None
        learn = LinearLearner()
        recipe = choose_recipe(items, learn, negative_label=negative_label, seed=0, budget=_VALIDATED).recipe
        if recipe is HighlightRecipe.LABELS and not any(len(item.instance.entities) == 1 for item in items):
            return None
        return cls(within_budget(items, BUDGET), recipe, learn)

    def read(self, predictions: Sequence[Prediction]) -> FeatureValues:
        rows: dict[int | None, list[int]] = defaultdict(list)
        for row, prediction in enumerate(predictions):
            rows[fold_of(prediction.instance) if prediction.instance.group_key in self._groups else None].append(row)
        chances = np.full(len(predictions), np.nan)
        for fold, own in rows.items():
            model = self._without(fold)
            for row, found in zip(own, model.predict([predictions[row].instance for row in own]), strict=True):
                chances[row] = dict(zip(model.labels, found, strict=True)).get(predictions[row].label, np.nan)
        source = "people's highlights" if self._highlights else "the words near the target"
        remark = f"a simple model that learnt from {source} gives that answer only {{:.0%}}"
        return FeatureValues(log_odds(chances)[:, None], [remark.format(c) if c < 0.5 else "" for c in chances])

    def _without(self, left_out: int | None) -> LinearClassifier:
        if left_out not in self._models:
            self._models[left_out] = self._learn([x for fold, own in self._lessons if fold != left_out for x in own])
        return self._models[left_out]
