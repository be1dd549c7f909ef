"""The records that every part shares. All positions count words of an instance, from 0."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property, lru_cache
from sys import intern
from typing import Any

from shouldknow.analysis.core.identity import digest, text_key
from shouldknow.analysis.core.packing import (
    FIGURES,
    FLOATS,
    POSITIONS,
    RECENT,
    SPANS,
    Slotted,
    count_spans,
    ends_of,
    packed,
)

Span = tuple[int, int]
"""A start and an exclusive end."""

NO_RELATION = "no_relation"
ENTITIES_WRONG = "entities_wrong"
CANT_TELL = "cant_tell"
ABSTENTIONS = frozenset({ENTITIES_WRONG, CANT_TELL})
"""Answers that complete a task but stay out of every score."""
ENTITIES_MASKED = "entities_masked"
"""The key in an instance's `meta` which says that placeholders stand for its entities' words."""


def _share(record: object, name: str, value: object) -> None:
    """Keep one copy of a name that many records have."""
    if type(value) is str and (shared := intern(value)) is not value:
        object.__setattr__(record, name, shared)


@packed()
@dataclass(frozen=True, slots=True)
class Entity(Slotted):
    start: int
    end: int
    type: str = ""

    @property
    def positions(self) -> range:
        return range(self.start, self.end)


_entity = lru_cache(2**14, typed=True)(Entity)
"""One copy of an entity's place and type, which many short texts have in common."""


class _InstanceCache(Slotted):
    __slots__ = ("__weakref__", "_content_key", "_entity_words", "_text_key")
    _content_key: str
    _entity_words: frozenset[int]
    _text_key: int
    _offsets: bytes


@packed(offsets=SPANS)
@dataclass(frozen=True, slots=True)
class Instance(_InstanceCache):
    """One text to classify. With a subject and an object, the class is their relation."""

    id: str
    text: str
    offsets: tuple[Span, ...]
    """Where each word lies in `text`, in code points."""
    subject: Entity | None = None
    object: Entity | None = None
    query: str | None = None
    label: str | None = None
    """The gold label."""
    group: str = ""
    """The document or sentence that it came from. Splits and folds never cut a group."""
    meta: Mapping[str, Any] = field(default_factory=dict, hash=False)
    pretokenised: bool = False
    """The source gave words, and `text` is those words joined by spaces or line breaks."""

    def __post_init__(self) -> None:
        _share(self, "label", self.label)
        for role, entity in (("subject", self.subject), ("object", self.object)):
            if type(entity) is Entity:
                object.__setattr__(self, role, _entity(entity.start, entity.end, entity.type))

    @classmethod
    def from_words(cls, id: str, words: Sequence[str], **fields: Any) -> "Instance":
        offsets, start = [], 0
        for word in words:
            offsets.append((start, start + len(word)))
            start += len(word) + 1
        return cls(id, " ".join(words), tuple(offsets), pretokenised=True, **fields)

    @property
    def words(self) -> tuple[str, ...]:
        return _words(self.text, self._offsets)

    @property
    def word_count(self) -> int:
        return count_spans(self._offsets)

    @property
    def entities(self) -> tuple[Entity, ...]:
        return tuple(filter(None, (self.subject, self.object)))

    @property
    def entity_words(self) -> frozenset[int]:
        try:
            return self._entity_words
        except AttributeError:
            object.__setattr__(self, "_entity_words", _covered(*[entity.positions for entity in self.entities]))
            return self._entity_words

    @property
    def types(self) -> tuple[str, str] | None:
        return (self.subject.type, self.object.type) if self.subject and self.object else None

    @property
    def content_key(self) -> str:
        """A hash of all that a model can see, so equal inputs share cached results and seeds."""
        if not hasattr(self, "_content_key"):
            entities = [(e.start, e.end, e.type) if e else None for e in (self.subject, self.object)]
            object.__setattr__(self, "_content_key", digest(self.text, self.offsets, entities, self.query))
        return self._content_key

    @property
    def text_key(self) -> str:
        """A hash that is equal for copies of a text, whatever their case, spaces and entities."""
        if not hasattr(self, "_text_key"):
            object.__setattr__(self, "_text_key", int(text_key(self.text), 16))
        return self._text_key.to_bytes(8).hex()

    @property
    def group_key(self) -> str:
        """The group, or without one the text: pairs from one sentence belong together."""
        return self.group or self.text

    def characters(self, start: int, end: int) -> Span:
        offsets = self.offsets
        return offsets[start][0], offsets[end - 1][1]

    def name(self, entity: Entity) -> str:
        return self.text[slice(*self.characters(entity.start, entity.end))]


@lru_cache(RECENT)
def _words(text: str, offsets: bytes) -> tuple[str, ...]:
    ends = iter(ends_of(offsets))
    return tuple([text[start : next(ends)] for start in ends])


@lru_cache(2**14)
def _covered(*stretches: range) -> frozenset[int]:
    return frozenset(position for stretch in stretches for position in stretch)


class Origin(StrEnum):
    """How a judgment was made."""

    BLIND = "blind"
    EDITED = "edited"
    ACCEPTED = "accepted"
    IMPORTED = "imported"
    AFTER_OTHERS = "after_others"
    """With a colleague's answer on the screen."""


