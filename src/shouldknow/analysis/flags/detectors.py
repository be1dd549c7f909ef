"""Which instances deserve a manager's attention, how urgently, and why."""

from collections.abc import Iterable, Sequence

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Decision, Flag, FlagKind, Instance, Verdict
from shouldknow.analysis.core.text import runs
from shouldknow.analysis.flags.thresholds import FittedState
from shouldknow.analysis.metrics.overlap import Overlap

_FULL_PANEL = 3
"""Votes beyond this many add no more urgency."""
_WELL_ALIGNED = 0.8
_SAME_EVIDENCE = 0.5
_QUOTED_PHRASES = 3
_QUOTED_CHARACTERS = 60

_ABOUT_THE_PREDICTION = (FlagKind.MODEL_DISAGREES, FlagKind.RULE_DISAGREES, FlagKind.LIKELY_ERROR)
_UPHELD_BY = {
    FlagKind.WRONG_REASONS: {Decision.MODEL_WRONG},
    FlagKind.MODEL_DISAGREES: {Decision.MODEL_WRONG},
    FlagKind.LABEL_DOUBTFUL: {Decision.GUIDELINE_GAP},
    FlagKind.PEOPLE_DISAGREE: {Decision.LABEL_WRONG, Decision.RATIONALE_WRONG, Decision.GUIDELINE_GAP},
    FlagKind.RULE_DISAGREES: {Decision.MODEL_WRONG},
    FlagKind.LIKELY_ERROR: {Decision.MODEL_WRONG},
}


def raise_flags(
    item: Assessment, *, options: AnalysisOptions, calibration: FittedState, extra: Iterable[Flag] = ()
) -> list[Flag]:
    """The flags that hold for an instance and that no verdict has settled, most urgent first.

    `extra` are this instance's flags from elsewhere, such as a rule. Of each kind the most urgent stays.
    """
    raised = (
        _label_doubtful(item),
        _model_disagrees(item, options.negative_label),
        _wrong_reasons(item, calibration, options.negative_label),
        _people_disagree(item),
        # Once people have answered, their answer replaces the forecast.
        *(flag for flag in extra if flag.kind is not FlagKind.LIKELY_ERROR or not item.consensus.votes),
    )
    unsettled = (flag for flag in raised if flag and not any(_settles(v, flag, item) for v in item.verdicts))
    by_kind: dict[FlagKind, Flag] = {}
    for flag in sorted(unsettled, key=lambda flag: -flag.priority):
        by_kind.setdefault(flag.kind, flag)
    return list(by_kind.values())


def most_urgent_first(items: Iterable[tuple[Assessment, list[Flag]]]) -> list[tuple[Assessment, list[Flag]]]:
    """Those of `items` that have a flag."""
    return sorted((pair for pair in items if pair[1]), key=lambda pair: (-pair[1][0].priority, pair[0].instance.id))


def upholds(verdict: Verdict, kind: FlagKind, instance: Instance) -> bool:
    """Whether the manager found the fault that a flag of this kind points to."""
    if kind is FlagKind.LABEL_DOUBTFUL and verdict.label is not None:
        return verdict.label != instance.label
    if kind in _ABOUT_THE_PREDICTION and verdict.label is not None:
        return verdict.label != verdict.model_label
    return verdict.decision in _UPHELD_BY[kind]


def _settles(verdict: Verdict, flag: Flag, item: Assessment) -> bool:
    """A verdict stands until the model says something that the manager has not seen."""
    if flag.kind in (FlagKind.LABEL_DOUBTFUL, FlagKind.PEOPLE_DISAGREE) or item.explanation is None:
        return True
    if item.explanation.label != verdict.model_label:
        return False
    if flag.kind in _ABOUT_THE_PREDICTION or verdict.model_words == item.evidence:
        return True
    return Overlap.of(verdict.model_words, item.evidence).f1 >= _SAME_EVIDENCE


def _label_doubtful(item: Assessment) -> Flag | None:
    gold, people = item.instance.label, item.consensus.label
    if gold is None or people in (None, gold) or item.consensus.corrected_label:
        return None
    votes, total = item.consensus.votes[people], sum(item.consensus.votes.values())
    priority = 45 + 35 * votes / max(total, _FULL_PANEL)
    reason = f"The gold label is {gold}, but {_count(votes, total)} chose {people}"
    if item.explanation and item.explanation.label == people:
        aligned = item.alignment and (item.alignment.context or item.alignment.words).f1 >= _WELL_ALIGNED
        priority += 20 if aligned else 10
        reason += ", as did the model, for the same reasons" if aligned else ", as did the model"
    return Flag(item.instance.id, FlagKind.LABEL_DOUBTFUL, round(priority), reason + ".")


