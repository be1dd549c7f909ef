"""A task of an export, and its annotations."""

from typing import Any

from pydantic import AliasChoices, Field, field_validator

from shouldknow.analysis.io.formats.base import Name, Record, whole_number


class ExportedAnnotation(Record):
    completed_by: Name = ""
    result: list[dict[str, Any]] = Field(default_factory=list)
    was_cancelled: bool = Field(default=False, validation_alias=AliasChoices("was_cancelled", "skipped"))
    ground_truth: bool = False
    lead_time: float | None = Field(default=None, allow_inf_nan=False)
    parent_prediction: Name = ""
    id: Any = None
    updated_at: Any = None

    @field_validator("completed_by", mode="before")
    @classmethod
    def _name(cls, user: Any) -> Any:
        return user.get("email") or user.get("id", "") if isinstance(user, dict) else user


class ExportedTask(Record):
    id: Name = ""
    data: dict[str, Any]
    annotations: list[ExportedAnnotation] = Field(
        default=[], validation_alias=AliasChoices("annotations", "completions")
    )

    @property
    def answers(self) -> list[ExportedAnnotation]:
        """The annotations that are not skips. If someone made two, all are in the order of their last change."""
        answers = [annotation for annotation in self.annotations if not annotation.was_cancelled]
        if len({answer.completed_by for answer in answers}) < len(answers):
            answers.sort(key=lambda answer: (str(answer.updated_at or ""), whole_number(answer.id) or 0))
        return answers
