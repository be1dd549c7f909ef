"""Logistic regression on TF-IDF terms, which trains in a fraction of a second."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import scipy

from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.counterfactuals.edits import keep_words
from shouldknow.analysis.learning.items import TrainingItem
from shouldknow.analysis.learning.soft_targets import regress_on_soft_targets
from shouldknow.analysis.learning.terms import TermVector, hashes, terms_of

_INVERSE_PENALTY = 10.0
_STRESS = 3.0
"""How much larger a term is made if people have marked it, so that the penalty holds its weight back less."""
_AT_ONCE = 1000
_TOLERANCE = 1e-3
_MOST_REPEATS = 20
"""scikit-learn takes one label for a row, so a row with several is repeated, at a cost of the labels squared."""


def _read(instance: Instance) -> TermVector:
    return TermVector.of(terms_of(instance))


@dataclass(eq=False)
class LinearClassifier:
    labels: tuple[str, ...]
    keys: np.ndarray
    """The terms that it knows, in order."""
    scales: np.ndarray
    """Each term's inverse document frequency, times its stress."""
    weights: np.ndarray
    """A row for each term, and a column for each label."""
    intercepts: np.ndarray
    read: Callable[[Instance], TermVector] = field(default=_read, repr=False)

    def predict(self, instances: Sequence[Instance]) -> np.ndarray:
        batches = (instances[start : start + _AT_ONCE] for start in range(0, len(instances), _AT_ONCE))
        return np.vstack([self._predict([]), *(self._predict(list(map(self.read, batch))) for batch in batches)])

    def predict_masked(self, instance: Instance, keep: np.ndarray, *, remove: bool = False) -> np.ndarray:
        def vector(row: np.ndarray) -> TermVector:
            if not remove:
                return TermVector.of(terms_of(instance, row.tolist()))
            # The entities keep their places even where their words go.
            edit = keep_words(instance, set(np.flatnonzero(row).tolist()))
            return TermVector.of(terms_of(edit.instance, row[np.array(edit.sources)].tolist()) if edit else [])

        return self._predict([vector(row) for row in keep])

    def contributions(self, instance: Instance, label: int) -> np.ndarray:
        """Return what each word adds to the label's logit over those of its rivals, each as likely as it is."""
        terms = terms_of(instance)
        vector = TermVector.of(terms)
        row = _table([vector], self.keys, self.scales)
        (contrast,) = against_rivals(row @ self.weights + self.intercepts, np.array([label]))
        added = np.zeros(len(vector.keys))
        added[np.searchsorted(vector.keys, self.keys[row.indices])] = row.data * (self.weights[row.indices] @ contrast)
        member = np.searchsorted(vector.keys, hashes(terms))
        totals = np.bincount(member, np.array([term[1] for term in terms], float), len(added))
        each = np.divide(added, totals, out=np.zeros(len(added)), where=abs(totals) > 1e-9)[member]
        found = np.zeros(instance.word_count)
        for (_, strength, source), part in zip(terms, each.tolist(), strict=True):
            for position in source:
                found[position] += strength * part / len(source)
        return found

    def _predict(self, vectors: Sequence[TermVector]) -> np.ndarray:
        if not vectors:
            return np.empty((0, len(self.labels)))
        return scipy.special.softmax(_table(vectors, self.keys, self.scales) @ self.weights + self.intercepts, axis=1)


class LinearLearner:
    """Trains linear classifiers, and reads each instance only once for all of them."""

    def __init__(self) -> None:
        self._vectors: WeakKeyDictionary[Instance, TermVector] = WeakKeyDictionary()
        self._marked: WeakKeyDictionary[TrainingItem, np.ndarray] = WeakKeyDictionary()

    def __call__(self, items: Sequence[TrainingItem]) -> LinearClassifier:
        vectors = [self._read(item.instance) for item in items]
        keys, texts = np.unique(np.concatenate([vector.keys for vector in vectors]), return_counts=True)
        scales = 1 + np.log((1 + len(items)) / (1 + texts))
        if marked := [self._marked_terms(item) for item in items if item.rationale]:
            scales[np.isin(keys, np.concatenate(marked))] *= _STRESS
        labels = tuple(sorted({item.instance.label for item in items if item.instance.label is not None}))
        targets = np.array([[item.instance.label == label for label in labels] for item in items], float)
        weights, intercepts = _regress(_table(vectors, keys, scales), targets, np.array([i.weight for i in items]))
        return LinearClassifier(labels, keys, scales, weights, intercepts, self._read)

    def _read(self, instance: Instance) -> TermVector:
        if (vector := self._vectors.get(instance)) is None:
            vector = self._vectors[instance] = _read(instance)
        return vector

    def _marked_terms(self, item: TrainingItem) -> np.ndarray:
        if (keys := self._marked.get(item)) is None:
            marked = [term for term in terms_of(item.instance) if term[2] and item.rationale.issuperset(term[2])]
            keys = self._marked[item] = hashes(marked)
        return keys


def against_rivals(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return, for each row, 1 for its label and minus each other label's chance among the others."""
    own = np.arange(logits.shape[1]) == labels[:, None]
    return own - scipy.special.softmax(np.where(own, -np.inf, logits), axis=1)


def _table(vectors: Sequence[TermVector], keys: np.ndarray, scales: np.ndarray) -> Any:
    """Return a sparse row for each vector, in which the known terms that are read from words have length 1."""
    own, values, layout = (
        np.concatenate(part) for part in zip(*((v.keys, v.values, v.layout) for v in vectors), strict=True)
    )
    rows = np.repeat(np.arange(len(vectors)), [len(vector.keys) for vector in vectors])
    columns = np.searchsorted(keys, own).clip(max=len(keys) - 1)
    rows, columns, values, layout = (part[keys[columns] == own] for part in (rows, columns, values, layout))
    scaled = np.where(layout, 0, values * scales[columns])
    lengths = np.sqrt(np.bincount(rows, scaled**2, len(vectors))).clip(min=1e-9)
    return scipy.sparse.csr_matrix(
        (np.where(layout, values, scaled / lengths[rows]), (rows, columns)), (len(vectors), len(keys))
    )


def _regress(table: Any, targets: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights and the intercepts. A row with no target learns the labels' overall shares."""
    from sklearn.linear_model import LogisticRegression

    if targets.shape[1] == 1:
        return np.zeros((table.shape[1], 1)), np.zeros(1)
    shares = weights @ targets / (weights @ targets).sum()
    targets = np.where(targets.any(axis=1, keepdims=True), targets, shares)
    # On a few dozen items, a chance majority would win most predictions. A clear one keeps half its advantage.
    balancing = (len(shares) * shares) ** (-1 if shares.max() < 2 * shares.min() else -0.5)
    targets = targets * weights[:, None] * balancing
    if np.count_nonzero(targets, axis=1).max() > _MOST_REPEATS:
        return regress_on_soft_targets(table, targets, inverse_penalty=_INVERSE_PENALTY, tolerance=_TOLERANCE)
    rows, labels = np.nonzero(targets)
    fitted = LogisticRegression(C=_INVERSE_PENALTY, solver="newton-cg", tol=_TOLERANCE)
    fitted.fit(table[rows], labels, sample_weight=targets[rows, labels])
    if len(shares) == 2:
        return fitted.coef_.T * [-0.5, 0.5], fitted.intercept_ * [-0.5, 0.5]
    return np.ascontiguousarray(fitted.coef_.T), fitted.intercept_
