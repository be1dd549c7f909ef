"""Which parts of a large diagnosis rest on a sample. Every item is still assessed, counted and checked for flags."""

from dataclasses import dataclass

from shouldknow.analysis.core.options import Aggregation, Cut
from shouldknow.analysis.crowd.aggregation import ITEMS_FOR_SKILL
from shouldknow.analysis.diagnosis.summary import Summary
from shouldknow.analysis.evaluation.global_cut import FITTED_ON, MOST_SCORED
from shouldknow.analysis.evaluation.plausibility import MOST_CASES
from shouldknow.analysis.evaluation.weak_slices import MOST_SLICED
from shouldknow.analysis.label_quality.from_probabilities import ITEMS_FOR_FIT
from shouldknow.analysis.label_quality.posterior import ITEMS_FOR_POWER
from shouldknow.analysis.risk.model import MOST_KNOWN


@dataclass(frozen=True)
class Sampled:
    part: str
    items: int
    """The most that it rests on."""


def samples_of(summary: Summary) -> list[Sampled]:
    """Return the parts that had more items than they use."""
    options, aligned, issues = summary.options, summary.alignment["all"], summary.label_issues
    busiest = max((row.counted for row in summary.agreement.by_annotator), default=0)
    parts = (
        ("The headline figure", MOST_SCORED, aligned.held_out.items == MOST_SCORED),
        ("Scores under the global cut", MOST_SCORED, aligned.items > MOST_SCORED and options.cut is not Cut.GLOBAL),
        ("The threshold of the global cut", FITTED_ON, aligned.items > FITTED_ON),
        ("The comparison of cuts", MOST_CASES, any(found.items == MOST_CASES for found in summary.plausibility)),
        ("Weak slices", MOST_SLICED, summary.coverage.scored > MOST_SLICED),
        ("Findings, and the flags that name one", summary.findings.sample or 0, summary.findings.sample),
        ("The fit of the risk of error", MOST_KNOWN, summary.risk.sampled),
        (
            "The model's weight against votes, for doubtful labels",
            2 * ITEMS_FOR_POWER,
            issues.checked - issues.without_votes >= ITEMS_FOR_POWER,
        ),
        (
            "The calibration of the model's probabilities, for doubtful labels",
            ITEMS_FOR_FIT,
            issues.without_votes and summary.coverage.scored >= ITEMS_FOR_FIT,
        ),
        (
            "Skill at highlighting, for each annotator",
            ITEMS_FOR_SKILL,
            options.aggregation is Aggregation.SKILL and busiest > ITEMS_FOR_SKILL,
        ),
    )
    return [Sampled(part, items) for part, items, reached in parts if reached]
