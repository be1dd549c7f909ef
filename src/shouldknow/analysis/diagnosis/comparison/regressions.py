"""Where a later model is clearly worse than an earlier one: overall, in a class, or in a suite."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import numpy as np
import scipy
from pydantic import BaseModel, ConfigDict

from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.diagnosis.comparison.paired import Change, Paired
from shouldknow.analysis.stats.intervals import group_totals
from shouldknow.analysis.stats.sampling import groups_of
from shouldknow.analysis.suite.run import SuiteResult

_RISK = 0.025
"""Of blaming a model that is no worse. The classes share one such risk, and so do a suite's tests."""
_SHUFFLES = 10_000
_MOST_GROUPS = 500
"""More are pooled, which keeps the variance and bounds the work."""


class Regression(BaseModel):
    model_config = ConfigDict(frozen=True)

    scope: Literal["overall", "class", "suite"]
    name: str
    """The class or the test. Empty for overall."""
    reason: str


def overall_regressions(task_f1: Paired, unanswered: int) -> Iterator[Regression]:
    """Yield one if task F1 is clearly lower, and one if right answers have become no answers."""
    if task_f1.change is Change.WORSE:
        reason = f"Task F1 fell from {task_f1.before.value:.3f} to {task_f1.after.value:.3f}."
        yield Regression(scope="overall", name="", reason=reason)
    if unanswered:
        reason = f"The later model gave no answer on {counted(unanswered, 'item')} that the earlier one got right."
        yield Regression(scope="overall", name="", reason=reason)


def class_regressions(
    instances: Sequence[Instance], before: Mapping[str, str], after: Mapping[str, str]
) -> Iterator[Regression]:
    """Yield the classes whose F1 fell by more than a paired permutation test over groups allows.

    Unlike a bootstrap, that holds for a class of a few items. Both models must have answered each labelled instance.
    """
    truth = np.array([instance.label for instance in instances])
    said = [np.array([answers[instance.id] for instance in instances]) for answers in (before, after)]
    labels, groups = np.unique(truth).tolist(), groups_of(instances)
    for label in labels:
        actual = truth == label
        first, second = (np.c_[2 * (actual & (s == label)), actual.astype(int) + (s == label)] for s in said)
        old, new = first.sum(axis=0), second.sum(axis=0)
        if (fall := _f1(old) - _f1(new)) <= 0:
            continue
        changes = group_totals(second - first, groups)
        changes = changes[changes.any(axis=1)]
        # Sorted, so that the order of the rows makes no difference.
        random = np.random.default_rng(0)
        pools = (random.permutation(len(changes)) % _MOST_GROUPS).tolist()
        changes = group_totals(changes[np.lexsort(changes.T)], pools)
        swapped = random.integers(2, size=(_SHUFFLES, len(changes)), dtype=np.int8) @ changes
        if np.mean(_f1(old + swapped) - _f1(new - swapped) >= fall - 1e-9) <= _RISK / len(labels):
            reason = f"F1 on {label} fell from {_f1(old):.3f} to {_f1(new):.3f}."
            yield Regression(scope="class", name=label, reason=reason)


def _f1(terms: np.ndarray) -> np.ndarray:
    return terms[..., 0] / np.maximum(terms[..., 1], 1)


def suite_regressions(before: SuiteResult, after: SuiteResult) -> Iterator[Regression]:
    """Yield the tests that passed and now fail, and failing ones that a sign test shows to be worse."""
    for old, new in zip(before.tests, after.tests, strict=True):
        failed, fails = ({(failure.place, failure.text) for failure in test.failures} for test in (old, new))
        broken, changed = len(fails - failed), len(fails ^ failed)
        worse = broken > 0 and scipy.special.bdtrc(broken - 1, changed, 0.5) <= _RISK / len(before.tests)
        if not new.passed and (old.passed or worse):
            counts = f"{len(new.failures):,} of {counted(new.cases, 'case')}, up from {len(old.failures):,}"
            yield Regression(
                scope="suite", name=new.name, reason=f"The test {new.name} fails {counts}. {new.about}".strip()
            )
