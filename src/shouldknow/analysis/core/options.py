"""The choices that change what the analysis concludes. A project file sets them under `analysis`."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict, Field

from shouldknow.analysis.core.choices import Choices
from shouldknow.analysis.core.records import NO_RELATION


class Aggregation(StrEnum):
    MAJORITY = "majority"
    UNION = "union"
    SKILL = "skill"


class Cut(StrEnum):
    """How weights become a set of words."""

    BEST = "best"
    GLOBAL = "global"
    TOP_K = "top-k"
    MASS = "mass"


class Unit(StrEnum):
    """What is highlighted and scored as a whole."""

    WORD = "word"
    SENTENCE = "sentence"


class Target(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    precision: float | None = Field(default=None, gt=0, lt=1)
    recall: float | None = Field(default=None, gt=0, lt=1)


class Targets(Target):
    """What the model must reach to be ready: over all labels but the negative one, and for single labels."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    labels: dict[str, Target] = {}

    def listed(self) -> list[tuple[str | None, str, float]]:
        """Return each target's label (None for overall), measure and value."""
        return [
            (label, measure, value)
            for label, target in ((None, self), *self.labels.items())
            for measure, value in (("precision", target.precision), ("recall", target.recall))
            if value is not None
        ]


class AnalysisOptions(Choices):
    aggregation: Aggregation = Aggregation.MAJORITY
    winners_only: bool = False
    """Use only the rationales of those who chose the winning label."""
    count_accepted: bool = False
    """Let a pre-fill that was accepted untouched into the human rationale."""
    unit: Unit = Unit.WORD
    cut: Cut = Cut.BEST
    top_k: int = Field(default=5, ge=1)
    mass: float = Field(default=0.6, gt=0, le=1)
    false_alarm_rate: float = Field(default=0.05, ge=0, le=1)
    """How often an annotator, put in the model's place, may be flagged as right for the wrong reasons."""
    wrong_reasons_below: float | None = Field(default=None, ge=0, le=1)
    """A fixed threshold for that flag, in place of the calibrated one."""
    negative_label: str = NO_RELATION
    expert: str | None = None
    """An annotator to hold the rest of the crowd against."""
    targets: Targets = Targets()
    by: tuple[str, ...] = ()
    """Metadata keys to split the figures by."""
    sample: int = Field(default=50, ge=0)
    """Items for each measure that calls the model: the interventions and faithfulness. 0 turns them off."""
    probes: int = Field(default=4000, ge=0)
    """The most edited texts that the model is asked about in the search for findings."""
