"""Which labelled items to have highlighted next."""

from collections.abc import Collection, Sequence

import numpy as np

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.findings import Finding, FindingStatus
from shouldknow.analysis.risk.features.encoding import embed_spelling, place
from shouldknow.analysis.selection.eligibility import eligible
from shouldknow.analysis.selection.rounds import Choice, Ground
from shouldknow.analysis.selection.spread import Spread
from shouldknow.analysis.stats.sampling import one_per_group

COUNT = 50
_SHORTLIST = 5000
_SURE_AND_RIGHT = 0.02
"""The weight of an item that the model has mastered, beside 1 for an error."""
_SHOWS_A_FINDING = 2


def choose_to_highlight(
    items: Sequence[Assessment], findings: Sequence[Finding], *, doubtful: Collection[str], negative_label: str
) -> tuple[Instance, ...]:
    """Return errors and near misses that are unlike each other, with the classes in turn, each noted with its reason.

    Left out are the evaluation set, doubtful labels, what has highlights already, and the negative class, for which
    there is nothing to mark.
    """
    unmarked = [i for i in items if i.explanation and i.reference.label != negative_label]
    if not (unmarked := [item for item in unmarked if not any(item.consensus.rationales)]):
        return ()
    free = {instance.id for instance in eligible([item.instance for item in items], (), ())} - set(doubtful)
    listed = one_per_group((i for i in unmarked if i.instance.id in free), _SHORTLIST, lambda i: i.instance)
    if not listed:
        return ()
    confirmed = (finding for finding in reversed(findings) if finding.status is FindingStatus.CONFIRMED)
    shown = {id: finding for finding in confirmed for id in finding.instance_ids}
    weights = np.array([_weight(item) * (_SHOWS_A_FINDING if item.instance.id in shown else 1) for item in listed])
    rows = place([item.instance for item in listed], embed_spelling)
    spread, labels = Spread(rows, rows[:0], np.random.default_rng(0)), np.array([_class(item) for item in listed])
    drawn: list[int] = []
    while len(drawn) < min(COUNT, len(listed)):
        drawn += [n for label in np.unique(labels) for n in spread.draw(weights * (labels == label), 1)]
    return tuple(_choice(listed[n], shown.get(listed[n].instance.id)).noted for n in drawn[:COUNT])


def _class(item: Assessment) -> str:
    assert item.explanation is not None
    return item.reference.label or item.explanation.label


def _weight(item: Assessment) -> float:
    assert item.explanation is not None
    doubt = 1.0 if item.correct is False else 1 - min(max(item.explanation.confidence or 1, 0), 1)
    return doubt + _SURE_AND_RIGHT


def _choice(item: Assessment, finding: Finding | None) -> Choice:
    # No label is named, as annotators may get to see an item's metadata.
    if finding:
        return Choice(item.instance, Ground.LIKE_UNKNOWN, f"It shows the finding {finding.id}.")
    if _weight(item) > 0.2:
        return Choice(item.instance, Ground.RISK, "The model is wrong or unsure about it.")
    return Choice(item.instance, Ground.DIVERSITY, "It is unlike the items chosen so far.")