@packed(highlights=POSITIONS)
@dataclass(frozen=True, slots=True)
class Judgment(Slotted):
    """One person's label for an instance, and the words that justify it."""

    instance_id: str
    annotator: str
    label: str
    highlights: frozenset[int] = frozenset()
    why: str = ""
    origin: Origin = Origin.IMPORTED
    seconds: float | None = None
    counts: bool = True
    """False while the annotator has not passed training or has fallen below the accuracy asked for."""
    changed_to: str | None = None
    """The label that they saved later, after a flag or a colleague's answer could be seen. It enters no figure."""

    def __post_init__(self) -> None:
        _share(self, "annotator", self.annotator)
        _share(self, "label", self.label)

    @property
    def abstains(self) -> bool:
        return self.label in ABSTENTIONS


@packed(weights=FLOATS, probabilities=FIGURES, settings=FIGURES, unread=POSITIONS, diagnostics=FIGURES)
@dataclass(frozen=True, slots=True)
class Explanation(Slotted):
    """A model's prediction, with one signed weight per word. Positive weights support `label`."""

    instance_id: str
    label: str
    weights: tuple[float, ...]
    """Empty if the prediction was not explained."""
    probabilities: Mapping[str, float] = field(default_factory=dict, hash=False)
    model: str = ""
    """The model's version."""
    explainer: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """The explainer's settings and seed."""
    unread: frozenset[int] = frozenset()
    """Words that the model never read. Their weight is 0, and they are not counted as missed."""
    diagnostics: Mapping[str, float] = field(default_factory=dict, hash=False)
    """What the explainer measured about its own work, such as the number of model calls."""
    trained_on: bool | None = None
    """Whether the model learnt this text's label. None if that is unknown."""

    def __post_init__(self) -> None:
        _share(self, "label", self.label)
        _share(self, "model", self.model)
        _share(self, "explainer", self.explainer)

    @property
    def confidence(self) -> float | None:
        return self.probabilities.get(self.label)


class FlagKind(StrEnum):
    WRONG_REASONS = "right_for_the_wrong_reasons"
    MODEL_DISAGREES = "model_disagrees"
    LABEL_DOUBTFUL = "label_doubtful"
    PEOPLE_DISAGREE = "people_disagree"
    RULE_DISAGREES = "rule_disagrees"
    LIKELY_ERROR = "likely_error"

    @property
    def heading(self) -> str:
        return self.value.replace("_", " ").capitalize()


@packed()
@dataclass(frozen=True, slots=True)
class Flag(Slotted):
    instance_id: str
    kind: FlagKind
    priority: int
    """From 0 to 100. Higher is more urgent."""
    reason: str
    finding: str | None = None
    """The id of the finding that accounts for it."""
    cause: str = ""
    """That finding's claim."""

    @property
    def explained(self) -> str:
        """The reason, followed by the cause where there is one."""
        return f"{self.reason} Finding {self.finding}: {self.cause}" if self.finding else self.reason


class Decision(StrEnum):
    MODEL_WRONG = "model_wrong"
    LABEL_WRONG = "label_wrong"
    RATIONALE_WRONG = "rationale_wrong"
    REASON_ACCEPTABLE = "reason_acceptable"
    GUIDELINE_GAP = "guideline_gap"
    DISMISS = "dismiss"


@dataclass(frozen=True)
class Verdict:
    """A manager's decision on a flagged instance, with what they were shown."""

    instance_id: str
    decision: Decision
    reviewer: str = ""
    label: str | None = None
    """Overrides the crowd's label and the gold label."""
    highlights: frozenset[int] | None = None
    """Overrides the crowd's rationale."""
    note: str = ""
    flags: tuple[FlagKind, ...] = ()
    model_label: str | None = None
    model_words: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Dataset:
    instances: tuple[Instance, ...]
    judgments: tuple[Judgment, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    """Oldest first."""
    exhaustive: bool = True
    """People marked all the evidence. Where they did not, an unmarked word is weak grounds for "spurious"."""
    unfinished: frozenset[str] | None = None
    """The ids whose task still lacks judgments. None unless this is a project's data, live or exported."""

    @cached_property
    def by_id(self) -> dict[str, Instance]:
        return {instance.id: instance for instance in self.instances}

    @cached_property
    def _attached(self) -> tuple[dict[str, list[Judgment]], dict[str, list[Verdict]]]:
        judgments, verdicts = defaultdict(list), defaultdict(list)
        for judgment in self.judgments:
            judgments[judgment.instance_id].append(judgment)
        for verdict in self.verdicts:
            verdicts[verdict.instance_id].append(verdict)
        return judgments, verdicts

    @property
    def has_highlights(self) -> bool:
        """Whether anyone has marked a word, or a manager has ruled on the model's words."""
        return bool(self.verdicts) or any(judgment.highlights for judgment in self.judgments)

    def judgments_of(self, instance_id: str) -> list[Judgment]:
        return self._attached[0].get(instance_id, [])

    def verdicts_of(self, instance_id: str) -> list[Verdict]:
        return self._attached[1].get(instance_id, [])

    def only(self, instances: Iterable[Instance]) -> "Dataset":
        """Return these instances, with their judgments and verdicts."""
        kept = tuple(instances)
        judgments = tuple(judgment for instance in kept for judgment in self.judgments_of(instance.id))
        verdicts = tuple(verdict for instance in kept for verdict in self.verdicts_of(instance.id))
        return replace(self, instances=kept, judgments=judgments, verdicts=verdicts)

    def known_label(self, instance_id: str) -> str | None:
        """Return a manager's latest correction, or else the gold label: what annotators can be held against."""
        corrections = (v.label for v in reversed(self.verdicts_of(instance_id)) if v.label is not None)
        return next(corrections, self.by_id[instance_id].label)
