"""The headline figure: the model and each annotator in turn, scored against the same aggregate of the others.

The cut is fitted on other folds, and items that the model was trained on are left out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain, islice
from math import nan

import numpy as np

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.crowd.aggregation import CrowdSkills, leave_one_out
from shouldknow.analysis.evaluation.global_cut import FITTED_ON, MOST_SCORED, fit_global_cut
from shouldknow.analysis.metrics.alignment import Scope
from shouldknow.analysis.metrics.cuts import Ranking
from shouldknow.analysis.metrics.overlap import f1_of
from shouldknow.analysis.metrics.units import units_marked
from shouldknow.analysis.stats.bootstrap import Estimate, mean_estimate
from shouldknow.analysis.stats.sampling import fold_of, sample_key

MARGIN = 0.05
"""The largest difference in F1 that counts as none."""


class Parity(StrEnum):
    """How one score stands to another, by the 95% interval of their paired difference."""

    LOWER = "lower"
    LEVEL = "level"
    HIGHER = "higher"
    UNCLEAR = "unclear"

    @classmethod
    def of(cls, difference: Estimate | None) -> "Parity":
        """Return `LEVEL` only if the whole interval lies within the margin."""
        if difference is None or difference.interval is None:
            return cls.UNCLEAR
        if max(-difference.interval.low, difference.interval.high) <= MARGIN:
            return cls.LEVEL
        return cls.HIGHER if difference.above_zero else cls.LOWER if difference.below_zero else cls.UNCLEAR


@dataclass(frozen=True)
class HeldOutScores:
    """Means of context F1 over items. None where there is no item."""

    items: int
    trained_on: int
    """Items with a rationale that were left out because the model was trained on them."""
    f1: Estimate | None
    chance: Estimate | None
    against_chance: Parity
    shared_items: int
    """Those that several annotators marked. The remaining figures rest on these alone."""
    shared_f1: Estimate | None
    inter_annotator: Estimate | None
    difference: Estimate | None
    """The model's F1 less an annotator's."""
    against_annotators: Parity

    @classmethod
    def of(cls, rows: np.ndarray, groups: np.ndarray) -> "HeldOutScores":
        """Sum up some rows of `held_out_rows`."""

        def mean(values: np.ndarray) -> Estimate | None:
            there = ~np.isnan(values)
            return mean_estimate(values[there], groups[there]) if there.any() else None

        model, chance, person, trained_on = rows.T
        difference = mean(model - person)
        return cls(
            items=int((model >= 0).sum()),
            trained_on=int(trained_on.sum()),
            f1=mean(model),
            chance=mean(chance),
            against_chance=Parity.of(mean(model - chance)),
            shared_items=int((person >= 0).sum()),
            shared_f1=mean(np.where(person >= 0, model, nan)),
            inter_annotator=mean(person),
            difference=difference,
            against_annotators=Parity.of(difference),
        )


def held_out_rows(items: Sequence[Assessment], options: AnalysisOptions, skills: CrowdSkills) -> np.ndarray:
    """Return for each item the model's F1, chance's and an annotator's, NaN for none, and 1 if it was trained on."""
    rows = np.tile([nan, nan, nan, 0], (len(items), 1))
    learnt = [bool(item.explanation and item.explanation.trained_on) for item in items]
    rows[:, 3] = [seen and item.alignment is not None for item, seen in zip(items, learnt, strict=True)]
    order = sorted((n for n, seen in enumerate(learnt) if not seen), key=lambda n: sample_key(items[n].instance))
    marked = islice(((n, turns) for n in order if (turns := _turns(items[n], options, skills))), MOST_SCORED)
    first = list(islice(marked, FITTED_ON))
    rules = fit_global_cut([scope for _, turns in first for scope, _ in turns])
    for n, turns in chain(first, marked):
        rule = rules[fold_of(items[n].instance)]
        scores = [((score := scope.score(rule)).f1, score.floor, person) for scope, person in turns]
        rows[n, :3] = np.sum(scores, axis=0) / len(scores)
    return rows


def _turns(item: Assessment, options: AnalysisOptions, skills: CrowdSkills) -> list[tuple[Scope, float]]:
    """Return each rationale to score the model against, with the F1 of the annotator who was left out of it."""
    if item.explanation is None or not item.explanation.weights or not any(item.consensus.rationales):
        return []
    left_out = item.explanation.unread | item.instance.entity_words
    ranking = Ranking.of(item.instance, item.explanation.weights, left_out, item.unit)

    def units(words: frozenset[int]) -> frozenset[int]:
        return units_marked(item.instance, words - left_out, item.unit)

    # Someone who marked nothing gave no rationale, and a 0 for them would flatter the model.
    pairs = [(units(o), units(own)) for own, o in leave_one_out(item.judgments, item.consensus, options, skills) if own]
    if turns := [(Scope(others, ranking), f1_of(own, others)) for others, own in pairs if others]:
        return turns
    return [(Scope(whole, ranking), nan)] if (whole := units(item.consensus.rationale)) else []
