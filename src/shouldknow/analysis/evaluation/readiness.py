"""Whether a model is fit to ship: its precision and recall on an evaluation set, against targets."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from shouldknow.analysis.core.options import Targets
from shouldknow.analysis.core.records import NO_RELATION
from shouldknow.analysis.stats.intervals import Interval, Rate, exact_bounds

_RISK = 0.05
_SMALLEST_GAP = 0.01
"""A figure closer to its target is planned for as if this far, since no number of items settles a dead heat."""
_GROWTH = 1.05


class State(StrEnum):
    READY = "ready"
    NOT_READY = "not_ready"
    TOO_LITTLE_EVIDENCE = "too_little_evidence"


@dataclass(frozen=True, slots=True)
class ScoredPrediction:
    """One evaluation item."""

    truth: str
    predicted: str
    group: str


@dataclass(frozen=True)
class TargetCheck:
    """One target."""

    label: str | None
    """None for all labels but the negative one."""
    measure: str
    target: float
    rate: Rate
    bounds: Interval
    """The one-sided bounds that the state rests on."""
    state: State
    more_items: int | None
    reason: str


@dataclass(frozen=True)
class Readiness:
    state: State
    headline: str
    more_items: int | None
    """How many more evaluation items should settle it, if the figures stay as they are."""
    items: int
    groups: int
    checks: tuple[TargetCheck, ...]
    """Failed ones first, then open ones."""
    frozen: bool = True
    """False when no evaluation set was set apart, and all labelled items stand in for it."""
    left_out: int = 0
    """Evaluation items that lack a label or a prediction."""

    @property
    def reasons(self) -> list[str]:
        return [check.reason for check in self.checks]

    @property
    def basis(self) -> str:
        counted = f"{self.items:,} items from {self.groups:,} texts or documents"
        waiting = f" Another {self.left_out:,} lack a label or a prediction." if self.left_out else ""
        if self.frozen:
            return f"Measured on the evaluation set: {counted}.{waiting}"
        return (
            f"No evaluation set is marked, so this is measured on all labelled items: {counted}. "
            "It holds only if they are a random sample that the model was not trained on."
        )


def rate_of(
    answers: Iterable[ScoredPrediction], measure: str, label: str | None = None, *, negative: str = NO_RELATION
) -> Rate:
    """The precision or recall of one label, or the micro-average over all but the negative one."""
    sides = ((a.predicted if measure == "precision" else a.truth, a) for a in answers)
    chosen = (a for side, a in sides if (side != negative if label is None else side == label))
    return Rate.of((answer.truth == answer.predicted, answer.group) for answer in chosen)


def judge_readiness(
    answers: Sequence[ScoredPrediction], targets: Targets, *, negative: str = NO_RELATION, frozen: bool = True
) -> Readiness | None:
    """Ready if every target is shown to be met, and not ready if any is shown to be missed. None without targets."""
    listed = targets.listed()
    if not listed:
        return None
    # Ready needs every bound to hold, so each may take the whole risk. Not ready needs only one, so they share it.
    checks = [
        _check(label, measure, target, rate_of(answers, measure, label, negative=negative), len(answers), len(listed))
        for label, measure, target in listed
    ]
    order = [State.NOT_READY, State.TOO_LITTLE_EVIDENCE, State.READY]
    checks.sort(key=lambda check: order.index(check.state))
    state, more = checks[0].state, None
    headline = state.value.replace("_", " ").capitalize()
    if state is State.TOO_LITTLE_EVIDENCE:
        short = [c.more_items for c in checks if c.more_items and c.rate.value is not None and c.rate.value < c.target]
        more = min(short) if short else max(check.more_items or 0 for check in checks)
        headline += f" (about {more:,} more {'item' if more == 1 else 'items'})"
    return Readiness(
        state, headline, more, len(answers), len({answer.group for answer in answers}), tuple(checks), frozen
    )


def _bounds(value: float, effective_items: float, checks: int) -> Interval:
    return Interval(
        exact_bounds(value, effective_items, risk=_RISK).low,
        exact_bounds(value, effective_items, risk=_RISK / checks).high,
    )


def _check(label: str | None, measure: str, target: float, rate: Rate, items: int, checks: int) -> TargetCheck:
    name = f"Overall {measure}" if label is None else f"{measure.capitalize()} of {label}"
    bounds = _bounds(rate.value or 0, rate.effective_items, checks)
    stands = f"{name} is {rate.value or 0:.1%} ({rate.hits:,} of {rate.items:,})"
    goal, more = f"the target of {100 * target:g}%", None
    if bounds.low >= target:
        state, reason = State.READY, f"{stands} and at least {bounds.low:.1%}, which meets {goal}."
    elif bounds.high < target:
        state, reason = State.NOT_READY, f"{stands} and at most {bounds.high:.1%}, which misses {goal}."
    else:
        state, more = State.TOO_LITTLE_EVIDENCE, _more_items(rate, target, items, checks)
        reason = f"{stands}, but could be {bounds.low:.1%} to {bounds.high:.1%}, on either side of {goal}."
        reason += f" About {more:,} more {'item' if more == 1 else 'items'} should tell."
        if not rate.items:
            lacking = "the model has not predicted it" if measure == "precision" else "no item has it"
            reason = f"{name} cannot be held against {goal} yet: {lacking if label else 'no item counts towards it'}."
    return TargetCheck(label, measure, target, rate, bounds, state, more, reason)


def _more_items(rate: Rate, target: float, items: int, checks: int) -> int:
    """With nothing seen yet, plan for a model halfway from the target to perfect, and for one case so far."""
    value = (1 + target) / 2 if rate.value is None else rate.value
    if abs(value - target) < _SMALLEST_GAP:
        value = min(max(target + math.copysign(_SMALLEST_GAP, value - target), 0), 1)
    scale = _GROWTH
    while True:
        bounds = _bounds(value, max(rate.effective_items, 1) * scale, checks)
        if not bounds.low < target <= bounds.high:
            more = math.ceil(max(items, 1) * scale - items)
            return round(more, 2 - len(str(more)))
        scale *= _GROWTH
