"""The parts of Label Studio's JSON that we read."""

import math
from datetime import datetime, timedelta
from typing import Any

from pydantic import BaseModel, field_validator, model_validator

from shouldknow.analysis.core.identity import digest

Result = list[dict[str, Any]]
_ONE_SAVE = timedelta(milliseconds=50)
"""A new annotation gets its two times from two readings of the clock."""


class _Payload(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, value: Any) -> Any:
        return {k: v for k, v in value.items() if v is not None} if isinstance(value, dict) else value


class _WithResult(_Payload):
    id: int
    result: Result = []

    @field_validator("result", mode="before")
    @classmethod
    def _only_objects(cls, result: Any) -> Any:
        """Drop entries that are not objects. The server stores whatever list a script sends."""
        return [entry for entry in result if isinstance(entry, dict)] if isinstance(result, list) else []


class StudioPrediction(_WithResult):
    model_version: str = ""
    score: float | None = None


class StudioAnnotation(_WithResult):
    completed_by: int | None = None
    updated_by: int | None = None
    was_cancelled: bool = False
    ground_truth: bool = False
    lead_time: float | None = None
    parent_prediction: int | None = None
    parent_annotation: int | None = None
    created_at: datetime
    updated_at: datetime

    @property
    def was_changed(self) -> bool:
        return self.updated_at - self.created_at > _ONE_SAVE

    @property
    def from_editor(self) -> bool:
        """Whether the editor wrote its result, and not a script. It gives each entry an origin."""
        return any("origin" in entry for entry in self.result)

    @property
    def digest(self) -> str:
        """A hash that changes whenever the editor saves it, even with the same answer."""
        return digest(self.result, self.lead_time)[:16]

    @field_validator("lead_time")
    @classmethod
    def _duration(cls, seconds: float) -> float | None:
        """Drop a time that is not a duration, as when a clock was set back."""
        return seconds if 0 <= seconds < math.inf else None

    @field_validator("completed_by", "updated_by", mode="before")
    @classmethod
    def _user_id(cls, user: Any) -> Any:
        return user.get("id") if isinstance(user, dict) else user


class StudioTask(_Payload):
    id: int
    data: dict[str, Any] = {}
    annotations: list[StudioAnnotation] = []
    predictions: list[StudioPrediction] = []
    overlap: int = 1
    is_labeled: bool = False
    draft_exists: bool = False
    created_at: datetime | None = None
    updated_at: datetime | None = None

    @property
    def answers(self) -> list[StudioAnnotation]:
        """The annotations that are not skips, the latest changed last."""
        return sorted((a for a in self.annotations if not a.was_cancelled), key=lambda a: (a.updated_at, a.id))

    def prediction(self, version: str) -> StudioPrediction | None:
        """Return the latest prediction of a model version. None for the version ""."""
        return max(
            (p for p in self.predictions if version and p.model_version == version), key=lambda p: p.id, default=None
        )


class StudioProject(_Payload):
    id: int
    title: str = ""
    label_config: str = ""
    created_at: datetime
    maximum_annotations: int = 1
    model_version: str = ""
    show_collab_predictions: bool = True
    skip_queue: str = ""
