"""The card that marks a folder as written by `train`, and says how to rebuild the model."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from safetensors import SafetensorError, safe_open

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.leakage import TrainingTexts
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.io.files import describe_invalid
from shouldknow.analysis.learning.choice import RecipeChoice

FORMAT = 1
CARD = "shouldknow.json"
WEIGHTS = "weights.safetensors"
STAGES = ("selector", "classifier")
"""The subfolders of a pipeline. Each is a model of its own."""
REMEDY = "Copy the whole folder again, or train the model again."


class Architecture(StrEnum):
    ENCODER = "encoder"
    PA_LSTM = "pa-lstm"
    LEI = "lei"
    PIPELINE = "pipeline"
    LINEAR = "linear"

    @property
    def reads_vectors(self) -> bool:
        return self in (Architecture.PA_LSTM, Architecture.LEI)

    @property
    def selects(self) -> bool:
        """It is a rationale model, which classifies only the part of a text that it has selected."""
        return self in (Architecture.LEI, Architecture.PIPELINE)


@dataclass(frozen=True)
class ModelLabelled:
    """The part of the training data that a model labelled, and no person."""

    teacher: str
    """That model's version."""
    items: int
    with_evidence: int

    def __str__(self) -> str:
        items = counted(self.items, "item")
        return f"Model-labelled by version {self.teacher}: {items}, {self.with_evidence:,} with evidence."


class _Versioned(BaseModel):
    format: int = FORMAT


class Card(_Versioned):
    architecture: Architecture
    labels: tuple[str, ...] = Field(min_length=2)
    entity_types: tuple[str, ...]
    files: tuple[str, ...] = ()
    """The other files of the model. Anything else in the folder is not part of it."""
    share: float | None = Field(default=None, gt=0, le=1)
    """How much of a text a rationale model selects."""
    training: dict[str, Any] = {}
    """The settings of the run, with its `negative_label`."""
    recipe: RecipeChoice | None = None
    """How the model used the highlights, and why. Rationale models have one way only."""
    hugging_face: bool = False
    """The folder is a Hugging Face classifier, which loads without this card. The card only tells of its training."""
    model_labelled: ModelLabelled | None = None
    text_keys: tuple[str, ...] = ()
    """The `text_key` of each text whose label the model learnt."""
    text_keys_complete: bool = False

    @property
    def training_texts(self) -> TrainingTexts:
        return TrainingTexts(frozenset(self.text_keys), self.text_keys_complete)

    @classmethod
    def read(cls, folder: Path) -> "Card":
        try:
            text = (folder / CARD).read_bytes()
            # The format is read first: a newer card may hold what this version would call invalid.
            if _Versioned.model_validate_json(text).format > FORMAT:
                raise InputError("was written by a newer shouldknow. Upgrade to use it.", path=folder)
            card = cls.model_validate_json(text)
        except OSError as error:
            raise InputError(f"cannot be read ({error.strerror}). {REMEDY}", path=folder / CARD) from None
        except ValidationError as error:
            raise InputError(f"{describe_invalid(error)} {REMEDY}", path=folder / CARD) from None
        if card.hugging_face:
            return card
        weights = (
            [f"{stage}/{WEIGHTS}" for stage in STAGES] if card.architecture is Architecture.PIPELINE else [WEIGHTS]
        )
        for name in (*weights, *card.files):
            if not (folder / name).is_file():
                raise InputError(f"{name} is missing. {REMEDY}", path=folder)
        for name in weights:
            try:
                safe_open(folder / name, framework="numpy")
            except SafetensorError:
                raise InputError(f"{name} is damaged. {REMEDY}", path=folder) from None
        return card

    def write(self, folder: Path) -> None:
        files = tuple(sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()))
        (folder / CARD).write_text(self.model_copy(update={"files": files}).model_dump_json(indent=2))
