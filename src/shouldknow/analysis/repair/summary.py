"""What a repair did, as `repair.json` holds it."""

from typing import Literal

from pydantic import BaseModel

from shouldknow.analysis.learning.choice import RecipeChoice
from shouldknow.analysis.repair.examples import ExampleOrigin
from shouldknow.analysis.repair.options import RepairOptions


class RepairSummary(BaseModel):
    model: str | None
    """The folder of the new model. None where only the examples were written."""
    version: str | None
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
    """How the model used the rationales, and why."""
    hugging_face: bool = False
    """The new folder is a Hugging Face classifier, with the earlier one's head, labels and markers."""
    shouldknow: Literal[1] = 1

    def lines(self) -> list[str]:
        """Return the summary in sentences, for a terminal or a page."""
        start = f"further from version {self.earlier}" if self.continued else "afresh"
        start += ", as a Hugging Face classifier with that one's head, labels and markers" * self.hugging_face
        counts = ", ".join(f"{count:,} {_NAMES[source]}" for source, count in self.examples.items())
        return [
            *([f"Trained version {self.version} {start}."] if self.version else []),
            f"Examples: {counts}. Rationales {'taught' if self.version else 'among them'}: {self.rationales:,}.",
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
