"""Each annotator's habits of error, learned with Dawid and Skene's model."""

import math
import warnings
from collections.abc import Iterable, Sequence

import numpy as np
from pydantic import BaseModel

from shouldknow.analysis.stats.intervals import numbered

_ITERATIONS = 100
_SMOOTHING = 1.0
"""Imagined votes behind each estimate, so that someone seen twice is neither perfect nor hopeless."""
_ASSUMED_ACCURACY = 0.75
_MOST_CLASSES = 50
"""With more, a confusion matrix has far more cells than votes, and gives worse labels than the majority does."""

Vote = tuple[str, str, str]
"""An item, an annotator and their answer."""


class Skills(BaseModel):
    priors: dict[str, float] = {}
    confusions: dict[str, dict[str, dict[str, float]]] = {}
    """Annotator, then true answer, then the answer given, to its probability."""
    accuracies: dict[str, float] = {}
    """By annotator, in the place of `confusions` where the classes are many."""

    def scores(self, answers: Iterable[tuple[str, str]]) -> dict[str, float]:
        """Return the log posterior, up to a constant, of each answer that someone gave."""
        answers = list(answers)
        return {
            truth: math.log(self.priors.get(truth, min(self.priors.values(), default=1.0)))
            + math.fsum(math.log(self._likelihood(annotator, truth, given)) for annotator, given in answers)
            for truth in {given for _, given in answers}
        }

    def _likelihood(self, annotator: str, truth: str, given: str) -> float:
        known = self.confusions.get(annotator, {}).get(truth, {}).get(given)
        accuracy = self.accuracies.get(annotator, _ASSUMED_ACCURACY)
        return _assumed(truth, given, len(self.priors), accuracy) if known is None else known


def _assumed(truth: str, given: str, classes: int, accuracy: float = _ASSUMED_ACCURACY) -> float:
    return accuracy if truth == given else (1 - accuracy) / max(classes - 1, 1)


def fit_skills(votes: Iterable[Vote]) -> Skills:
    """Fit each annotator's confusion matrix (Dawid and Skene, 1979), smoothed for those with few votes."""
    # Slow to import, and only this aggregation needs them.
    import pandas as pd
    from crowdkit.aggregation import DawidSkene

    table = pd.DataFrame(sorted(votes), columns=["task", "worker", "label"])
    classes = sorted(set(table["label"]))
    if len(classes) < 2:
        return Skills()
    if len(classes) > _MOST_CLASSES:
        return _fit_accuracies(*(table[column].tolist() for column in table))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        truths = DawidSkene(n_iter=_ITERATIONS).fit_predict_proba(table)
    expected = truths.loc[table["task"], classes].groupby([table["worker"].values, table["label"].values]).sum()
    confusions: dict[str, dict[str, dict[str, float]]] = {}
    for annotator, rows in expected.groupby(level=0):
        counts = rows.droplevel(0).reindex(classes, fill_value=0.0)
        confusions[annotator] = {
            truth: {
                given: (counts.at[given, truth] + _SMOOTHING * _assumed(truth, given, len(classes)))
                / (counts[truth].sum() + _SMOOTHING)
                for given in classes
            }
            for truth in classes
        }
    priors = {c: (truths[c].sum() + _SMOOTHING) / (len(truths) + _SMOOTHING * len(classes)) for c in classes}
    return Skills(priors=priors, confusions=confusions)


def _fit_accuracies(items: Sequence[str], annotators: Sequence[str], answers: Sequence[str]) -> Skills:
    """Fit the one-coin model, at a cost that follows the votes. crowd-kit's takes minutes on a thousand classes."""
    item, annotator, answer = numbered(items), numbered(annotators), numbered(answers)
    # Half uniform, or the chance counts of rare classes would outweigh the annotators' accuracies.
    priors = (np.bincount(answer) / len(answer) + 1 / (answer.max() + 1)) / 2
    # A candidate is an answer that someone gave to an item. The item's other answers share what prior is left.
    _, first, candidate = np.unique(item * len(priors) + answer, return_index=True, return_inverse=True)
    owner, prior = item[first], priors[answer[first]]
    unsaid = np.log((1 - np.bincount(owner, prior)).clip(min=1e-12))
    votes, accuracies = np.bincount(annotator), np.full(annotator.max() + 1, _ASSUMED_ACCURACY)
    for _ in range(_ITERATIONS):
        weights = np.log(accuracies * (len(priors) - 1) / (1 - accuracies))
        scores, totals = np.log(prior) + np.bincount(candidate, weights[annotator]), unsaid.copy()
        np.logaddexp.at(totals, owner, scores)
        right = np.bincount(annotator, np.exp(scores - totals[owner])[candidate])
        accuracies = (right + _SMOOTHING * _ASSUMED_ACCURACY) / (votes + _SMOOTHING)
    return Skills(
        priors=dict(zip(dict.fromkeys(answers), priors.tolist(), strict=True)),
        accuracies=dict(zip(dict.fromkeys(annotators), accuracies.tolist(), strict=True)),
    )
