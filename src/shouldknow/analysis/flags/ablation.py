"""Testing a "wrong reasons" flag on the model: its answer without the words it seems to lean on, and without people's.

The answers are kept in the explanation's diagnostics, under the words that were hidden. So they travel with it, and a
changed rationale asks a new question.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.answers import NoPredictionError, answered, is_metered, log_odds
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.options import Unit
from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.metrics.cuts import Ranking

_LEAST_FALL = 0.1
"""As a share of the prediction's lead over an even guess, in log-odds."""


@dataclass(frozen=True)
class Ablation:
    """The log-odds of the predicted label."""

    whole: float
    without_unmarked: float
    without_marked: float

    def falls(self, labels: int) -> tuple[float, float]:
        """Return the fall without the unmarked words, and that without the marked. One that hardly matters is 0."""
        least = _LEAST_FALL * max(self.whole + math.log(max(labels - 1, 1)), 0)
        own, theirs = self.whole - self.without_unmarked, self.whole - self.without_marked
        return own * (own > least), theirs * (theirs > least)


def ablation_of(item: Assessment) -> Ablation | None:
    """Return the model's answers that the item's explanation holds. None if it has not been asked."""
    kept = item.explanation.diagnostics if item.explanation else {}
    if not any(key.startswith("whole:") for key in kept):
        return None
    keys = list(_questions(item))
    return Ablation(*(kept[key] for key in keys)) if all(key in kept for key in keys) else None


def ablated(item: Assessment, model: Classifier) -> Assessment:
    """Return the item with the model's answers in its explanation, or as it was if the model cannot give them."""
    explanation, questions = item.explanation, _questions(item)
    if explanation is None or is_metered(model) or explanation.label not in model.labels:
        return item
    keep = np.ones((len(questions), len(explanation.weights)), bool)
    for row, hidden in zip(keep, questions.values(), strict=True):
        row[hidden] = False
    try:
        probabilities = model.predict_masked(item.instance, keep)
    except (InputError, NoPredictionError):
        return item
    if not answered(probabilities).all():
        return item
    scores = log_odds(probabilities, model.labels.index(explanation.label)).round(6).tolist()
    diagnostics = {**explanation.diagnostics, **dict(zip(questions, scores, strict=True))}
    return replace(item, explanation=replace(explanation, diagnostics=diagnostics))


def _questions(item: Assessment) -> dict[str, list[int]]:
    """Return the words to hide for each field of `Ablation`, by their key in the diagnostics."""
    instance, explanation = item.instance, item.explanation
    assert explanation is not None
    marked = item.consensus.marked_by_anyone - instance.entity_words - explanation.unread
    # At least as many as people marked, since hiding more words costs any model more.
    ranked = (p for p in Ranking.of_evidence(instance, explanation, Unit.WORD).order if p not in marked)
    unmarked = (item.evidence - marked).union(list(ranked)[: len(marked)])
    hidden = {"whole": [], "without_unmarked": sorted(unmarked), "without_marked": sorted(marked)}
    return {f"{name}:{digest(explanation.label, words)[:12]}": words for name, words in hidden.items()}
