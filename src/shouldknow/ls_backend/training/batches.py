"""The batches of each epoch."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from shouldknow.analysis.core.records import Instance
from shouldknow.ls_backend.models.neural.network import Network
from shouldknow.ls_backend.models.neural.pieces import Pieces, Row
from shouldknow.ls_backend.training.options import TrainingOptions

Example = tuple[Instance, Pieces]

_NEGATIVES_PER_POSITIVE = 1.5
_FEW_NEGATIVES = 1000


class Examples:
    """Each window of an instance is an example. Plentiful negatives take turns, a share in each epoch."""

    def __init__(self, instances: Sequence[Instance], network: Network, options: TrainingOptions) -> None:
        self._examples = [(instance, window) for instance in instances for window in network.split(instance)]
        self._unknown, self._word_dropout = network.unknown, options.word_dropout
        self._random = np.random.default_rng(options.seed)
        negative = np.array([instance.label == options.negative_label for instance, _ in self._examples])
        self._positives = np.flatnonzero(~negative)
        self._negatives = self._random.permutation(np.flatnonzero(negative))
        wanted = max(int(_NEGATIVES_PER_POSITIVE * len(self._positives)), _FEW_NEGATIVES)
        self._drawn = min(len(self._negatives), wanted)
        self.negative_share = self._drawn / len(self._negatives) if self._drawn else 1.0
        self.steps = math.ceil((self._drawn + len(self._positives)) / options.batch_size)

    def epoch(self) -> Iterator[tuple[list[Row], list[Example]]]:
        chosen = np.concatenate([self._positives, self._negatives[: self._drawn]])
        self._negatives = np.roll(self._negatives, -self._drawn)
        # Rows of about one length need little padding. The noise keeps a sentence's pairs apart.
        lengths = [len(self._examples[n][1]) for n in chosen] * self._random.uniform(0.85, 1.15, len(chosen))
        batches = np.array_split(chosen[np.argsort(lengths)], self.steps)
        for number in self._random.permutation(self.steps):
            rows: list[Row] = []
            for instance, window in (self._examples[n] for n in batches[number]):
                keep = self._random.random((1, len(instance.words))) >= self._word_dropout
                rows += window.masked(keep, self._unknown)
            yield rows, [self._examples[n] for n in batches[number]]
