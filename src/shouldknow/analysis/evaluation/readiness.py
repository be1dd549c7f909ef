"""Whether a model is fit to ship: its scores on an evaluation set, against targets and the majority-class baseline."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.crowd.reference import Missing
from shouldknow.analysis.evaluation.performance import Performance, class_performance, outcomes_of
from shouldknow.analysis.evaluation.sample import NOT_PREDICTED, TRAINED_ON, Coverage, Sample
from shouldknow.analysis.stats.confidence_sequence import GROWTHS, GroupCounts
from shouldknow.analysis.stats.intervals import Interval, Rate, exact_bounds

RISK = 0.05
_SMALLEST_GAP = 0.01
"""A figure closer to its target is planned for as if this far, since no number of items settles a dead heat."""
_MISSED_ITEMS = 5
"""A model that finds none of this many items of a class does not know the class."""
_NAMED = 5


class State(StrEnum):
    """From worst to best."""

    NOT_READY = "not_ready"
    TOO_LITTLE_EVIDENCE = "too_little_evidence"
    READY = "ready"


@dataclass(frozen=True)
class TargetCheck:
    label: str | None
    """None for all labels but the negative one."""
    measure: str
    target: float
    rate: Rate
    bounds: Interval
    """The one-sided bounds that the state rests on. They allow for the unresolved items."""
    state: State
    more_items: int | None
    reason: str


@dataclass(frozen=True)
class BaselineCheck:
    """The model against always saying the commonest label other than the negative one."""

    label: str
    accuracy: float
    model_accuracy: float
    never_found: tuple[str, ...]
    state: State
    more_items: int | None
    reason: str


@dataclass(frozen=True)
class Readiness:
    state: State
    headline: str
    more_items: int | None
    """How many more labelled items should settle it, if the figures stay as they are. None if more would not."""
    items: int
    groups: int
    checks: tuple[TargetCheck, ...]
    """Failed ones first, then open ones."""
    baseline: BaselineCheck | None
    """None until every labelled item has a prediction."""
    classes: dict[str, Performance]
    frozen: bool
    """False when no evaluation set was set apart, and all labelled items stand in for it."""
    left_out: int
    coverage: Coverage
    unresolved: tuple[str, ...]
    """The ids of the items to adjudicate."""
    untested_negative: str | None
    """The negative label, if the model has it and no scored item does."""

    @property
    def all_checks(self) -> list[TargetCheck | BaselineCheck]:
        """The targets and the baseline, worst first."""
        return sorted([*self.checks, *([self.baseline] if self.baseline else [])], key=_rank)

    @property
    def reasons(self) -> list[str]:
        return [check.reason for check in self.all_checks]

    @property
    def basis(self) -> str:
        """What the verdict rests on, and what it leaves out."""
        size = f"{counted(self.items, 'item')} from {self.groups:,} texts or documents"
        parts = [f"Measured on the evaluation set: {size}.", self.coverage.note]
        if not self.frozen:
            parts[0] = f"No evaluation set is marked, so the labelled items stand in for a random sample: {size}."
        if self.unresolved:
            named = ", ".join(self.unresolved[:_NAMED]) + " and others" * (len(self.unresolved) > _NAMED)
            parts.append(
                "An unresolved item counts as wrong for the lower bound and as right for the upper. "
                f"To adjudicate: {named}."
            )
        if self.items and self.coverage.left_out[Missing.UNLABELLED]:
            parts.append("If people skipped the hard items, the figures are too high until those are labelled.")
        if self.untested_negative:
            parts.append(
                f"No item is labelled {self.untested_negative}, so precision is too high if the model will meet such "
                "items. Where the file lists only relations, --negatives adds the other pairs."
            )
        return " ".join(filter(None, parts))


def readiness_of(
    items: Sequence[Assessment], evaluation: Collection[str] | None, options: AnalysisOptions
) -> Readiness | None:
    """Return the verdict on the items whose id is in `evaluation`, or without one on all. None without targets.

    `items` must include those that have no prediction.
    """
    if not (targets := options.targets.listed()):
        return None
    items = [item for item in items if evaluation is None or item.instance.id in evaluation]
    sample, negative = Sample.of(items), options.negative_label
    coverage, classes = sample.coverage, class_performance(sample.scored, negative)
    # Ready needs every bound to hold, so each may take the whole risk. Not ready needs only one, so they share it.
    shared = RISK / len(targets)
    checks = sorted((_check(sample, *target, negative, shared) for target in targets), key=_rank)
    overall = any(label is None for label, *_ in targets)
    baseline = _baseline(sample, classes if overall else {}, negative)
    every: list[TargetCheck | BaselineCheck] = [*checks, *([baseline] if baseline else [])]
    state, more = min(every, key=_rank).state, None
    headline = state.value.replace("_", " ").capitalize()
    if evaluation is not None and not evaluation:
        headline += ". Draw an evaluation set"
    elif waiting := coverage.left_out[NOT_PREDICTED]:
        done = coverage.scored + len(sample.unresolved)
        headline = f"Still measuring, {done:,} of {done + waiting:,}"
    elif not coverage.scored and coverage.left_out[TRAINED_ON]:
        headline += " (the model was trained on every labelled item)"
    elif not (coverage.scored or sample.unresolved) and (unlabelled := coverage.left_out[Missing.UNLABELLED]):
        headline += f" ({counted(unlabelled, 'item')} to annotate)"
    elif state is State.TOO_LITTLE_EVIDENCE:
        short = [c.more_items for c in checks if c.more_items and c.rate.value is not None and c.rate.value < c.target]
        if not short and any(check.state is state and not check.more_items for check in checks):
            headline += f" ({counted(len(sample.unresolved), 'item')} to adjudicate)"
        elif more := min(short) if short else max(check.more_items or 0 for check in every) or None:
            headline += f" (about {counted(more, 'more item')})"
        else:
            headline += " (not shown to beat the majority-class baseline)"
    offered = any(negative in (e.label, *e.probabilities) for item in items if (e := item.explanation))
    untested = offered and sample.scored and all(item.reference != negative for item in sample.scored)
    return Readiness(
        state=state,
        headline=headline,
        more_items=more,
        items=coverage.scored,
        groups=len({item.group for item in sample.scored}),
        checks=tuple(checks),
        baseline=baseline,
        classes=classes,
        frozen=evaluation is not None,
        left_out=sum(coverage.left_out.values()),
        coverage=coverage,
        unresolved=tuple(sorted(item.instance.id for item, _ in sample.unresolved)),
        untested_negative=negative if untested else None,
    )


def _rank(check: TargetCheck | BaselineCheck) -> int:
    return list(State).index(check.state)


def _check(sample: Sample, label: str | None, measure: str, target: float, negative: str, risk: float) -> TargetCheck:
    def counts(*labels: str) -> bool:
        return label in labels if label is not None else set(labels) != {negative}

    known = outcomes_of(sample.scored, negative, label)[measure]
    best = [group for item, group in sample.unresolved if item.explanation and counts(item.explanation.label)]
    # A tie costs only its own classes any recall. Of the other unresolved items, nothing is known.
    might_be = (
        g for i, g in sample.unresolved if i.reference.missing is not Missing.TIED or counts(*i.consensus.top_labels)
    )
    worst = best if measure == "precision" else list(might_be)
    state, bounds, more = _decide(sample, known, worst, best, target, risk)
    rate = Rate.of(known)
    name = f"Overall {measure}" if label is None else f"{measure.capitalize()} of {label}"
    stands, goal = f"{name} is {rate}", f"the target of {100 * target:g}%"
    if state is State.READY:
        reason = f"{stands} and at least {bounds.low:.1%}, which meets {goal}."
    elif state is State.NOT_READY:
        reason = f"{stands} and at most {bounds.high:.1%}, which misses {goal}."
    elif not rate.items:
        lacking = "the model has not predicted it" if measure == "precision" else "no item has it"
        lacking = lacking if label and sample.scored else "no item counts towards it"
        reason = f"{name} cannot be held against {goal} yet: {lacking}."
    elif sample.coverage.left_out[NOT_PREDICTED]:
        reason = f"{stands} so far. There is no verdict until the model has answered every labelled item."
    else:
        reason = f"{stands}, but could be {bounds.low:.1%} to {bounds.high:.1%}, on either side of {goal}."
        reason += f" About {counted(more, 'more item')} should tell." if more else " The unresolved items decide it."
    return TargetCheck(label, measure, target, rate, bounds, state, more, reason)


def _baseline(sample: Sample, classes: dict[str, Performance], negative: str) -> BaselineCheck | None:
    """Return whether the model's accuracy and precision are both clearly above the baseline, and each class is found.

    The two differ only with a negative label. There a model that guesses has the accuracy, but not the precision.
    """
    if not (scored := sample.scored) or sample.coverage.left_out[NOT_PREDICTED]:
        return None
    sizes = Counter(item.reference for item in scored)
    label = min(sizes, key=lambda name: (name == negative, -sizes[name], name))
    accuracy = Rate.of((item.reference == item.predicted, item.group) for item in scored)
    precision = Performance.of(scored, negative).precision
    rate = min(accuracy, precision, key=lambda rate: rate.interval.low)
    own, plain, more = rate.value or 0, sizes[label] / len(scored), None
    missed = tuple(name for name, c in classes.items() if not c.recall.hits and c.recall.items >= _MISSED_ITEMS)
    # On the items that only one of the two gets right, whether that is the baseline.
    losses = [(i.reference == label, i.group) for i in scored if (i.reference == label) != (i.reference == i.predicted)]
    if missed:
        state, outcome = State.NOT_READY, "never finds " + ", ".join(f"{n} (0 of {sizes[n]:,})" for n in missed)
    elif rate.interval.low > plain:
        state, outcome = State.READY, "beats the majority-class baseline"
    elif len(sizes) > 1 and GroupCounts.of(losses).shown_above(0.5, risk=RISK):
        state, outcome = State.NOT_READY, "does worse than the majority-class baseline"
    else:
        state, outcome = State.TOO_LITTLE_EVIDENCE, "is not shown to beat the majority-class baseline"
        enough = (g for g in GROWTHS if exact_bounds(own, g * rate.effective_items, risk=RISK / 2).low > plain)
        more = _more_items(len(scored), next(enough, GROWTHS[-1])) if own >= plain + _SMALLEST_GAP else None
    right = f"{accuracy.value:.1%} of the items"
    if precision.items < len(scored):
        right += f" and {precision.value:.1%} of what it reports" if precision.items else " but reports nothing"
    reason = f"The model {outcome}. It is right on {right}, and always saying {label} is right on {plain:.1%}."
    if len(sizes) == 1:
        reason += " It takes items of another class to show more."
    return BaselineCheck(label, plain, accuracy.value or 0, missed, state, more, reason)


def _decide(
    sample: Sample,
    known: list[tuple[bool, str]],
    worst: list[str],
    best: list[str],
    target: float,
    risk: float,
) -> tuple[State, Interval, int | None]:
    """Return a rate's state, its bounds, and how many more items should settle it.

    `known` has each item's outcome and group. The lower bound adds a miss to each group in `worst`, and the upper a hit
    to each in `best`.
    """
    if sample.coverage.left_out[NOT_PREDICTED]:
        return State.TOO_LITTLE_EVIDENCE, Interval(0.0, 1.0), None
    hits = GroupCounts.of([*known, *((False, group) for group in worst)])
    misses = GroupCounts.of([*((not hit, group) for hit, group in known), *((False, group) for group in best)])
    bounds = Interval(hits.lower_bound(risk=RISK), 1 - misses.lower_bound(risk=risk))
    if bounds.low >= target:
        return State.READY, bounds, None
    if bounds.high < target:
        return State.NOT_READY, bounds, None
    if not (known or worst or best):
        # Plan for a model halfway from the target to perfect, and for one case so far.
        hits = GroupCounts(np.array([1, 0]), np.ones(2), np.array([1 + target, 1 - target]) / 2)
    if hits.rate >= target:
        growth = hits.growth_to_show(min(target, max(hits.rate - _SMALLEST_GAP, target / 2)), risk=RISK)
    elif misses.rate > 1 - target or not (worst or best):
        growth = misses.growth_to_show(min(1 - target, max(misses.rate - _SMALLEST_GAP, (1 - target) / 2)), risk=risk)
    else:
        return State.TOO_LITTLE_EVIDENCE, bounds, None
    return State.TOO_LITTLE_EVIDENCE, bounds, _more_items(len(sample.scored) + len(sample.unresolved), growth)


def _more_items(items: int, growth: float) -> int:
    more = math.ceil(max(items, 1) * growth - items)
    return round(more, 2 - len(str(more)))
