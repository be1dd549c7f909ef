"""The choices in a repair."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class RepairOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    corrections: bool = True
    """Follow managers' verdicts, and leave out the items that people found faulty."""
    rationales: bool = True
    """Learn from the words that people marked, where validation says that they help."""
    counter_examples: bool = True
    """Add changed copies of items, aimed at the confirmed findings."""
    rules: bool = True
    """Label the pool by the rules in people's explanations and highlights."""
    rehearsal: bool = True
    """Label the rest of the pool by the earlier model, so that the new one keeps what that knew."""
    from_scratch: bool = False
    """Start from the encoder, even where the earlier model could be trained further."""
    architecture: Literal["encoder", "pa-lstm", "lei", "pipeline", "linear"] | None = None
    """None keeps that of the earlier model where it is linear or is trained further, and otherwise takes `encoder`."""
    encoder: str | None = None
    """The encoder of a new model. None takes the default of `train`, or keeps a Hugging Face classifier."""
    epochs: int | None = Field(default=None, ge=1)
    max_steps: int | None = Field(default=None, ge=1)
    learning_rate: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    rationale_weight: float = Field(default=1.0, gt=0, allow_inf_nan=False)
    seed: int = Field(default=0, ge=0)
