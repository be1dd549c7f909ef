"""What a project file holds, and what makes one valid."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.identity import stable_fraction
from shouldknow.analysis.core.leakage import is_evaluation
from shouldknow.analysis.core.options import AnalysisOptions, Targets
from shouldknow.analysis.core.records import ABSTENTIONS, Instance
from shouldknow.analysis.core.renaming import Renaming
from shouldknow.analysis.crowd.qualification import QualityOptions
from shouldknow.analysis.io.files import describe_invalid
from shouldknow.analysis.io.formats.base import Name
from shouldknow.analysis.repair.options import RepairOptions

VERSION = 1
TITLE_LENGTH = 40
"""Label Studio allows 50 characters, and the companion projects add a word."""


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Label(_Section):
    question: str = ""
    """What the annotator is asked. {subject} and {object} stand for the entities' names."""
    definition: str = ""
    symmetric: bool = False
    """It holds both ways, so a pair is asked about in one order only."""
    phrases: tuple[str, ...] = ()
    """Words that often signal it. They guide the choice of items before there is a model."""
    replaces: tuple[Name, ...] = ()
    """Earlier names, and labels merged into this one. Answers that used them are read as this label."""
    takes_from: tuple[Name, ...] = ()
    """When this label is added to a project, only items with these answers go out again. Empty for any."""

    @field_validator("phrases", "replaces", "takes_from", mode="before")
    @classmethod
    def _one_is_a_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value or ()


class LabelGroup(_Section):
    """The labels on offer for some entity types."""

    subject: tuple[Name, ...]
    object: tuple[Name, ...]
    labels: tuple[Name, ...]

    @field_validator("subject", "object", "labels", mode="before")
    @classmethod
    def _one_is_a_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value


class GuidelineExample(_Section):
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
    groups: tuple[LabelGroup, ...] = ()
    filter_by_type: bool = True
    rules: tuple[str, ...] = ()
    examples: tuple[GuidelineExample, ...] = ()
    overlap: int = Field(default=3, ge=1, le=100)
    overlap_share: float = Field(default=1, ge=0, le=1)
    blind_share: float = Field(default=0.2, ge=0, le=1)
    explainer: str | None = None
    open_flags: int = Field(default=100, ge=0)
    likely_errors: int = Field(default=50, ge=0)
    flags_in_tasks: bool = True
    quality: QualityOptions = QualityOptions()
    analysis: AnalysisOptions = AnalysisOptions()
    repair: RepairOptions = RepairOptions()

    @model_validator(mode="before")
    @classmethod
    def _targets_at_the_top(cls, given: Any) -> Any:
        """Accept `targets` as the short form of `analysis.targets`."""
        if not (isinstance(given, dict) and "targets" in given and isinstance(given.get("analysis") or {}, dict)):
            return given
        given, analysis = dict(given), given.get("analysis") or {}
        if analysis.get("targets"):
            raise ValueError("'targets' is also given under 'analysis'; keep one of them")
        given["analysis"] = analysis | {"targets": given.pop("targets")}
        return given

    @field_validator("labels", mode="before")
    @classmethod
    def _short_forms(cls, labels: Any) -> Any:
        """Accept a plain list of names, or a name with only its question."""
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
        used += [name for label in self.labels.values() for name in label.takes_from]
        if unknown := sorted(set(used) - set(self.label_names) - ABSTENTIONS):
            raise ValueError(f"{unknown[0]!r} is used, but is not in 'labels'; add it there")
        replaced = Counter(old for label in self.labels.values() for old in set(label.replaces))
        for old, count in replaced.items():
            if count > 1 or old in {*self.label_names, *ABSTENTIONS}:
                raise ValueError(f"{old!r} can be replaced by only one label, and must itself leave 'labels'")
        return self

    @property
    def negative(self) -> str:
        return self.analysis.negative_label

    @property
    def label_names(self) -> list[str]:
        """Every label, the negative one last. A relation project always has it."""
        has_negative = self.task == "relation" or self.negative in self.labels
        return [name for name in self.labels if name != self.negative] + [self.negative] * has_negative

    @property
    def renaming(self) -> Renaming:
        return Renaming({old: name for name, label in self.labels.items() for old in label.replaces})

    def unknown(self, labels: Iterable[str]) -> list[str]:
        """Return those that are neither a label nor an earlier name of one."""
        return sorted(set(labels) - set(self.label_names) - ABSTENTIONS - self.renaming.names.keys())

    def fitting(self, subject: str, object: str) -> list[str]:
        """Return the positive labels for entities of these types: those of their groups, and those in none."""
        own = {n for g in self.groups if subject in g.subject and object in g.object for n in g.labels}
        hidden = {name for group in self.groups for name in group.labels} - own
        return [name for name in self.labels if name not in hidden and name != self.negative]

    def fits(self, subject: str, object: str) -> bool:
        return bool(self.fitting(subject, object))

    def is_symmetric(self, subject: str, object: str) -> bool:
        """Return whether the pair in the other order would be asked the same questions."""
        names = self.fitting(subject, object)
        return bool(names) and names == self.fitting(object, subject) and all(self.labels[n].symmetric for n in names)

    def offered(self, instance: Instance) -> list[str]:
        """Return the labels that fit the entity types, and those in no group. Types in no group get every label."""
        if not self.filter_by_type or instance.types is None:
            return self.label_names
        subject, object = instance.types
        fitting = {n for g in self.groups if subject in g.subject and object in g.object for n in g.labels}
        hidden = {name for group in self.groups for name in group.labels} - fitting - {self.negative}
        return [name for name in self.label_names if name not in hidden or not fitting]

    def changed(self, **settings: Any) -> "ProjectFile":
        """Return a copy with those of `settings` that are not None."""
        try:
            return ProjectFile.model_validate(dict(self) | {k: v for k, v in settings.items() if v is not None})
        except ValidationError as error:
            raise InputError(describe_invalid(error), path="the options") from None

    def with_targets(self, targets: Targets) -> "ProjectFile":
        return self.model_copy(update={"analysis": self.analysis.model_copy(update={"targets": targets})})

    def with_labels_of(self, other: "ProjectFile") -> "ProjectFile":
        """Return a copy that also offers the labels and groups of `other`. What it had keeps its wording."""
        labels = self.labels | {name: label for name, label in other.labels.items() if name not in self.labels}
        return self.changed(labels=labels, groups=tuple(dict.fromkeys(self.groups + other.groups)))

    def is_blind(self, instance: Instance) -> bool:
        return is_evaluation(instance) or stable_fraction("blind", instance.id) < self.blind_share

    def overlap_of(self, instance: Instance) -> int:
        return self.overlap if stable_fraction("overlap", instance.id) < self.overlap_share else 1
