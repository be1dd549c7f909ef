"""What a repair did, as `repair.json` holds it."""

from typing import Literal

from pydantic import BaseModel

from shouldknow.analysis.learning.choice import RecipeChoice
from shouldknow.analysis.repair.examples import ExampleOrigin
from shouldknow.analysis.repair.options import RepairOptions


class RepairSummary(BaseModel):
    model: str
    """The folder of the new model."""
    version: str
    earlier: str | None
    """The earlier model's version."""
    continued: bool
    """The new model started from the earlier one's weights."""
    examples: dict[ExampleOrigin, int]
    rationales: int
    """The items whose rationale was taught, without their copies."""
    findings: tuple[str, ...]
    """The confirmed findings that counter-examples were aimed at."""
    kept_out: int
    """Items for evaluation, and items that share a text or a group with one."""
    unsettled: int
    """Judged items that were left out: a tie, wrong entities, or a verdict that gave no label."""
    options: RepairOptions
    recipe: RecipeChoice | None = None
    """How a linear model used the rationales, and why."""
    shouldknow: Literal[1] = 1

    def lines(self) -> list[str]:
        """Return the summary in sentences, for a terminal or a page."""
        start = "as a new linear model" if self.recipe else "from the encoder"
        start = f"further from version {self.earlier}" if self.continued else start
        counts = ", ".join(f"{count:,} {_NAMES[source]}" for source, count in self.examples.items())
        return [
            f"Trained version {self.version} {start}.",
            f"Examples: {counts}. Rationales taught: {self.rationales:,}.",
            *([str(self.recipe)] if self.recipe else []),
            *(f"Aimed at: {finding}" for finding in self.findings),
            f"Left out: {self.kept_out:,} for evaluation, {self.unsettled:,} without a settled label.",
        ]


_NAMES = {
    ExampleOrigin.GOLD: "with a gold label",
    ExampleOrigin.CROWD: "labelled by annotators",
    ExampleOrigin.VERDICT: "settled by a verdict",
    ExampleOrigin.COUNTER_EXAMPLE: "changed copies",
    ExampleOrigin.RULE: "labelled by rules",
    ExampleOrigin.REHEARSAL: "labelled by the earlier model",
}
