"""What a curve says: how many labels the highlights are worth, and whether they pay for their time."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from shouldknow.analysis.core.records import Judgment, Origin
from shouldknow.analysis.learning.choice import FEWEST_HIGHLIGHTED
from shouldknow.analysis.learning.curve.records import AnnotationCost, CurvePoint, LabelsPoint, in_points

_NEGLIGIBLE = 0.02
_ENOUGH_TO_DENY = 50
"""Highlighted texts or documents. With fewer, validation may have turned down highlights that would help."""
_FEWEST_TIMED = 10


@dataclass(frozen=True)
class _Worth:
    """How many labelled items score as well as a point's highlighted ones."""

    point: CurvePoint
    about: float | None
    """None if the largest set with labels alone does not."""
    least: float
    """By the low end of the gain's interval, and at most the largest set."""


def conclusion(points: Sequence[CurvePoint], further: Sequence[LabelsPoint]) -> str:
    """Return one sentence. It claims a gain only at a point that is `clear`."""
    last, worth = points[-1], _worth(points, further)
    at_last = f"at {last.items:,} items the difference from labels alone is {in_points(last.gain)} points"
    if worth is None:
        if last.documents < FEWEST_HIGHLIGHTED:
            return (
                f"The highlighted texts or documents to learn from ({last.documents}) are too few to tell if they help."
            )
        small = last.gain.interval and last.gain.interval.high < _NEGLIGIBLE
        if small and last.documents >= _ENOUGH_TO_DENY and not any(p.gain.above_zero for p in points):
            return f"Highlights do not help here; label without them: {at_last}."
        return f"It is not clear whether highlights help here: {at_last}, and more items or seeds may settle it."
    point = worth.point
    if worth.about:
        value = f"are worth about {_rounded(worth.about)} labelled ones, and "
    else:
        value = f"are worth at least {_rounded(worth.least)} labelled ones, and " if worth.least > point.items else ""
    rest = "" if last.clear else f", but {at_last}"
    return f"{point.items:,} items with highlights {value}score {in_points(point.gain)} points over labels alone{rest}."


def annotation_cost(judgments: Sequence[Judgment], marked_labels: Collection[str | None]) -> AnnotationCost | None:
    """Return the time for a judgment with and without highlights, or None if too few were timed.

    A pre-fill that was accepted took no highlighting, and a label that takes no highlights is another kind of work.
    """
    timed = [j for j in judgments if j.origin is not Origin.ACCEPTED and j.label in marked_labels]
    marked, bare = ([j.seconds for j in timed if j.seconds and bool(j.highlights) is has] for has in (True, False))
    if len(marked) < _FEWEST_TIMED:
        return None
    assumed = len(bare) < _FEWEST_TIMED
    alone = median(marked) / 2 if assumed else median(bare)
    return AnnotationCost(highlighted=median(marked), label_alone=alone, assumed=assumed)


def per_hour(points: Sequence[CurvePoint], further: Sequence[LabelsPoint], cost: AnnotationCost) -> str:
    """Return the conclusion in annotators' time. Highlights pay only if the low end of their gain does."""
    times = f"A judgment took {cost.highlighted:.1f} s with highlights"
    if cost.assumed:
        times += "; too few without them were timed, so a label alone is assumed to take half as long."
    else:
        times += f" and {cost.label_alone:.1f} s without."
    if (worth := _worth(points, further)) is None:
        return f"Per hour, no gain from highlights is shown. {times}"
    point = worth.point
    # What the same time would have bought in labels alone.
    bought = point.items + point.highlighted * (cost.highlighted / cost.label_alone - 1)
    verdict = "highlights pay" if worth.least > bought else "it is not clear that highlights pay"
    if worth.about and worth.about < bought:
        verdict = "labels alone look better"
    hours = f"about {worth.about / bought:.1f}" if worth.about else f"at least {int(10 * worth.least / bought) / 10}"
    value = f"an hour with highlights is worth {hours} hours of labels alone"
    return f"Per hour, {verdict}: at {point.items:,} items, {value}. {times}"


def _worth(points: Sequence[CurvePoint], further: Sequence[LabelsPoint]) -> _Worth | None:
    """Return the worth of the largest clear point that labels catch up with or, failing that, can be held against."""
    curve = [*points, *further]
    found = [
        _Worth(
            p, _needed(curve[n:], p.rationales), _needed(curve[n:], p.labels + p.gain.interval.low) or curve[-1].items
        )
        for n, p in enumerate(points)
        if p.clear and p.gain.interval
    ]
    return max(found, key=lambda w: (w.about is not None, w.least > w.point.items, w.point.items), default=None)


def _needed(curve: Sequence[LabelsPoint], score: float) -> float | None:
    """Return where labels alone first reach a score above their first, on a logarithmic scale."""
    for before, after in pairwise(curve):
        if before.labels < score <= after.labels:
            return before.items * (after.items / before.items) ** (
                (score - before.labels) / (after.labels - before.labels)
            )
    return None


def _rounded(items: float) -> str:
    """Round down to two figures."""
    unit = 10 ** max(len(str(int(items))) - 2, 0)
    return f"{int(items) // unit * unit:,}"
