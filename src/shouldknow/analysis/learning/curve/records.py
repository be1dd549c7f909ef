"""A learning curve, as `curve --json` prints it."""

from typing import Literal

from pydantic import BaseModel

from shouldknow.analysis.stats.bootstrap import Estimate

COLUMNS = ("Items", "Seeds", "Labels", "Highlights", "Random", "Gain over labels", "Gain over random")


class LabelsPoint(BaseModel):
    items: int
    seeds: int
    labels: float
    """The mean micro-F1 over the seeds, with labels alone."""


class CurvePoint(LabelsPoint):
    rationales: float
    random: float
    gain: Estimate
    """Highlights less labels alone, on the same items. The interval allows for the test items and the seeds."""
    over_random: Estimate
    random_gain: Estimate
    """Random highlights less labels alone."""
    clear: bool
    """The gain is above 0 even allowing for the number of points, and so is that over random highlights."""
    highlighted: int
    """How many of the items have a highlight, on average."""
    documents: int
    """How many texts or documents those come from, on average."""


class AnnotationCost(BaseModel):
    """Median seconds for a judgment."""

    highlighted: float
    label_alone: float
    assumed: bool
    """Too few judgments without highlights were timed, so `label_alone` is half of `highlighted`."""


class LearningCurve(BaseModel):
    architecture: str
    tested_on: Literal["test", "evaluation", "folds"]
    test_items: int
    kept_out: int
    """Evaluation items, and items that share a text or a group with one or with a test item."""
    points: list[CurvePoint]
    more_labels: list[LabelsPoint]
    """Larger sets with labels alone, which say how many labels the highlights are worth."""
    cost: AnnotationCost | None
    conclusion: str
    per_hour: str | None
    shouldknow: Literal[1] = 1

    @property
    def method(self) -> str:
        source = {"test": "test items", "evaluation": "evaluation items", "folds": "items, a fifth held out at a time"}
        return (
            f"Micro-F1 in percent of the {self.architecture} model on {self.test_items:,} {source[self.tested_on]}, "
            "as the mean over the seeds. Brackets hold paired 95% intervals."
        )

    def rows(self) -> list[tuple[str, ...]]:
        """Return the cells under `COLUMNS`."""
        rows = []
        for p in (*self.points, *self.more_labels):
            rest = ["–"] * 4
            if isinstance(p, CurvePoint):
                rest = [_percent(p.rationales), _percent(p.random), in_points(p.gain), in_points(p.over_random)]
            rows.append((f"{p.items:,}", str(p.seeds), _percent(p.labels), *rest))
        return rows


def in_points(difference: Estimate) -> str:
    """Format a difference of scores in percentage points, with its interval."""
    bounds = difference.interval
    span = f" ({100 * bounds.low:+.1f} to {100 * bounds.high:+.1f})" if bounds else ""
    return f"{100 * difference.value:+.1f}{span}"


def _percent(score: float) -> str:
    return f"{100 * score:.1f}"
