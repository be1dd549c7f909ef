"""How like the checked texts a text is. What was learnt from their wording holds only for texts like them."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from shouldknow.analysis.core.records import Instance

_USUAL, _STRANGE = 2.0, 4.0
"""Standard deviations from the checked texts."""
_LEAST_SPREADS = (0.25, 0.1)
"""Of the logarithm of the length, and of the share of new words, so that uniform texts make no other one strange."""


class Familiarity:
    """Goes by a text's length, and by the share of its words that no other checked text has."""

    def __init__(self, checked: Iterable[Instance]) -> None:
        self._checked = {instance.text: instance for instance in checked}
        self._texts_with = Counter(word for i in self._checked.values() for word in set(map(str.casefold, i.words)))
        measures = self._measures(list(self._checked.values()))
        self._mean, self._spread = measures.mean(axis=0), np.maximum(measures.std(axis=0), _LEAST_SPREADS)

    def of(self, instances: Sequence[Instance]) -> np.ndarray:
        """Return 1 for each usual text, falling to 0 for a strange one. It never depends on the other `instances`."""
        length, novelty = ((self._measures(instances) - self._mean) / self._spread).T
        return np.interp(np.maximum(abs(length), novelty), (_USUAL, _STRANGE), (1, 0))

    def _measures(self, instances: Sequence[Instance]) -> np.ndarray:
        def measure(instance: Instance) -> tuple[float, float]:
            itself, length = instance.text in self._checked, max(instance.word_count, 1)
            texts = list(map(self._texts_with.get, map(str.casefold, instance.words)))
            return np.log(length), (texts.count(None) + itself * texts.count(1)) / length

        return np.array(list(map(measure, instances))).reshape(-1, 2)