def _model_disagrees(item: Assessment, negative_label: str) -> Flag | None:
    consensus, explanation = item.consensus, item.explanation
    if explanation is None or not consensus.top_labels or explanation.label in consensus.top_labels:
        return None
    confidence = explanation.confidence
    sure = "" if confidence is None else f" ({confidence:.0%} sure)"
    votes = sum(consensus.votes.get(label, 0) for label in consensus.top_labels)
    who = "a manager" if consensus.corrected_label else _count(votes, sum(consensus.votes.values()))
    words = _quote(item.instance, item.evidence, explanation.weights) if explanation.label != negative_label else ""
    why = f", going by {words}" if words else ""
    reason = f"The model says {explanation.label}{sure}{why}, but {who} chose {' or '.join(consensus.top_labels)}."
    priority = 40 + 50 * min(max(0.5 if confidence is None else confidence, 0), 1)
    return Flag(item.instance.id, FlagKind.MODEL_DISAGREES, round(priority), reason)


def _wrong_reasons(item: Assessment, calibration: FittedState, negative_label: str) -> Flag | None:
    explanation = item.explanation
    if explanation is None or not item.correct or explanation.label == negative_label:
        return None
    share, threshold = item.supported_share, calibration.wrong_reasons_below
    if share is not None and not calibration.exhaustive:
        # The model may rightly use evidence that nobody marked, so it is only faulted for doing worse than chance.
        names = item.instance.entity_words
        threshold = min(
            threshold, len(item.consensus.marked_by_anyone - names) / (len(explanation.weights) - len(names))
        )
    # If people chose another label, their words justify that one and say nothing about this prediction.
    if share is None or share >= threshold or explanation.label not in item.consensus.top_labels:
        return None
    instance, marked = item.instance, item.consensus.marked_by_anyone
    theirs = item.consensus.rationale - instance.entity_words or marked - instance.entity_words
    leaned_on = _quote(instance, item.evidence - marked, explanation.weights)
    little = f"only {share:.0%}" if share >= 0.01 else "almost none"
    instead = f"; it leans on {leaned_on}" if leaned_on else ""
    reason = (
        f"The model is right to say {explanation.label}, but {little} of its evidence is on words "
        f"that people marked ({_quote(instance, theirs)}){instead}."
    )
    return Flag(instance.id, FlagKind.WRONG_REASONS, round(40 + 40 * (1 - share / threshold)), reason)


def _people_disagree(item: Assessment) -> Flag | None:
    consensus = item.consensus
    if consensus.entities_wrong:
        total = consensus.entities_wrong + sum(consensus.votes.values())
        reason = f"{_count(consensus.entities_wrong, total).capitalize()} said that the entities are wrong."
        priority = round(25 + 35 * consensus.entities_wrong / total)
        return Flag(item.instance.id, FlagKind.PEOPLE_DISAGREE, priority, reason)
    if len(consensus.top_labels) > 1:
        reason = f"The annotators are tied between {' and '.join(consensus.top_labels)}."
        return Flag(item.instance.id, FlagKind.PEOPLE_DISAGREE, 45, reason)
    return None


def _count(votes: int, total: int) -> str:
    return "the annotator" if total == 1 else f"{votes} of {total} annotators"


def _quote(instance: Instance, positions: Iterable[int], weights: Sequence[float] = ()) -> str:
    """The first few phrases or, if there are more and they have `weights`, the weightiest."""
    spans = runs(positions)
    if weights and len(spans) > _QUOTED_PHRASES:
        spans.sort(key=lambda span: -sum(weights[slice(*span)]))
    found = list(dict.fromkeys(instance.text[slice(*instance.characters(*span))] for span in spans))
    cut = (p if len(p) <= _QUOTED_CHARACTERS else p[:_QUOTED_CHARACTERS] + "…" for p in found[:_QUOTED_PHRASES])
    return ", ".join(f"“{phrase}”" for phrase in cut) + (" and more" if len(found) > _QUOTED_PHRASES else "")
