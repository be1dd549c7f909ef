"""Logistic regression on the wording. It errs elsewhere than a network does, so their disagreement is telling."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from shouldknow.analysis.core.records import Entity, Instance
from shouldknow.analysis.risk.features.base import Example, FeatureValues, log_odds
from shouldknow.analysis.risk.features.encoding import between
from shouldknow.analysis.risk.records import Prediction
from shouldknow.analysis.stats.sampling import fold_of

_MOST_WORDS = 200
_NO_FOLD = -1


class SecondOpinion:
    """It asks whether there is a relation at all, which every label's examples teach, and then which."""

    name = "a second opinion"

    def __init__(self, examples: Sequence[Example], others: Iterable[Instance], negative_label: str) -> None:
        from sklearn.feature_extraction.text import CountVectorizer

        instances = [instance for instance, _ in examples]
        self._entities, self._negative = _entities_by_text([*instances, *others]), negative_label
        self._counter = CountVectorizer(analyzer=iter, binary=True, dtype=np.float64)
        self._table = self._counter.fit_transform(_wording(i, self._entities[i.text]) for i in instances)
        self._labels = np.array([label for _, label in examples])
        self._fold_of = {key: fold_of(i) for key, i in {i.group_key: i for i in instances}.items()}
        self._folds = np.array([self._fold_of[instance.group_key] for instance in instances])
        self._kinds = np.unique([str(instance.types) for instance in instances], return_inverse=True)[1]
        self._models: dict[tuple[str, int], Any] = {}

    def read(self, predictions: Sequence[Prediction]) -> FeatureValues:
        instances = [prediction.instance for prediction in predictions]
        fresh = _entities_by_text(instances)
        table = self._counter.transform(
            _wording(i, {*fresh[i.text], *self._entities.get(i.text, ())}) for i in instances
        )
        rows: dict[tuple[str, int], list[int]] = defaultdict(list)
        for n, prediction in enumerate(predictions):
            rows[prediction.label, self._fold_of.get(prediction.instance.group_key, _NO_FOLD)].append(n)
        chances = np.empty(len(predictions))
        for (label, fold), own in rows.items():
            chances[own] = self._chance(self._negative, fold, table[own])
            if label != self._negative:
                chances[own] = (1 - chances[own]) * self._chance(label, fold, table[own])
        remarks = [f"a simple model of the wording gives that answer only {c:.0%}" if c < 0.5 else "" for c in chances]
        return FeatureValues(log_odds(chances)[:, None], remarks)

    def _chance(self, label: str, left_out: int, table: Any) -> np.ndarray | float:
        if (label, left_out) not in self._models:
            self._models[label, left_out] = self._fit(label, left_out)
        model = self._models[label, left_out]
        return model if isinstance(model, float) else model.predict_proba(table)[:, 1]

    def _fit(self, label: str, left_out: int) -> Any:
        """Return a classifier or, where the examples allow only one answer, its chance."""
        from sklearn.linear_model import LogisticRegression

        has, rows = self._labels == label, self._folds != left_out
        if label != self._negative:
            # Pairs whose types never have this label would teach only that.
            rows &= (self._labels != self._negative) & np.isin(self._kinds, self._kinds[has])
        if has[rows].all() or not has[rows].any():
            return float(has[rows].any())
        return LogisticRegression(C=0.5, solver="liblinear", random_state=0).fit(self._table[rows], has[rows])


def _entities_by_text(instances: Iterable[Instance]) -> dict[str, tuple[Entity, ...]]:
    found: dict[str, tuple[Entity, ...]] = {}
    for instance in instances:
        found[instance.text] = tuple({*found.get(instance.text, ()), *instance.entities})
    return found


def _wording(instance: Instance, entities: Iterable[Entity]) -> list[str]:
    words, inner = [word.casefold() for word in instance.words], between(instance)[:_MOST_WORDS]
    if not (instance.subject and instance.object):
        return ["", *words[:_MOST_WORDS], *map(" ".join, pairwise(words[:_MOST_WORDS]))]
    order = ">" if instance.subject.start < instance.object.start else "<"
    # Other entities between the two stand as their types, so that "A, [Place], B" is one pattern.
    bystanders = sorted((e for e in entities if e.start in inner), key=lambda e: (e.start, e.end, e.type))
    masked = {p: f"[{e.type}]" if p == e.start else "" for e in bystanders for p in e.positions}
    plain = words[inner.start : inner.stop]
    pattern = [word for p in inner if (word := masked.get(p, words[p]))]
    facts = [order, *plain, *filter(None, masked.values()), f"{min(len(bystanders), 3)} bystanders"]
    for name, line in (("words", plain), ("pattern", pattern)):
        facts += [f"{order} {name} {a} {b}" for a, b in pairwise(["^", *line, "$"])]
        facts.append(f"{order} all {name} {' '.join(line)}")
    facts += [f"{order} gap {len(inner).bit_length()}", *(f"over {n}" for n in range(len(inner).bit_length()))]
    for role, entity in enumerate(instance.entities):
        around = (entity.start - 2, entity.start - 1, entity.end, entity.end + 1)
        facts += [f"{role} at {n} {words[p] if 0 <= p < len(words) else ''}" for n, p in enumerate(around)]
        facts += [f"{role} name {words[p]}" for p in entity.positions]
        facts += [f"{role} has its like between"] * any(e.type == entity.type for e in bystanders)
    types = f"{instance.subject.type} {instance.object.type} "
    return facts + [types + fact for fact in facts]
