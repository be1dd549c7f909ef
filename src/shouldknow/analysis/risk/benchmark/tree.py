"""XCrowd's decision tree over the instance, the explanation and the prediction."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shouldknow.analysis.risk.benchmark.ranking import best_threshold
from shouldknow.analysis.risk.features.encoding import Fact, instance_facts
from shouldknow.analysis.risk.features.rationales import ShouldKnows
from shouldknow.analysis.risk.records import Prediction
from shouldknow.analysis.stats.sampling import splits

_DEPTHS = (2, 3, 5, 8, 12, 20, 50, 100, 350)
_WEIGHT_QUANTILES = (0.95, 0.85, 0.7)
"""Explainers weigh on scales of their own, so the candidates for `t_expl` come from the weights."""
_RULES = 8
_FEWEST_IN_RULE = 5


@dataclass(frozen=True)
class TreeRule:
    holds: tuple[Fact, ...]
    fails: tuple[Fact, ...]
    items: int
    errors: int


@dataclass(frozen=True)
class Tree:
    depth: int
    t_expl: float | None
    """The weight from which a word enters the explanation's encoding. None for the tree without explanations."""
    threshold: float
    """The error rate of a leaf from which its items are called errors."""
    grown: Any
    facts: Sequence[Fact]
    table: Any

    def score(self, rows: np.ndarray) -> np.ndarray:
        return _rates(self.grown, self.table[rows], (self.depth,))[0]

    def rules(self) -> tuple[TreeRule, ...]:
        """Return the leaves that predict an error, those that hold the most errors first."""
        nodes, found = self.grown.tree_, []
        (items, errors), rates = _counts(self.grown), _node_rates(self.grown)
        paths: list[tuple[int, tuple[Fact, ...], tuple[Fact, ...]]] = [(0, (), ())]
        while paths:
            node, holds, fails = paths.pop()
            if nodes.children_left[node] >= 0 and len(holds + fails) < self.depth:
                fact = self.facts[nodes.feature[node]]
                paths.append((nodes.children_left[node], holds, (*fails, fact)))
                paths.append((nodes.children_right[node], (*holds, fact), fails))
            elif node and rates[node] >= self.threshold and items[node] >= _FEWEST_IN_RULE:
                found.append(TreeRule(holds, fails, int(items[node]), int(errors[node])))
        return tuple(sorted(found, key=lambda rule: (-rule.errors, rule.items))[:_RULES])


class Encodings:
    """The predictions as tables of facts, one table for each candidate `t_expl`, taken from the `known` rows."""

    def __init__(self, predictions: Sequence[Prediction], known: np.ndarray, should_knows: ShouldKnows | None) -> None:
        from sklearn.feature_extraction.text import CountVectorizer

        plain = [[f"the model says {p.label}", *instance_facts(p.instance)] for p in predictions]
        weights = [w for n in known for w in predictions[n].explanation.weights if w > 0] if should_knows else []
        cuts: list[float | None] = (
            [*dict.fromkeys(np.quantile(weights, _WEIGHT_QUANTILES).tolist())] if weights else [None]
        )
        self._tables = {}
        for cut in cuts:
            facts = plain
            if should_knows and cut is not None:
                facts = [own + _leanings(p, cut, should_knows) for own, p in zip(plain, predictions, strict=True)]
            counter = CountVectorizer(analyzer=list, binary=True, dtype=np.float32)
            table = counter.fit_transform(facts)
            self._tables[cut] = counter.get_feature_names_out().tolist(), table

    def fit(self, rows: np.ndarray, wrong: np.ndarray, folds: np.ndarray) -> Tree:
        """Choose the depth, `t_expl` and the threshold by cross-validated F1 on `rows`, and grow the tree."""
        trials = []
        for cut, (_, table) in self._tables.items():
            rates = np.zeros((len(_DEPTHS), len(rows)))
            for train, test in splits(folds[rows]):
                # A shallower tree is the top of a deeper one, so one tree serves every depth.
                rates[:, test] = _rates(_grow(table[rows[train]], wrong[rows[train]]), table[rows[test]], _DEPTHS)
            trials += [(*best_threshold(r, wrong[rows]), depth, cut) for depth, r in zip(_DEPTHS, rates, strict=True)]
        threshold, _, depth, cut = max(trials, key=lambda trial: (trial[1], -trial[2]))
        facts, table = self._tables[cut]
        return Tree(depth, cut, threshold, _grow(table[rows], wrong[rows]), facts, table)


def _leanings(prediction: Prediction, cut: float, should_knows: ShouldKnows) -> list[Fact]:
    heavy = (p for p, weight in enumerate(prediction.explanation.weights) if weight >= cut)
    words = prediction.instance.words
    return [f"the model leans on “{words[p].casefold()}”" for p in heavy if should_knows.has(prediction, p)]


def _grow(table: Any, wrong: np.ndarray) -> Any:
    from sklearn.tree import DecisionTreeClassifier

    return DecisionTreeClassifier(max_depth=_DEPTHS[-1], min_samples_leaf=2, random_state=0).fit(table, wrong)


def _counts(grown: Any) -> tuple[np.ndarray, np.ndarray]:
    items = grown.tree_.n_node_samples
    return items, (items * (grown.tree_.value[:, 0] @ grown.classes_.astype(float))).round()


def _node_rates(grown: Any) -> np.ndarray:
    """Drawn towards the overall rate by two imagined items, so that a large leaf outranks a small one."""
    items, errors = _counts(grown)
    return (errors + 2 * errors[0] / items[0]) / (items + 2)


def _rates(grown: Any, table: Any, depths: Sequence[int]) -> np.ndarray:
    paths = grown.decision_path(table)
    places = np.minimum(paths.indptr[:-1] + np.array(depths)[:, None], paths.indptr[1:] - 1)
    return _node_rates(grown)[paths.indices[places]]
