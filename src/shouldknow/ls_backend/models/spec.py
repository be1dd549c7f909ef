"""Where a model is and how to feed it: all that a project stores about its model."""

from enum import StrEnum
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Markers(StrEnum):
    """How a model that we did not train expects to be shown the subject and the object."""

    NONE = "none"
    TYPED_PUNCTUATION = "typed-punctuation"
    TAGS = "tags"
    ENTITY_MASKS = "entity-masks"


class ModelSpec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    source: str = Field(min_length=1)
    """A folder, a Hugging Face name, a scikit-learn file, or `module:function`."""
    markers: Markers = Markers.NONE
    rename: dict[str, str] = {}
    """From the model's labels to the data's."""
    allow_pickle: bool = False
    allow_remote_code: bool = False
    format: Literal[1] = 1

    def resolved(self) -> "ModelSpec":
        """A copy that works from any working directory."""
        path = Path(self.source).expanduser()
        if path.exists():
            return self.model_copy(update={"source": str(path.resolve())})
        module, _, function = self.source.rpartition(":")
        for file in (Path(module).expanduser(), Path(f"{module}.py")) if module else ():
            if file.is_file():
                return self.model_copy(update={"source": f"{file.resolve()}:{function}"})
        return self
