"""All the predictions of one search: its two parts, its words, and what the model's answers go with."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import scipy

from shouldknow.analysis.findings.cases import Case, count_groups

_ENOUGH_TO_SPLIT = 500
"""Groups. With fewer, half of them would show too little, so all of them propose."""
_LEAST_USES = 2
_SUREST = 0.01
_PENALTY = 0.3
_HARDLY_MARKED = 0.1
_CUES = 3
_CUE_SHARE = 0.05


def unmarked_labels(items: Iterable[tuple[str, bool]]) -> set[str]:
    """Return the labels, such as "normal", for which people mark next to nothing while they do for others.

    Each item is its label, and whether it has marks.
    """
    counts = Counter(items)
    shares = {label: counts[label, True] / (counts[label, True] + counts[label, False]) for label, _ in counts}
    return {label for label, share in shares.items() if share < _HARDLY_MARKED * max(shares.values())}


class Corpus:
    def __init__(self, cases: Sequence[Case], negative_label: str, *, exhaustive: bool) -> None:
        self.cases, self.negative_label, self.exhaustive = cases, negative_label, exhaustive
        self.positive = [case for case in cases if case.label != negative_label]
        self.scored = [case for case in cases if case.scored]
        self.split = count_groups(cases) >= _ENOUGH_TO_SPLIT

    def proposing(self, cases: Iterable[Case]) -> list[Case]:
        """Return those of the cases that may propose a finding."""
        return [case for case in cases if not (self.split and case.reserved)]

    @cached_property
    def unmarked_labels(self) -> set[str]:
        return unmarked_labels((case.truth, bool(case.marked)) for case in self.cases if case.truth is not None)

    @cached_property
    def uses(self) -> dict[str, list[Case]]:
        """For each word that is in several items, those items."""
        found = defaultdict(list)
        for case in self.cases:
            for word in set(case.words):
                found[word].append(case)
        return {word: found[word] for word in sorted(found) if word and len(found[word]) >= _LEAST_USES}

    @cached_property
    def leanings(self) -> dict[str, dict[str, float]]:
        """For each positive label, the words' weights in a linear imitation of the model, which costs no call."""
        from sklearn.linear_model import Ridge
        from sklearn.preprocessing import normalize

        labels, row_of = sorted({case.label for case in self.positive}), {id(c): n for n, c in enumerate(self.cases)}
        if not (labels and self.uses):
            return {label: {} for label in labels}
        cells = [(row_of[id(case)], column) for column, found in enumerate(self.uses.values()) for case in found]
        table = scipy.sparse.csr_matrix(
            (np.ones(len(cells)), tuple(np.transpose(cells))), (len(self.cases), len(self.uses))
        )
        chances = np.array([case.chances(labels) for case in self.cases])
        fitted = Ridge(alpha=_PENALTY, solver="lsqr").fit(
            normalize(table), scipy.special.logit(chances.clip(_SUREST, 1 - _SUREST))
        )
        rows = zip(labels, fitted.coef_.reshape(len(labels), -1).tolist(), strict=True)
        return {label: dict(zip(self.uses, row, strict=True)) for label, row in rows}

    def cues(self, case: Case) -> frozenset[int]:
        """Return the words that seem to carry a positive prediction: its evidence or, unexplained, the imitation's."""
        if case.weights:
            return case.item.evidence
        leaning = self.leanings[case.label]
        ranked = sorted(((leaning.get(word, 0), p) for p, word in enumerate(case.words)), reverse=True)
        most = max(_CUES, round(_CUE_SHARE * len(ranked)))
        return frozenset(position for weight, position in ranked[:most] if weight > 0 and weight >= ranked[0][0] / 2)
