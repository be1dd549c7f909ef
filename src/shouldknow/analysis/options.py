"""The choices that change what the analysis concludes. A project file sets them under `analysis`."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict, Field

from shouldknow.analysis.records import NO_RELATION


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


class AnalysisOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    aggregation: Aggregation = Aggregation.MAJORITY
    winners_only: bool = False
    """Use only the rationales of those who chose the winning label."""
    count_accepted: bool = False
    """Let a pre-fill that was accepted untouched into the human rationale."""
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
