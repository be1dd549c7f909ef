"""What labelled items say of a new one: through a simple second model, and through its nearest neighbours."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from shouldknow.analysis.callables import Embed
from shouldknow.analysis.records import Instance
from shouldknow.analysis.risk.encoding import between, place
from shouldknow.analysis.risk.folds import fold_of, sample_groups
from shouldknow.analysis.risk.records import Prediction
from shouldknow.analysis.risk.signals.base import Reading, log_odds

Example = tuple[Instance, str]
_MOST_EXAMPLES = 10_000
_MOST_WORDS = 200
_NEIGHBOURS = 10
_ROWS_AT_ONCE = 1000


class SecondOpinion:
    """Logistic regression on the wording. It errs elsewhere than a network does, so their disagreement is telling."""

    name = "a second opinion"

    def __init__(self, examples: Sequence[Example]) -> None:
        from sklearn.feature_extraction.text import CountVectorizer

        examples = sample_groups(examples, _MOST_EXAMPLES, lambda example: example[0])
        self._counter = CountVectorizer(analyzer=_wording, binary=True, dtype=np.float64)
        self._table = self._counter.fit_transform([instance for instance, _ in examples])
        self._labels = np.array([label for _, label in examples])
        self._fold_of = {key: fold_of(i) for key, i in {i.split_key: i for i, _ in examples}.items()}
        self._folds = np.array([self._fold_of[instance.split_key] for instance, _ in examples])
        kinds = [instance.types for instance, _ in examples]
        self._kinds = np.unique([str(kind) for kind in kinds], return_inverse=True)[1]
        self._models: dict[tuple[str, int], Any] = {}

    def read(self, predictions: Sequence[Prediction]) -> Reading:
        table, chances = self._counter.transform([p.instance for p in predictions]), np.full(len(predictions), np.nan)
        rows: dict[tuple[str, int], list[int]] = {}
        for n, prediction in enumerate(predictions):
            rows.setdefault((prediction.label, self._fold_of.get(prediction.instance.split_key, -1)), []).append(n)
        for key, own in rows.items():
            if key not in self._models:
                self._models[key] = self._fit(*key)
            if self._models[key]:
                chances[own] = self._models[key].predict_proba(table[own])[:, 1]
        remarks = [f"a simple model of the wording gives that only {c:.0%}" if c < 0.5 else "" for c in chances]
        return Reading(log_odds(chances)[:, None], remarks)

    def _fit(self, label: str, left_out: int) -> Any:
        from sklearn.linear_model import LogisticRegression

        has = self._labels == label
        # Pairs whose types never have this label would teach only that.
        rows = np.flatnonzero((self._folds != left_out) & np.isin(self._kinds, self._kinds[has]))
        if has[rows].all() or not has[rows].any():
            return None
        return LogisticRegression(C=0.3, solver="liblinear", random_state=0).fit(self._table[rows], has[rows])


def _wording(instance: Instance) -> list[str]:
    words = [word.casefold() for word in instance.words]
    inner = [words[p] for p in between(instance)[:_MOST_WORDS]]
    if not (instance.subject and instance.object):
        return ["", *inner, *map(" ".join, pairwise(inner))]
    order = ">" if instance.subject.start < instance.object.start else "<"
    facts = [*inner, *(f"{order} {a} {b}" for a, b in pairwise(["^", *inner, "$"])), f"{order} all {' '.join(inner)}"]
    facts += [f"{order} gap {len(inner).bit_length()}", *(f"over {n}" for n in range(len(inner).bit_length()))]
    facts += [f"{instance.types} {order}", f"{instance.types} gap {len(inner).bit_length()}"]
    for role, entity in enumerate(instance.entities):
        facts += [f"{role} name {words[p]}" for p in entity.positions]
        facts += [
            f"{role} at {n} {words[p] if 0 <= p < len(words) else ''}"
            for n, p in enumerate((entity.start - 2, entity.start - 1, entity.end, entity.end + 1))
        ]
    return facts


class Neighbours:
    name = "nearest labelled items"

    def __init__(self, examples: Sequence[Example], embed: Embed) -> None:
        self._examples, self._embed = sample_groups(examples, _MOST_EXAMPLES, lambda example: example[0]), embed
        self._labels = np.array([label for _, label in self._examples])
        self._numbers = {instance.split_key: n for n, (instance, _) in enumerate(self._examples)}
        self._groups = np.array([self._numbers[instance.split_key] for instance, _ in self._examples])

    @cached_property
    def _rows(self) -> np.ndarray:
        return place([instance for instance, _ in self._examples], self._embed)

    def read(self, predictions: Sequence[Prediction]) -> Reading:
        count, agreeing = min(_NEIGHBOURS, len(self._examples)), []
        for start in range(0, len(predictions), _ROWS_AT_ONCE):
            part = predictions[start : start + _ROWS_AT_ONCE]
            cosines = place([p.instance for p in part], self._embed) @ self._rows.T
            cosines[
                np.array([self._numbers.get(p.instance.split_key, -1) for p in part])[:, None] == self._groups
            ] = -np.inf
            nearest = np.argpartition(-cosines, count - 1, axis=1)[:, :count]
            same = self._labels[nearest] == np.array([p.label for p in part])[:, None]
            agreeing += (same & np.isfinite(np.take_along_axis(cosines, nearest, axis=1))).sum(axis=1).tolist()
        remarks = [
            f"{count - n} of the {count} most similar labelled items have another label" if 2 * n < count else ""
            for n in agreeing
        ]
        return Reading(np.array(agreeing, float)[:, None] / count, remarks)
