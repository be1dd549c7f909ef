"""What a project file holds, and what makes one valid."""

from collections.abc import Iterable
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from shouldknow.analysis.crowd.standing import QualityOptions
from shouldknow.analysis.errors import InputError
from shouldknow.analysis.files import describe_invalid
from shouldknow.analysis.formats.base import Name
from shouldknow.analysis.options import AnalysisOptions
from shouldknow.analysis.records import ABSTENTIONS, Instance, stable_fraction

VERSION = 1
TITLE_LENGTH = 40
"""Label Studio allows 50 characters, and the companion projects add a word."""


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Label(_Section):
    question: str = ""
    """What the annotator is asked. {subject} and {object} stand for the entities' names."""
    definition: str = ""


class Group(_Section):
    """The labels on offer for some entity types."""

    subject: tuple[Name, ...]
    object: tuple[Name, ...]
    labels: tuple[Name, ...]

    @field_validator("subject", "object", "labels", mode="before")
    @classmethod
    def _one_is_a_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value


class Example(_Section):
    text: str
    subject: str = ""
    object: str = ""
    label: Name
    highlight: tuple[str, ...] = ()
    note: str = ""

    @model_validator(mode="after")
    def _quotes_the_text(self) -> Self:
        for part in (self.subject, self.object, *self.highlight):
            if part not in self.text:
                raise ValueError(f"{part!r} does not occur in the example's text")
        return self


class ProjectFile(_Section):
    shouldknow: int = Field(default=VERSION, le=VERSION)
    title: Name = Field(min_length=3, max_length=TITLE_LENGTH)
    task: Literal["relation", "classification"] = "relation"
    question: str = ""
    labels: dict[Name, Label] = Field(min_length=1)
    groups: tuple[Group, ...] = ()
    filter_by_type: bool = True
    rules: tuple[str, ...] = ()
    examples: tuple[Example, ...] = ()
    overlap: int = Field(default=3, ge=1, le=100)
    blind_share: float = Field(default=0.2, ge=0, le=1)
    explainer: str | None = None
    open_flags: int = Field(default=100, ge=0)
    quality: QualityOptions = QualityOptions()
    analysis: AnalysisOptions = AnalysisOptions()

    @field_validator("labels", mode="before")
    @classmethod
    def _short_forms(cls, labels: Any) -> Any:
        """A plain list of names, or a name with only its question."""
        if isinstance(labels, list) and all(isinstance(name, str) for name in labels):
            return {name: {} for name in labels}
        if not isinstance(labels, dict):
            return labels
        return {name: {"question": v} if isinstance(v, str) else v or {} for name, v in labels.items()}

    @model_validator(mode="after")
    def _labels_are_known(self) -> Self:
        if reserved := sorted(ABSTENTIONS & self.labels.keys()):
            raise ValueError(f"{reserved[0]!r} is an answer that every project has; remove it from 'labels'")
        used = [label for group in self.groups for label in group.labels] + [e.label for e in self.examples]
        if unknown := self.unknown(used):
            raise ValueError(f"a group or an example uses {unknown[0]!r}, which is not in 'labels'; add it there")
        return self

    @property
    def negative(self) -> str:
        return self.analysis.negative_label

    @property
    def label_names(self) -> list[str]:
        """Every label, the negative one last. A relation project always has it."""
        has_negative = self.task == "relation" or self.negative in self.labels
        return [name for name in self.labels if name != self.negative] + [self.negative] * has_negative

    def unknown(self, labels: Iterable[str]) -> list[str]:
        return sorted(set(labels) - set(self.label_names) - ABSTENTIONS)

    def offered(self, instance: Instance) -> list[str]:
        """The labels that fit the entity types, and those in no group. Types in no group get every label."""
        if not self.filter_by_type or instance.types is None:
            return self.label_names
        subject, object = instance.types
        fitting = {n for g in self.groups if subject in g.subject and object in g.object for n in g.labels}
        hidden = {name for group in self.groups for name in group.labels} - fitting - {self.negative}
        return [name for name in self.label_names if name not in hidden or not fitting]

    def changed(self, **settings: Any) -> "ProjectFile":
        """A copy with those of `settings` that are not None."""
        try:
            return ProjectFile.model_validate(dict(self) | {k: v for k, v in settings.items() if v is not None})
        except ValidationError as error:
            raise InputError(describe_invalid(error), path="the options") from None

    def with_labels_of(self, other: "ProjectFile") -> "ProjectFile":
        """A copy that also offers the labels and groups of `other`. What it had keeps its wording."""
        labels = self.labels | {name: label for name, label in other.labels.items() if name not in self.labels}
        return self.changed(labels=labels, groups=tuple(dict.fromkeys(self.groups + other.groups)))

    def is_blind(self, instance_id: str) -> bool:
        return stable_fraction("blind", instance_id) < self.blind_share
