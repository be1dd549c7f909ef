"""LIME from a few dozen model calls: one gradient says where to look, and the calls measure what it found."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import cast

import numpy as np

from shouldknow.analysis.core.answers import log_odds
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.metrics.faithfulness import units_of
from shouldknow.ls_backend.explainers.base import Attribution, Explainer
from shouldknow.ls_backend.explainers.gradients import margin_of, windows_of
from shouldknow.ls_backend.explainers.guided_fit import mean_effects
from shouldknow.ls_backend.explainers.sampling import local_masks
from shouldknow.ls_backend.explainers.value_function import ValueFunction, masker_for
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.models.base import Differentiable, EmbeddedWindow

_ALONG = 0.55
"""Of the way from unknown tokens to the words. The score changes most there, and hardly at either end."""
_FEWEST_CALLS, _CALLS_PER_UNIT = 12, 1.4
_USUAL_CALLS = 56
_ROUNDS = (0.4, 0.3)
"""The shares of the calls that go to random masks. The rest settle the order of the leaders."""
_LEADERS = 0.2
_RIVALS = 3
_ANY_UNIT = 0.7
"""A unit's chance to be hidden if it seems to give no support, beside the mean size of a weight."""


@dataclass(frozen=True, kw_only=True)
class GuidedLime(Explainer):
    """A word's weight is the mean fall in log-odds when it is hidden, with about a quarter of the others hidden too."""

    name = "guided-lime"
    needs = Differentiable

    samples: int | None = None
    """The most masks for each window. By default they follow its length."""
    tuned: bool = True
    """Use a faster copy of the model where one agrees with it."""

    def attribute(self, model: Model, instance: Instance, probabilities: np.ndarray) -> Attribution:
        label, words, random = int(probabilities.argmax()), len(instance.words), self.generator(instance)
        masker = masker_for(model, instance, probabilities, tuned=self.tuned)
        units, weights, calls = units_of(instance, unread=model.unread(instance)), np.zeros(words), 1
        for window in windows_of(cast(Differentiable, model), instance, bits=masker.bits):
            end = bisect_left(units, (window.stop,))
            own, units = units[:end], units[end:]
            if own:
                by_word, game = _gradient(window, probabilities), ValueFunction(masker, label, own, words)
                guess = np.array([by_word[list(unit)].sum() for unit in own])
                weights += game.to_words(_measure(game, guess, self._calls(game.size), random))
                calls += game.calls
        score, baseline = log_odds(np.vstack([probabilities, masker.predict(np.zeros((1, words), bool))]), label)
        return Attribution(weights, {"score": score, "baseline": baseline, "calls": calls, "bits": masker.bits})

    def _calls(self, units: int) -> int:
        return self.samples or min(_USUAL_CALLS, _FEWEST_CALLS + int(_CALLS_PER_UNIT * units))


def _gradient(window: EmbeddedWindow, probabilities: np.ndarray) -> np.ndarray:
    """Return each word's integrated gradient, from a single step."""
    import torch

    change = window.embeddings - window.baseline
    with torch.enable_grad():
        point = (window.baseline + _ALONG * change).detach().requires_grad_()
        (slope,) = torch.autograd.grad(margin_of(window, probabilities)(point).sum(), point)
    return window.to_words((slope * change)[0].sum(dim=1).detach().cpu().numpy())


def _measure(game: ValueFunction, guess: np.ndarray, calls: int, random: np.random.Generator) -> np.ndarray:
    """Return the units' weights after at most so many calls, each chosen by what the earlier ones showed."""
    if game.size == 1:
        return game.drops()
    left = np.ones(game.size, bool)
    asked, weights = left[None], guess

    def ask(masks: np.ndarray) -> np.ndarray:
        nonlocal asked
        asked = np.vstack([asked, masks])
        asked = asked[np.sort(np.unique(asked, axis=0, return_index=True)[1])][:calls]
        scores = game(asked)
        return mean_effects(asked, scores - scores[0], guess)

    for share in _ROUNDS:
        weights = ask(_hiding_support(weights, math.ceil(share * calls), random))
    # The best of a few rivals stays hidden, which brings out the words that stood in for it.
    for place in range(math.ceil(_LEADERS * game.size)):
        ranked = np.argsort(-weights, kind="stable")
        rivals = ranked[left[ranked]][: min(_RIVALS + (place == 0), calls - len(asked))]
        if not len(rivals):
            break
        masks = left & (np.arange(game.size) != rivals[:, None])
        weights, left = ask(masks), masks[game(masks).argmin()]
    return weights


def _hiding_support(weights: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Return masks of LIME's sizes, which more often hide the units that seem to support the prediction."""
    chances = np.maximum(weights, 0) + (_ANY_UNIT * np.abs(weights).mean() or 1)
    turns = (random.exponential(size=(count, len(weights))) / chances).argsort(axis=1).argsort(axis=1)
    return turns >= (~local_masks(len(weights), count, random)).sum(axis=1, keepdims=True)
