"""Which of the flags that hold for an item are open, and what a verdict says about them."""

from collections.abc import Iterable
from dataclasses import replace

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.leakage import is_evaluation
from shouldknow.analysis.core.records import Decision, Flag, FlagKind, Instance, Verdict
from shouldknow.analysis.metrics.overlap import f1_of

Flagged = list[tuple[Assessment, list[Flag]]]
PREDICTED = (FlagKind.LIKELY_ERROR, FlagKind.RULE_DISAGREES)
"""The kinds that are raised before anyone has judged an item."""
_ABOUT_THE_PREDICTION = (FlagKind.MODEL_DISAGREES, *PREDICTED)
_SAME_EVIDENCE = 0.5
_UPHELD_BY = {
    FlagKind.LABEL_DOUBTFUL: {Decision.GUIDELINE_GAP},
    FlagKind.PEOPLE_DISAGREE: {Decision.LABEL_WRONG, Decision.RATIONALE_WRONG, Decision.GUIDELINE_GAP},
}


def as_reviewed(item: Assessment) -> Assessment:
    """Return the item as flags and their readers may see it: an evaluation item without the model's answer.

    Reviewing only the evaluation items that the model gets wrong would tilt their labels its way.
    """
    return replace(item, explanation=None, alignment=None) if is_evaluation(item.instance) else item


def awaits_judgment(item: Assessment) -> bool:
    """Return whether a flag may be predicted for the item. Once people have answered, their answer replaces it."""
    return not is_evaluation(item.instance) and not any(judgment.counts for judgment in item.judgments)


def open_flags(item: Assessment, raised: Iterable[Flag], *, finished: bool) -> list[Flag]:
    """Return the most urgent open flag of each kind, most urgent first.

    Until a task is finished or has a verdict, a flag about its judgments would sway those who have yet to see it.
    """
    by_kind: dict[FlagKind, Flag] = {}
    for flag in sorted(raised, key=lambda flag: -flag.priority):
        due = awaits_judgment(item) if flag.kind in PREDICTED else finished or bool(item.verdicts)
        if due and not any(_settles(verdict, flag, item) for verdict in item.verdicts):
            by_kind.setdefault(flag.kind, flag)
    return list(by_kind.values())


def most_urgent_first(items: Iterable[tuple[Assessment, list[Flag]]]) -> Flagged:
    """Return the items that have a flag, by priority and then by id."""
    return sorted((pair for pair in items if pair[1]), key=lambda pair: (-pair[1][0].priority, pair[0].instance.id))


def upholds(verdict: Verdict, kind: FlagKind, instance: Instance) -> bool:
    """Return whether the manager found the fault that a flag of this kind points to."""
    if kind is FlagKind.LABEL_DOUBTFUL and verdict.label is not None:
        return verdict.label != instance.label
    if kind in _ABOUT_THE_PREDICTION and verdict.label is not None:
        return verdict.label != verdict.model_label
    return verdict.decision in _UPHELD_BY.get(kind, {Decision.MODEL_WRONG})


def _settles(verdict: Verdict, flag: Flag, item: Assessment) -> bool:
    """Return whether a verdict closes a flag. It does until the model says something that the manager has not seen."""
    if flag.kind in (FlagKind.LABEL_DOUBTFUL, FlagKind.PEOPLE_DISAGREE) or item.explanation is None:
        return True
    if item.explanation.label != verdict.model_label:
        return False
    if flag.kind in _ABOUT_THE_PREDICTION or verdict.model_words == item.evidence:
        return True
    return f1_of(verdict.model_words, item.evidence) >= _SAME_EVIDENCE
