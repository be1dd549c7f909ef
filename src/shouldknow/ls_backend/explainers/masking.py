"""What the explainers that hide words share, including their way through a long text."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from shouldknow.analysis.core.answers import log_odds
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.metrics.faithfulness import units_of
from shouldknow.ls_backend.explainers.base import Attribution, Explainer
from shouldknow.ls_backend.explainers.entity_hiding import hiding_types, hiding_whole_names
from shouldknow.ls_backend.explainers.passages import joined, passage_drops, passages_of, weightiest
from shouldknow.ls_backend.explainers.value_function import ValueFunction, masker_for
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.models.base import Masker, SupportsQuotes, reads_in_windows

_LONG_TEXT = 128
"""Units. Beyond this, passages are weighed first, and only the weightiest word by word."""
_OPTIONAL = ("entity_words", "hide_types")


@dataclass(frozen=True, kw_only=True)
class MaskingExplainer(Explainer):
    tuned: bool = True
    """Use a faster copy of the model where one agrees with it, and our estimators over the libraries'."""
    entity_words: bool = False
    """Each word of an entity is a unit of its own, and the whole name is hidden when any of them is."""
    hide_types: bool = False
    """A hidden entity loses its type too."""

    @property
    def settings(self) -> dict[str, Any]:
        # Stored explanations are keyed by their settings, so these two appear only when they are on.
        return {name: value for name, value in super().settings.items() if value or name not in _OPTIONAL}

    @property
    def least_bits(self) -> int:
        """The coarsest copy of the model that will do."""
        return 8

    def calls(self, model: SupportsQuotes, instances: Sequence[Instance]) -> None:
        return None

    @abstractmethod
    def weigh(self, game: ValueFunction, random: np.random.Generator) -> np.ndarray:
        """Return a weight for each of the game's two or more units."""

    def attribute(self, model: Model, instance: Instance, probabilities: np.ndarray) -> Attribution:
        label, words = int(probabilities.argmax()), len(instance.words)
        masker, units = self._masker(model, instance, probabilities), units_of(instance, unread=model.unread(instance))
        if self.entity_words:
            units = [(position,) for position in joined(units)]
        weights, calls = np.zeros(words), 0
        if len(units) > _LONG_TEXT:
            passages = passages_of(instance, units)
            drops, calls = passage_drops(masker, label, instance, passages, windowed=reads_in_windows(model))
            for passage, drop in zip(passages, drops, strict=True):
                weights[list(joined(passage))] = drop / len(passage)
            units = weightiest(instance, passages, drops)
        game = ValueFunction(masker, label, units, words)
        values = self.weigh(game, self.generator(instance)) if game.size > 1 else game.drops()
        weighed = list(joined(units))
        weights[weighed] = game.to_words(values)[weighed]
        diagnostics = {
            "score": log_odds(probabilities, label).item(),
            "baseline": game(np.zeros((1, game.size)))[0],
            "calls": calls + game.calls,
            "bits": masker.bits,
        }
        return Attribution(weights, diagnostics)

    def _masker(self, model: Model, instance: Instance, probabilities: np.ndarray) -> Masker:
        running = partial(masker_for, model, tuned=self.tuned, least_bits=self.least_bits)
        masker = running(instance, probabilities)
        if self.hide_types:
            masker = hiding_types(instance, masker, lambda untyped: running(untyped, model.predict([untyped])[0]))
        return hiding_whole_names(instance, masker) if self.entity_words else masker
