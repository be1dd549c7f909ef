"""Where a model is and how to feed it: all that a project stores about its model."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Literal

from pydantic import Field

from shouldknow.analysis.core.choices import Choices


class Markers(StrEnum):
    """How a model that we did not train expects to be shown the subject and the object."""

    NONE = "none"
    TYPED_PUNCTUATION = "typed-punctuation"
    TAGS = "tags"
    ENTITY_MASKS = "entity-masks"


class ModelSpec(Choices):
    source: str = Field(min_length=1)
    """A folder, a Hugging Face name, a scikit-learn file, or `module:function`."""
    revision: str | None = None
    """For a name on the hub, the commit to load. None takes the newest."""
    markers: Markers = Markers.NONE
    rename: dict[str, str] = Field(default_factory=dict)
    """From the model's labels to the data's."""
    allow_pickle: bool = False
    allow_remote_code: bool = False
    format: Literal[1] = 1

    def resolved(self) -> "ModelSpec":
        """Return a copy that works from any working directory."""
        # os.path, unlike pathlib, answers False for a name that is too long or is not ours to read.
        if os.path.exists(path := os.path.expanduser(self.source)):  # noqa: PTH110, PTH111
            return self.model_copy(update={"source": str(Path(path).resolve())})
        module, _, function = path.rpartition(":")
        for file in (module, module.replace(".", "/") + ".py") if module else ():
            if os.path.isfile(file):  # noqa: PTH113
                return self.model_copy(update={"source": f"{Path(file).resolve()}:{function}"})
        return self
