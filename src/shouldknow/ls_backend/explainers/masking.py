"""What the explainers that hide words share, including their way through a long text."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from shouldknow.analysis.core.answers import log_odds
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.metrics.faithfulness import Unit, units_of
from shouldknow.ls_backend.explainers.base import Attribution, Explainer
from shouldknow.ls_backend.explainers.entity_hiding import hiding_types, hiding_whole_names
from shouldknow.ls_backend.explainers.value_function import ValueFunction, masker_for
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.models.base import Masker, SupportsQuotes

_LONG_TEXT = 128
"""Units. Beyond this, passages are weighed first, and only the weightiest word by word."""
_REFINED = 64
_LONGEST_PASSAGE = 32
_OPTIONAL = ("entity_words", "hide_types")
_SENTENCE_ENDS = frozenset(".!?。！？")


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
            units = [(position,) for position in _joined(units)]
        weights, calls = np.zeros(words), 0
        if len(units) > _LONG_TEXT:
            passages = _passages(instance, units)
            coarse = ValueFunction(masker, label, [_joined(passage) for passage in passages], words)
            drops = coarse.drops()
            weights, calls = coarse.to_words(drops / [len(passage) for passage in passages]), coarse.calls
            units = _weightiest(instance, passages, drops)
        game = ValueFunction(masker, label, units, words)
        values = self.weigh(game, self.generator(instance)) if game.size > 1 else game.drops()
        weighed = list(_joined(units))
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


def _passages(instance: Instance, units: Sequence[Unit]) -> list[list[Unit]]:
    passages: list[list[Unit]] = [[]]
    for unit in units:
        passages[-1].append(unit)
        if len(passages[-1]) == _LONGEST_PASSAGE or instance.words[unit[-1]] in _SENTENCE_ENDS:
            passages.append([])
    return [passage for passage in passages if passage]


def _weightiest(instance: Instance, passages: Sequence[list[Unit]], drops: np.ndarray) -> list[Unit]:
    """Return the units of the passages that move the score most, and the entities wherever they are."""
    chosen: set[Unit] = set()
    for number in np.argsort(-np.abs(drops), kind="stable"):
        if len(chosen) + len(passages[number]) > _REFINED:
            break
        chosen.update(passages[number])
    return [unit for passage in passages for unit in passage if unit in chosen or unit[0] in instance.entity_words]


def _joined(units: Sequence[Unit]) -> Unit:
    return tuple(position for unit in units for position in unit)
