"""Two models side by side, as `compare --json` prints it."""

from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, ConfigDict, computed_field

from shouldknow.analysis.core.wording import counted, listed
from shouldknow.analysis.diagnosis.comparison.paired import Change, Paired
from shouldknow.analysis.diagnosis.comparison.regressions import Regression
from shouldknow.analysis.evaluation.held_out import HeldOutScores
from shouldknow.analysis.evaluation.sample import Coverage
from shouldknow.analysis.findings import Finding
from shouldknow.analysis.stats.bootstrap import FEWEST_GROUPS, Estimate


class Measure(StrEnum):
    TASK_F1 = "task_f1"
    HELD_OUT_F1 = "held_out_f1"
    CONTEXT_F1 = "context_f1"
    ALIGNMENT_F1 = "alignment_f1"
    COMPREHENSIVENESS = "comprehensiveness"
    SUFFICIENCY = "sufficiency"
    SWAPPED_F1 = "swapped_f1"
    SWAP_STABILITY = "swap_stability"

    @property
    def heading(self) -> str:
        return {
            Measure.TASK_F1: "Task F1",
            Measure.HELD_OUT_F1: "Alignment with people",
            Measure.CONTEXT_F1: "Alignment, context words",
            Measure.ALIGNMENT_F1: "Alignment, all words",
            Measure.COMPREHENSIVENESS: "Comprehensiveness",
            Measure.SUFFICIENCY: "Sufficiency (lower is better)",
            Measure.SWAPPED_F1: "F1 with other names",
            Measure.SWAP_STABILITY: "Same answer with other names",
        }[self]


_REASONS = "has reasons closer to people's", "has reasons further from people's"
_PLAIN = {
    Measure.TASK_F1: ("is right more often", "is right less often"),
    Measure.HELD_OUT_F1: _REASONS,
    Measure.CONTEXT_F1: _REASONS,
    Measure.SWAPPED_F1: ("does better when the names are changed", "does worse when the names are changed"),
    Measure.SWAP_STABILITY: ("is swayed less by names", "is swayed more by names"),
}
"""Better, and worse. Comprehensiveness and sufficiency rate the explanation, and a better model may lose there."""


class ComparisonBaselines(BaseModel):
    """What `context_f1` is held against: chance for each model, and pairwise agreement."""

    floor_before: float | None
    floor_after: float | None
    ceiling: float | None


class FindingChanges(BaseModel):
    fixed: tuple[Finding, ...] = ()
    new: tuple[Finding, ...] = ()
    remaining: tuple[Finding, ...] = ()


class ModelComparison(BaseModel):
    model_config = ConfigDict(frozen=True)

    before: str
    after: str
    """The models' versions."""
    explainer: str
    measures: dict[Measure, Paired]
    """Only those that the data allows."""
    yardsticks: ComparisonBaselines
    findings: FindingChanges
    corrected: int
    """Items that only the later model gets right."""
    broken: int
    """Items that only the earlier model gets right."""
    coverage: Coverage | None = None
    """Of task F1. A comparison that an earlier release stored has none."""
    held_out: tuple[HeldOutScores, ...] = ()
    """Each model's `held_out_f1` beside chance and the annotators, as in a report. Likewise absent from old ones."""
    broken_ids: tuple[str, ...] = ()
    """The ids of the items that `broken` counts, in the order of the data."""
    regressions: tuple[Regression, ...] = ()
    """Where the later model is clearly worse. `compare --gate` fails if there is any."""
    shouldknow: Literal[1] = 1

    @property
    def shown(self) -> dict[Measure, Paired]:
        """The measures for a reader, who gets one figure for alignment."""
        hidden = (Measure.CONTEXT_F1, Measure.ALIGNMENT_F1) if Measure.HELD_OUT_F1 in self.measures else ()
        return {measure: paired for measure, paired in self.measures.items() if measure not in hidden}

    @property
    def note(self) -> str:
        """What the table leaves out, and what its alignment is held against."""
        parts = [self.coverage.note] if self.coverage else []
        if Measure.HELD_OUT_F1 in self.measures:
            first, second = self.held_out
            parts.append(
                f"Alignment is the F1 of the model's words ({self.explainer}) against people's, outside any entities. "
                f"Its chance baseline is {_both(first.chance, second.chance)}."
            )
            if first.inter_annotator:
                where = f"On the {counted(first.shared_items, 'item')} that several annotators marked"
                if first.shared_items < first.items:
                    parts.append(f"{where}, alignment is {_both(first.shared_f1, second.shared_f1)}.")
                parts.append(f"Inter-annotator agreement is {first.inter_annotator.value:.3f}.")
        elif Measure.CONTEXT_F1 not in self.measures:
            parts.append("No explained item has a human rationale, so alignment cannot be compared.")
        return " ".join(filter(None, parts))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def headline(self) -> str:
        def said(change: Change) -> str:
            side = change is Change.WORSE
            return listed(
                [_PLAIN[m][side] for m, paired in self.shown.items() if paired.change is change and m in _PLAIN]
            )

        clear = [f"The later model {words}." for words in (said(Change.BETTER), said(Change.WORSE)) if words][:1]
        clear += [f"But it {said(Change.WORSE)}."] * bool(said(Change.BETTER) and said(Change.WORSE))
        if parts := [regression.name for regression in self.regressions if regression.name]:
            clear.append(f"The later model is clearly worse on {listed(parts)}.")
        clear = clear or ["These items show no clear difference between the models."]
        if (task_f1 := self.measures.get(Measure.TASK_F1)) and task_f1.difference.interval is None:
            clear.append(f"It takes {FEWEST_GROUPS} texts or documents to show a difference in task F1.")
        return " ".join(clear)

    def rows(self) -> list[tuple[str, ...]]:
        """Return a table with the columns of `COLUMNS`."""
        return [
            (
                m.heading,
                f"{p.items:,}",
                f"{p.before.value:.3f}",
                f"{p.after.value:.3f}",
                *_difference(p.difference),
                p.change,
            )
            for m, p in self.shown.items()
        ]


COLUMNS = ("Measure", "Items", "Before", "After", "Difference", "95% interval", "Change")


def _both(*estimates: Estimate | None) -> str:
    before, after = (f"{estimate.value:.3f}" if estimate else "unknown" for estimate in estimates)
    return f"{before} before and {after} after"


def _difference(estimate: Estimate) -> tuple[str, str]:
    interval = estimate.interval
    return f"{estimate.value:+.3f}", f"{interval.low:+.3f} to {interval.high:+.3f}" if interval else "too few items"
