"""The batches of each epoch."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from random import Random

import numpy as np

from shouldknow.analysis.learning.augmentation import EXCERPT, Augmenter, excerpt, is_long
from shouldknow.analysis.learning.items import TrainingItem
from shouldknow.ls_backend.models.neural.network import Network
from shouldknow.ls_backend.models.neural.pieces import Pieces
from shouldknow.ls_backend.training.options import TrainingOptions

Example = tuple[TrainingItem, Pieces]

_NEGATIVES_PER_POSITIVE = 1.5
_FEW_NEGATIVES = 1000
_FEW_TEXTS = 1000
"""With no more, long texts are learnt in excerpts even without highlights."""
_WHOLE = 0.25
"""How often in an epoch a text that is learnt in excerpts is also seen whole."""
_PIECES_AT_ONCE = 1536
_OTHERS_PER_MARKED = 3
_MOST_REPEATS = 8
"""Scarce highlighted items are repeated, up to so often, until they are a quarter of an epoch."""


class Examples:
    """An item has a turn for each of its windows or excerpts. Plentiful negatives share theirs among the epochs.

    With `augment`, a turn may go to a random copy of the item.
    """

    def __init__(
        self, items: Sequence[TrainingItem], network: Network, options: TrainingOptions, *, augment: bool = False
    ) -> None:
        self._network, self._word_dropout = network, options.word_dropout
        self._random, self._rng = np.random.default_rng(options.seed), Random(options.seed)
        self._augmenter = Augmenter(items, self._rng) if augment else None
        few = len(items) <= _FEW_TEXTS
        self._turns: list[tuple[TrainingItem, Pieces | None]] = []
        for item in items:
            cut = item.rationale or (few and not item.instance.query)
            if cut and is_long(item.instance) and not options.architecture.selects:
                self._turns += [(item, None)] * _excerpts(item)
            else:
                self._turns += [(item, window) for window in network.split(item.instance)]
        self.in_excerpts = 2 * sum(window is None for _, window in self._turns) > len(self._turns)
        negative = np.array([item.instance.label == options.negative_label for item, _ in self._turns])
        self._positives = np.flatnonzero(~negative)
        self._negatives = self._random.permutation(np.flatnonzero(negative))
        wanted = max(int(_NEGATIVES_PER_POSITIVE * len(self._positives)), _FEW_NEGATIVES)
        self._drawn = min(len(self._negatives), wanted)
        if marked := [n for n in self._positives if augment and self._turns[n][0].rationale]:
            others = self._drawn + len(self._positives) - len(marked)
            repeats = min(others // (_OTHERS_PER_MARKED * len(marked)), _MOST_REPEATS)
            self._positives = np.concatenate([self._positives, *[marked] * (repeats - 1)])
        drawn = _weights(self._turns[n][0] for n in self._chosen())
        wanted_odds = _weights(item for item, _ in self._turns)
        # On little data a chance majority would win most predictions, so it is not learnt.
        if few and max(wanted_odds.values()) < 2 * min(wanted_odds.values()):
            wanted_odds = dict.fromkeys(wanted_odds, 1.0)
        self.shares = {label: drawn[label] / odds for label, odds in wanted_odds.items()}
        """By label, how much more often an epoch holds it than the model should expect, up to a common factor."""
        self.steps = math.ceil(len(self._chosen()) / options.batch_size)

    def epoch(self) -> Iterator[list[Example]]:
        examples = [self._example(*self._turns[n]) for n in self._chosen()]
        self._negatives = np.roll(self._negatives, -self._drawn)
        # Rows of about one length need little padding. The noise keeps a sentence's pairs, and copies of a kind, apart.
        noise = 0.5 if self._augmenter else 0.15
        lengths = [len(window) for _, window in examples] * self._random.uniform(1 - noise, 1 + noise, len(examples))
        batches = np.array_split(np.argsort(lengths), self.steps)
        for number in self._random.permutation(self.steps):
            yield [self._with_words_hidden(*examples[n]) for n in batches[number]]

    def _chosen(self) -> np.ndarray:
        return np.concatenate([self._positives, self._negatives[: self._drawn]])

    def _example(self, item: TrainingItem, window: Pieces | None) -> Example:
        if window is None and self._rng.random() * _excerpts(item) < _WHOLE:
            copy = item
        elif (copy := self._augmenter(item) if self._augmenter else item) is item:
            if window is not None:
                return item, window
            copy = excerpt(item, self._rng)
        return copy, self._rng.choice(self._network.split(copy.instance))

    def _with_words_hidden(self, item: TrainingItem, window: Pieces) -> Example:
        keep = self._random.random(len(item.instance.words)) >= self._word_dropout
        return item, window.hiding(keep, self._network.unknown)


def in_parts(batch: Sequence[Example]) -> Iterator[list[Example]]:
    """Yield a batch in parts of similar lengths, each small enough for attention's memory."""
    left = sorted(batch, key=lambda example: -len(example[1]))
    while left:
        size = max(_PIECES_AT_ONCE // len(left[0][1]), 1)
        yield left[:size]
        left = left[size:]


def _weights(items: Iterable[TrainingItem]) -> dict[str | None, float]:
    totals: dict[str | None, float] = defaultdict(float)
    for item in items:
        totals[item.instance.label] += item.weight
    return totals


def _excerpts(item: TrainingItem) -> int:
    return round(len(item.instance.words) / EXCERPT)
