"""Each annotator's habits of error, learned with Dawid and Skene's model."""

import math
import warnings
from collections.abc import Iterable

from pydantic import BaseModel

_ITERATIONS = 100
_SMOOTHING = 1.0
"""Imagined votes behind each estimate, so that someone seen twice is neither perfect nor hopeless."""
_ASSUMED_ACCURACY = 0.75

Vote = tuple[str, str, str]
"""An item, an annotator and their answer."""


class Skills(BaseModel):
    priors: dict[str, float] = {}
    confusions: dict[str, dict[str, dict[str, float]]] = {}
    """Annotator, then true answer, then the answer given, to its probability."""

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
        return _assumed(truth, given, len(self.priors)) if known is None else known


def _assumed(truth: str, given: str, classes: int) -> float:
    return _ASSUMED_ACCURACY if truth == given else (1 - _ASSUMED_ACCURACY) / max(classes - 1, 1)


def fit_skills(votes: Iterable[Vote]) -> Skills:
    """Fit each annotator's confusion matrix (Dawid and Skene, 1979), smoothed for those with few votes."""
    # Slow to import, and only this aggregation needs them.
    import pandas as pd
    from crowdkit.aggregation import DawidSkene

    table = pd.DataFrame(sorted(votes), columns=["task", "worker", "label"])
    classes = sorted(set(table["label"]))
    if len(classes) < 2:
        return Skills()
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
