"""A correct prediction is suspected of the wrong reasons by its explanation, and then tested on the model."""

from enum import Enum, auto

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.flags.ablation import ablation_of
from shouldknow.analysis.metrics.quotes import NEEDED


class Outcome(Enum):
    CONFIRMED = auto()
    REFUTED = auto()
    UNMOVED = auto()
    """Neither the words of the explanation nor people's matter. That is a fault, but not the one that a flag names."""
    UNTESTED = auto()


def shortfall(item: Assessment, negative_label: str, *, threshold: float, exhaustive: bool) -> float | None:
    """Return how far, up to 1, the share of evidence on people's words falls short. None if the item is no suspect."""
    explanation = item.explanation
    if explanation is None or not item.correct or explanation.label == negative_label:
        return None
    share = item.supported_share
    # If people chose another label, their words justify that one and say nothing about this prediction.
    if share is None or explanation.label not in item.consensus.top_labels:
        return None
    if not exhaustive:
        # The model may rightly use evidence that nobody marked, so it is only faulted for doing worse than chance.
        names = item.instance.entity_words
        marked = len(item.consensus.marked_by_anyone - names)
        threshold = min(threshold, marked / (len(explanation.weights) - len(names)))
    return 1 - share / threshold if share < threshold else None


def outcome_of(item: Assessment, *, threshold: float) -> Outcome:
    """Return what the model's own answers say about a suspect. An LLM's quotes come with their test."""
    assert item.explanation is not None
    if (needed := item.explanation.diagnostics.get(NEEDED)) is not None:
        return Outcome.CONFIRMED if needed else Outcome.REFUTED
    if (ablation := ablation_of(item)) is None:
        return Outcome.UNTESTED
    own, theirs = ablation.falls(len(item.explanation.probabilities))
    if not (own or theirs):
        return Outcome.UNMOVED
    return Outcome.CONFIRMED if theirs < max(threshold, 0.5) * (own + theirs) else Outcome.REFUTED
