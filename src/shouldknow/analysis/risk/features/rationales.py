"""People's rationales as a yardstick for items that nobody has judged: the should-knows."""

from collections import defaultdict
from collections.abc import Sequence, Set

import numpy as np

from shouldknow.analysis.core.protocols import Embed
from shouldknow.analysis.risk.features.encoding import embed_spelling, phrase
from shouldknow.analysis.risk.records import LabelledPrediction, Prediction

_ROWS_AT_ONCE = 2000


class ShouldKnows:
    """No item is ever compared with a rationale from its own sentence or document."""

    def __init__(self, known: Sequence[LabelledPrediction], embed: Embed | None) -> None:
        self._embed = embed or embed_spelling
        self._judged: dict[str, list[LabelledPrediction]] = defaultdict(list)
        self._marked_in: dict[tuple[str | None, str], set[str]] = defaultdict(set)
        self._rows: dict[str, np.ndarray] = {}
        for outcome in known:
            if outcome.rationale:
                self._judged[outcome.reference_label].append(outcome)
            for position in outcome.rationale:
                for label in (outcome.reference_label, None):
                    self._marked_in[label, outcome.instance.words[position].casefold()].add(outcome.instance.group_key)

    def __bool__(self) -> bool:
        return bool(self._judged)

    def has(self, prediction: Prediction, position: int, label: str | None = None) -> bool:
        """Return whether people marked this word elsewhere: for `label`, or for any."""
        instance = prediction.instance
        groups = self._marked_in.get((label, instance.words[position].casefold()), ())
        return len(groups) > (instance.group_key in groups)

    def similarity(self, predictions: Sequence[Prediction], evidence: Sequence[Set[int]] = ()) -> np.ndarray:
        """Return the cosine of each prediction's evidence with the closest rationale for its label, or 0.

        `evidence` is theirs, from a caller that has it already.
        """
        best, evidence = np.zeros(len(predictions)), evidence or [prediction.evidence for prediction in predictions]
        for label, judged in self._judged.items():
            mine = [n for n, prediction in enumerate(predictions) if prediction.label == label]
            if mine and label not in self._rows:
                self._rows[label] = self._embed([phrase(o.instance, o.rationale) for o in judged])
            numbers = {outcome.instance.group_key: n for n, outcome in enumerate(judged)}
            theirs = np.array([numbers[outcome.instance.group_key] for outcome in judged])
            for start in range(0, len(mine), _ROWS_AT_ONCE):
                part = mine[start : start + _ROWS_AT_ONCE]
                cosines = (
                    self._embed([phrase(predictions[n].instance, evidence[n]) for n in part]) @ self._rows[label].T
                )
                own = np.array([numbers.get(predictions[n].instance.group_key, -1) for n in part])
                cosines[own[:, None] == theirs] = 0
                best[part] = cosines.max(axis=1)
        return best.clip(0, 1).round(6)
