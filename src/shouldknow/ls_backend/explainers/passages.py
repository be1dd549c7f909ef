"""The first stage for a long text: whole passages are hidden, to find those worth weighing word by word."""

from collections.abc import Sequence

import numpy as np

from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.metrics.faithfulness import Unit
from shouldknow.ls_backend.explainers.value_function import ValueFunction
from shouldknow.ls_backend.models.base import Masker
from shouldknow.ls_backend.progress import reached

Passage = list[Unit]

_REFINED = 64
_LONGEST_PASSAGE = 32
_SENTENCE_ENDS = frozenset(".!?。！？")
_AT_ONCE = 8
_MOST_STRETCHES, _REOPENED = 64, 8


def passages_of(instance: Instance, units: Sequence[Unit]) -> list[Passage]:
    """Return the sentences, with the long ones cut."""
    passages: list[Passage] = [[]]
    for unit in units:
        passages[-1].append(unit)
        if len(passages[-1]) == _LONGEST_PASSAGE or instance.words[unit[-1]] in _SENTENCE_ENDS:
            passages.append([])
    return [passage for passage in passages if passage]


def passage_drops(
    masker: Masker, label: int, instance: Instance, passages: Sequence[Passage], *, windowed: bool
) -> tuple[np.ndarray, int]:
    """Return how far the score falls without each passage, and the model calls that this took.

    Unless the model is `windowed`, each call costs the whole text, so a call for each passage would cost its square.
    Stretches of passages then share one fall, and only the weightiest are divided again.
    """
    sizes, drops = np.array([len(passage) for passage in passages]), np.zeros(len(passages))
    unsettled: np.ndarray = np.arange(len(passages))
    calls = 0
    while len(unsettled):
        stretches = np.array_split(unsettled, len(unsettled) if windowed else min(len(unsettled), _MOST_STRETCHES))
        hidden = [joined([unit for number in stretch for unit in passages[number]]) for stretch in stretches]
        game, falls = ValueFunction(masker, label, hidden, len(instance.words)), np.zeros(len(stretches))
        for start in range(0, game.size, _AT_ONCE):
            some = np.arange(start, min(start + _AT_ONCE, game.size))
            falls[some] = game.drops(some)
            # The second stage is taken to cost a call for each of its words.
            reached(instance, (calls + game.calls) / (calls + game.size + 1 + _REFINED))
        for stretch, fall in zip(stretches, falls, strict=True):
            drops[stretch] = fall * (sizes[stretch] / sizes[stretch].sum())
        reopened = [stretches[number] for number in np.argsort(-np.abs(falls), kind="stable")[:_REOPENED]]
        unsettled = np.array(sorted(number for stretch in reopened if len(stretch) > 1 for number in stretch), int)
        calls += game.calls
    return drops, calls


def weightiest(instance: Instance, passages: Sequence[Passage], drops: np.ndarray) -> list[Unit]:
    """Return the units of the passages that move the score most, and the entities wherever they are."""
    chosen: set[Unit] = set()
    for number in np.argsort(-np.abs(drops), kind="stable"):
        if len(chosen) + len(passages[number]) > _REFINED:
            break
        chosen.update(passages[number])
    return [unit for passage in passages for unit in passage if unit in chosen or unit[0] in instance.entity_words]


def joined(units: Sequence[Unit]) -> Unit:
    """Return the positions of all these units."""
    return tuple(position for unit in units for position in unit)
