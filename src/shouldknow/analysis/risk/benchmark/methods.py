"""The ways of foreseeing errors: XCrowd's, the baselines, and the combination."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from shouldknow.analysis.risk.benchmark.ranking import best_threshold
from shouldknow.analysis.risk.benchmark.tree import Encodings, Tree
from shouldknow.analysis.risk.combination import combine, cross_validate, helpful, rows_of
from shouldknow.analysis.risk.features.base import confidences
from shouldknow.analysis.risk.features.registry import FROM_EXPLANATIONS
from shouldknow.analysis.risk.model import RiskTrainingSet
from shouldknow.analysis.risk.records import LabelledPrediction

Answer = tuple[np.ndarray, np.ndarray]
"""For each prediction, a score that rises with risk, and whether the method calls it an error."""


class Method(StrEnum):
    RANDOM = "random"
    CONFIDENCE = "confidence"
    SIMILARITY = "similarity_matching"
    TREE = "tree"
    TREE_WITHOUT_EXPLANATIONS = "tree_without_explanations"
    COMBINED_WITHOUT_EXPLANATIONS = "combination_without_explanations"
    COMBINED = "combination"

    @property
    def heading(self) -> str:
        return self.value.replace("_", " ").replace("tree", "decision tree").capitalize()


class Contest:
    """The known outcomes, then the unseen ones, as each method reads them. Thresholds maximise F1 in training."""

    def __init__(self, training_set: RiskTrainingSet, unseen: Sequence[LabelledPrediction]) -> None:
        self.outcomes, self._training_set = [*training_set.known, *unseen], training_set
        predictions, known = [outcome.prediction for outcome in self.outcomes], np.arange(len(training_set.known))
        self._values = {
            s.name: np.vstack([training_set.values[s.name], s.read(predictions[len(known) :]).values])
            if unseen
            else training_set.values[s.name]
            for s in training_set.features
        }
        self._familiar = training_set.familiarity.of([outcome.instance for outcome in self.outcomes])
        self._plain: dict[Method, np.ndarray] = {}
        self._encodings = {Method.TREE_WITHOUT_EXPLANATIONS: Encodings(predictions, known, None)}
        self._whole_trees: dict[Method, Tree] = {}
        if not np.isnan(doubts := 1 - confidences(predictions)).all():
            self._plain[Method.CONFIDENCE] = np.nan_to_num(doubts, nan=np.nanmean(doubts))
        if training_set.should_knows and FROM_EXPLANATIONS & self._values.keys():
            self._plain[Method.SIMILARITY] = 1 - training_set.should_knows.similarity(predictions)
            self._encodings[Method.TREE] = Encodings(predictions, known, training_set.should_knows)
        self._random = np.random.default_rng(0).random(len(predictions))

    def run(self, train: np.ndarray, test: np.ndarray) -> dict[Method, Answer]:
        wrong = self._training_set.wrong[train]
        scored = {Method.RANDOM: (self._random[test], 1 - float(wrong.mean()))}
        for method, scores in self._plain.items():
            scored[method] = scores[test], best_threshold(scores[train], wrong)[0]
        for method in self._encodings:
            tree = self._tree(method, train)
            scored[method] = tree.score(test), tree.threshold
        names = helpful(rows_of(self._values, train), wrong, self._training_set.folds[train])
        scored[Method.COMBINED] = self._combined(names, train, test)
        if FROM_EXPLANATIONS & self._values.keys():
            without = [name for name in names if name not in FROM_EXPLANATIONS]
            scored[Method.COMBINED_WITHOUT_EXPLANATIONS] = self._combined(without, train, test)
        return {
            method: (scored[method][0], scored[method][0] >= scored[method][1]) for method in Method if method in scored
        }

    def whole_tree(self) -> Tree:
        """Grown on every known outcome, with explanations if there are any."""
        method = Method.TREE if Method.TREE in self._encodings else Method.TREE_WITHOUT_EXPLANATIONS
        return self._tree(method, np.arange(len(self._training_set.known)))

    def t_sim(self, train: np.ndarray) -> float | None:
        """Return the similarity up to which a prediction is called an error."""
        scores = self._plain.get(Method.SIMILARITY)
        return None if scores is None else 1 - best_threshold(scores[train], self._training_set.wrong[train])[0]

    def _tree(self, method: Method, train: np.ndarray) -> Tree:
        whole = len(train) == len(self._training_set.known)
        if whole and method in self._whole_trees:
            return self._whole_trees[method]
        tree = self._encodings[method].fit(train, self._training_set.wrong, self._training_set.folds)
        if whole:
            self._whole_trees[method] = tree
        return tree

    def _combined(self, names: Sequence[str], train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, float]:
        values, wrong = {name: self._values[name] for name in names}, self._training_set.wrong[train]
        seen = rows_of(values, train)
        _, f1 = best_threshold(cross_validate(seen, wrong, self._training_set.folds[train]), wrong)
        # For calibrated chances the best threshold is half the best F1, and that is steadier than a searched one.
        return combine(seen, wrong).risk(rows_of(values, test), self._familiar[test]), f1 / 2
