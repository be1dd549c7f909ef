"""One function for each kind of flag: whether it holds for an item, how urgently, and why."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import astuple

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.records import Flag, FlagKind, Instance
from shouldknow.analysis.core.text import runs
from shouldknow.analysis.core.wording import share_of_annotators, shortened
from shouldknow.analysis.flags.ablation import ablation_of
from shouldknow.analysis.flags.wrong_reasons import Outcome, outcome_of, shortfall
from shouldknow.analysis.label_quality.issues import doubtful_label, is_contested, split_vote, why_not_gold

_FULL_PANEL = 3
"""Votes beyond this many add no more urgency."""
_QUOTED_PHRASES = 3
_QUOTED_CHARACTERS = 60


def label_doubtful(item: Assessment, doubt: tuple[str, float] | None) -> Flag | None:
    """Return a flag if people's label is not the gold one, or the label model finds gold probably wrong."""
    if not is_contested(item):
        return None
    votes, people, urgency = item.consensus.votes, item.consensus.label, []
    if people is not None and people != item.instance.label:
        backing = (20 if item.aligned else 10) if item.explanation and item.explanation.label == people else 0
        urgency.append((45 + 35 * votes[people] / max(sum(votes.values()), _FULL_PANEL) + backing, people))
    if doubt and (issue := doubtful_label(item, *doubt)):
        urgency.append((100 * issue.score, str(issue.suggested)))
    if not urgency:
        return None
    priority, suggested = max(urgency)
    return Flag(item.instance.id, FlagKind.LABEL_DOUBTFUL, round(priority), why_not_gold(item, suggested))


def model_disagrees(item: Assessment, negative_label: str) -> Flag | None:
    """Return a flag if the prediction is neither people's label nor one of those tied."""
    consensus, explanation = item.consensus, item.explanation
    if explanation is None or not consensus.top_labels or explanation.label in consensus.top_labels:
        return None
    votes = sum(consensus.votes.get(label, 0) for label in consensus.top_labels)
    who = "a manager" if consensus.corrected_label else share_of_annotators(votes, sum(consensus.votes.values()))
    return disagreement(item, f"{who} chose {' or '.join(consensus.top_labels)}", negative_label)


def disagreement(item: Assessment, but: str, negative_label: str) -> Flag:
    """Return the flag which says that the model's answer goes against what `but` states."""
    explanation = item.explanation
    assert explanation is not None
    confidence = explanation.confidence
    sure = "" if confidence is None else f" ({confidence:.0%} sure)"
    words = _quote(item.instance, item.evidence, explanation.weights) if explanation.label != negative_label else ""
    why = f", going by {words}" if words else ""
    reason = f"The model says {explanation.label}{sure}{why}, but {but}."
    priority = 40 + 50 * min(max(0.5 if confidence is None else confidence, 0), 1)
    return Flag(item.instance.id, FlagKind.MODEL_DISAGREES, round(priority), reason)


def wrong_reasons(item: Assessment, negative_label: str, *, threshold: float, exhaustive: bool) -> Flag | None:
    """Return a flag if too little of a correct prediction's evidence is on people's words, unless a test refutes it."""
    short = shortfall(item, negative_label, threshold=threshold, exhaustive=exhaustive)
    if short is None or (outcome := outcome_of(item, threshold=threshold)) in (Outcome.REFUTED, Outcome.UNMOVED):
        return None
    explanation, share = item.explanation, item.supported_share
    assert explanation is not None and share is not None
    instance, marked = item.instance, item.consensus.marked_by_anyone
    theirs = item.consensus.rationale - instance.entity_words or marked - instance.entity_words
    leaned_on = _quote(instance, item.evidence - marked, explanation.weights)
    little = f"only {share:.0%}" if share >= 0.01 else "almost none"
    instead = f"; it leans on {leaned_on}" if leaned_on else ""
    reason = (
        f"The model is right to say {explanation.label}, but {little} of its evidence is on words "
        f"that people marked ({_quote(instance, theirs)}){instead}. {_tested(item, outcome)}"
    )
    return Flag(instance.id, FlagKind.WRONG_REASONS, round(40 + 40 * short), reason)


def _tested(item: Assessment, outcome: Outcome) -> str:
    if outcome is Outcome.UNTESTED:
        return "This was not tested on the model."
    if (found := ablation_of(item)) is None:
        return "Without its quotes, its answer changes."
    whole, own, theirs = (_percent(score) for score in astuple(found))
    return f"Hiding its words takes it from {whole} sure to {own}; hiding people's, to {theirs}."


def _percent(log_odds: float) -> str:
    """Return the probability, with as many decimals as keep it apart from certainty."""
    doubt = 100 / (1 + math.exp(log_odds))
    return f"{100 - doubt:.{min(max(-math.floor(math.log10(doubt)), 0), 3)}f}%"


def people_disagree(item: Assessment) -> Flag | None:
    """Return a flag for a tie, a split vote, or a report that the entities are wrong."""
    consensus = item.consensus
    if consensus.entities_wrong:
        total = consensus.entities_wrong + sum(consensus.votes.values())
        reason = (
            f"{share_of_annotators(consensus.entities_wrong, total).capitalize()} said that the entities are wrong."
        )
        priority = round(25 + 35 * consensus.entities_wrong / total)
        return Flag(item.instance.id, FlagKind.PEOPLE_DISAGREE, priority, reason)
    if len(consensus.top_labels) > 1:
        reason = f"The annotators are tied between {' and '.join(consensus.top_labels)}."
        return Flag(item.instance.id, FlagKind.PEOPLE_DISAGREE, 45, reason)
    if split := split_vote(item):
        return Flag(item.instance.id, FlagKind.PEOPLE_DISAGREE, round(20 + 50 * split.score), split.reason)
    return None


def _quote(instance: Instance, positions: Iterable[int], weights: Sequence[float] = ()) -> str:
    """Return the first few phrases or, if there are more and they have `weights`, the weightiest."""
    spans = runs(positions)
    if weights and len(spans) > _QUOTED_PHRASES:
        spans.sort(key=lambda span: -sum(weights[slice(*span)]))
    found = list(dict.fromkeys(instance.text[slice(*instance.characters(*span))] for span in spans))
    cut = (shortened(phrase, _QUOTED_CHARACTERS) for phrase in found[:_QUOTED_PHRASES])
    return ", ".join(f"“{phrase}”" for phrase in cut) + (" and more" if len(found) > _QUOTED_PHRASES else "")
