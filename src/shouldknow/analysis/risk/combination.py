"""A calibrated combination of the features that help: a logistic regression on the odds of an error."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import scipy

from shouldknow.analysis.risk.features.plain import Confidence
from shouldknow.analysis.risk.features.registry import TRANSFERABLE
from shouldknow.analysis.stats.sampling import splits

Values = Mapping[str, np.ndarray]
"""By feature, one row for each prediction."""

_PENALTY = 10.0
_FREER = 5.0
"""Confidence is known to help, so its column is stretched and the penalty barely holds it back."""
_CLIP = 4.0


@dataclass(frozen=True)
class _Scale:
    mean: np.ndarray
    spread: np.ndarray
    stretch: float

    @classmethod
    def of(cls, name: str, values: np.ndarray) -> "_Scale":
        known = np.ma.masked_invalid(values)
        spread = known.std(axis=0).filled(0)
        return cls(
            known.mean(axis=0).filled(0),
            np.where(spread > 1e-9, spread, np.inf),
            _FREER if name == Confidence.name else 1,
        )

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Standardise and clip the values. A missing one counts as average."""
        return self.stretch * np.nan_to_num((values - self.mean) / self.spread).clip(-_CLIP, _CLIP)


@dataclass(frozen=True)
class _Regression:
    scales: Mapping[str, _Scale]
    weights: Mapping[str, np.ndarray]
    intercept: float

    @classmethod
    def fit(cls, values: Values, wrong: np.ndarray) -> "_Regression":
        scales = {name: _Scale.of(name, table) for name, table in values.items()}
        weights, intercept = _regress(np.hstack([scale(values[name]) for name, scale in scales.items()]), wrong)
        parts = np.split(weights, np.cumsum([table.shape[1] for table in values.values()])[:-1])
        return cls(scales, dict(zip(values, parts, strict=True)), intercept)

    def terms(self, values: Values) -> dict[str, np.ndarray]:
        return {name: scale(values[name]) @ self.weights[name] for name, scale in self.scales.items()}


@dataclass(frozen=True)
class Combination:
    """A regression on all the features, and one on those that transfer, mixed by how familiar each text is."""

    near: _Regression
    far: _Regression

    def terms(self, values: Values, familiar: np.ndarray) -> dict[str, np.ndarray]:
        """Return how far each feature moves the log-odds of an error from those of an average prediction."""
        far = self.far.terms(values)
        return {
            name: familiar * term + (1 - familiar) * far.get(name, 0) for name, term in self.near.terms(values).items()
        }

    def risk(self, values: Values, familiar: np.ndarray) -> np.ndarray:
        intercept = familiar * self.near.intercept + (1 - familiar) * self.far.intercept
        return scipy.special.expit(intercept + sum(self.terms(values, familiar).values()))


def rows_of(values: Values, rows: np.ndarray) -> Values:
    """Return some rows of every feature."""
    return {name: table[rows] for name, table in values.items()}


def helpful(values: Values, wrong: np.ndarray, folds: np.ndarray) -> list[str]:
    """Confidence, and each feature that lowers the cross-validated log loss when it joins confidence."""

    def loss(*names: str) -> float:
        risk = cross_validate({name: values[name] for name in names}, wrong, folds)
        return -float(np.log(np.where(wrong, risk, 1 - risk)).mean())

    alone = loss(Confidence.name)
    return [name for name in values if name == Confidence.name or loss(Confidence.name, name) < alone]


def cross_validate(values: Values, wrong: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Return each row's risk from a regression on the other folds."""
    scales = {name: _Scale.of(name, table) for name, table in values.items()}
    table, risk = np.hstack([scale(values[name]) for name, scale in scales.items()]), np.empty(len(wrong))
    for train, test in splits(folds):
        weights, intercept = _regress(table[train], wrong[train])
        risk[test] = scipy.special.expit(table[test] @ weights + intercept)
    return risk


def combine(values: Values, wrong: np.ndarray) -> Combination:
    """Fit the regressions on all the rows."""
    transferable = {name: table for name, table in values.items() if name in TRANSFERABLE}
    return Combination(_Regression.fit(values, wrong), _Regression.fit(transferable, wrong))


def _regress(table: np.ndarray, wrong: np.ndarray) -> tuple[np.ndarray, float]:
    from sklearn.linear_model import LogisticRegression

    if wrong.all() or not wrong.any():
        return np.zeros(table.shape[1]), float(np.log((wrong.sum() + 1) / ((~wrong).sum() + 1)))
    fitted = LogisticRegression(C=1 / _PENALTY, solver="newton-cholesky").fit(table, wrong)
    return fitted.coef_[0], float(fitted.intercept_[0])
