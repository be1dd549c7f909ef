"""The card that marks a folder as written by `train`, and says how to rebuild the model."""

from enum import StrEnum
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from safetensors import SafetensorError, safe_open

from shouldknow.analysis.errors import InputError
from shouldknow.analysis.files import describe_invalid

FORMAT = 1
CARD = "shouldknow.json"
WEIGHTS = "weights.safetensors"
REMEDY = "Copy the whole folder again, or train the model again."


class Architecture(StrEnum):
    ENCODER = "encoder"
    PA_LSTM = "pa-lstm"


class _Versioned(BaseModel):
    format: int = FORMAT


class Card(_Versioned):
    architecture: Architecture
    labels: tuple[str, ...] = Field(min_length=2)
    entity_types: tuple[str, ...]
    files: tuple[str, ...] = ()
    """The other files of the model. Anything else in the folder is not part of it."""
    training: dict[str, Any] = {}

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
        for name in (WEIGHTS, *card.files):
            if not (folder / name).is_file():
                raise InputError(f"{name} is missing. {REMEDY}", path=folder)
        try:
            safe_open(folder / WEIGHTS, framework="numpy")
        except SafetensorError:
            raise InputError(f"{WEIGHTS} is damaged. {REMEDY}", path=folder) from None
        return card

    def write(self, folder: Path) -> None:
        files = tuple(sorted(file.name for file in folder.iterdir()))
        (folder / CARD).write_text(self.model_copy(update={"files": files}).model_dump_json(indent=2))
