"""What a finding is, and what a test of it says."""

from dataclasses import dataclass
from enum import StrEnum

from pydantic import BaseModel, ConfigDict, Field, computed_field

from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.core.wording import listed
from shouldknow.analysis.stats.bootstrap import Estimate
from shouldknow.analysis.stats.intervals import Rate

_QUOTED = 4


class FindingKind(StrEnum):
    MISSED = "missed"
    SPURIOUS = "spurious"
    ENTITY_NAMES = "entity_names"
    WORD_ALONE = "word_alone"
    OTHER_TARGET = "other_target"
    NEGATION = "negation"
    DIRECTION = "direction"
    BRITTLE = "brittle"


_OF_THE_WHOLE_MODEL = (FindingKind.OTHER_TARGET, FindingKind.NEGATION, FindingKind.DIRECTION, FindingKind.BRITTLE)


class FindingStatus(StrEnum):
    CONFIRMED = "confirmed"
    UNTESTED = "untested"
    NOT_CONFIRMED = "not_confirmed"

    @classmethod
    def of(cls, borne_out: bool | None) -> "FindingStatus":
        """Return the status for a test's result, which is None if no test could be made."""
        return cls.UNTESTED if borne_out is None else cls.CONFIRMED if borne_out else cls.NOT_CONFIRMED


class Intervention(StrEnum):
    SWAP_NAMES = "swap_names"
    REMOVE_RATIONALE = "remove_rationale"
    KEEP_RATIONALE = "keep_rationale"
    REMOVE_OTHER = "remove_other"
    REMOVE_PHRASE = "remove_phrase"
    KEEP_PHRASE = "keep_phrase"
    INSERT_PHRASE = "insert_phrase"
    INSERT_OTHER = "insert_other"
    ADD_OPPOSITE = "add_opposite"
    ADD_ALIKE = "add_alike"
    NEGATE = "negate"
    SWAP_ROLES = "swap_roles"
    UPPER_CASE = "upper_case"
    LOWER_CASE = "lower_case"
    PUNCTUATION = "punctuation"
    TYPO = "typo"

    @property
    def heading(self) -> str:
        return {
            Intervention.SWAP_NAMES: "Swap the names for others of their type",
            Intervention.REMOVE_RATIONALE: "Remove the words that people marked",
            Intervention.KEEP_RATIONALE: "Keep only the words that people marked",
            Intervention.REMOVE_OTHER: "Remove as many other words, for comparison",
            Intervention.REMOVE_PHRASE: "Remove it",
            Intervention.KEEP_PHRASE: "Keep only the marked words and their neighbours",
            Intervention.INSERT_PHRASE: "Add it to texts with another prediction",
            Intervention.INSERT_OTHER: "Add another word there, for comparison",
            Intervention.ADD_OPPOSITE: "Add a text with another label, about something else",
            Intervention.ADD_ALIKE: "Add a text with the same label, for comparison",
            Intervention.NEGATE: "Negate the words that carry the answer",
            Intervention.SWAP_ROLES: "Swap the subject and the object",
            Intervention.UPPER_CASE: "Write the text in capitals",
            Intervention.LOWER_CASE: "Write the text in lower case",
            Intervention.PUNCTUATION: "Change the closing punctuation",
            Intervention.TYPO: "Make one typo",
        }[self]


_CHANGES = {
    Intervention.UPPER_CASE: "capitals",
    Intervention.LOWER_CASE: "lower case",
    Intervention.PUNCTUATION: "other closing punctuation",
    Intervention.TYPO: "a typo",
    Intervention.SWAP_NAMES: "other names of the same type",
}


@dataclass(frozen=True)
class Effect:
    intervention: Intervention
    moved: Rate
    """How often the prediction changed; for an insertion, to the label at issue."""
    shift: float
    """The mean change in the probability of the label at issue."""


@dataclass(frozen=True)
class Trial:
    """An edited text that the model was asked about, and what must hold of any model's answer to it."""

    original_id: str
    intervention: Intervention
    instance: Instance
    """The edited item. It keeps the original's id and group; ignore its gold label."""
    label: str
    expected: bool
    """True if the answer must be `label`, and False if it must be any other."""
    answer: str

    @property
    def held(self) -> bool:
        """Whether the model's answer was as it must be."""
        return (self.answer == self.label) is self.expected


def finding_id(description: str) -> str:
    """Return the id for a finding's kind, label and words. Older stored reports hold the description itself."""
    return digest(description)[:12]


class Finding(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: FindingKind
    label: str
    """The predicted class. Where a finding spans several, the one with most of its errors."""
    words: tuple[str, ...]
    """In lower case: one phrase or, if `merged`, separate words. Empty for a kind that is about no word."""
    phrase: str
    """The words as a text has them."""
    support: int
    """The items that show it."""
    occurrences: int
    """The items that could have."""
    errors: Rate
    """Among the items that show it, less those that the model was trained on."""
    class_errors: Rate
    """Among all predictions of the class."""
    examples: tuple[str, ...]
    instance_ids: tuple[str, ...] = Field(default=(), exclude=True, repr=False)
    status: FindingStatus = FindingStatus.UNTESTED
    effects: tuple[Effect, ...] = ()
    trials: tuple[Trial, ...] = Field(default=(), exclude=True, repr=False)
    """The edits that tested it and have a right answer, whether the model gave that or not."""
    merged: bool = False
    labels: tuple[str, ...] = ()
    """All the predicted classes of its items."""
    judged: int = 0
    """The items that show it and that people have judged."""
    other_errors: Rate = Rate.of([])
    """Among the other predictions of those classes."""
    excess_errors: Estimate | None = None
    """Its items' errors beyond what `other_errors` would give them. None if none of them is scored."""
    mistaken_for: dict[str, str] = {}
    """For each predicted class, the commonest right label of its errors here."""
    cues: dict[str, str] = Field(default={}, exclude=True, repr=False)
    """For negation, the words that kept the answer when negated, each with that answer."""

    @property
    def forms(self) -> list[tuple[str, ...]]:
        """Each phrase that it is about."""
        return [(word,) for word in self.words] if self.merged else [self.words] * bool(self.words)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def id(self) -> str:
        """A hash that is the same in every report and for every model that shows this finding."""
        if self.kind in _OF_THE_WHOLE_MODEL:
            return finding_id(self.kind)
        # Which words show it differs from sample to sample, and the cause does not.
        words = () if self.kind is FindingKind.WORD_ALONE else min(self.forms, default=())
        return finding_id(f"{self.kind} {self.label} {words}")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def note(self) -> bool:
        """Whether it is known to account for less than one error, and so is nothing to fix first."""
        unknown = self.support and not self.errors.items
        return not unknown and (self.excess_errors is None or self.excess_errors.value < 1)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def claim(self) -> str:
        label, words, changes = self.label, self._quoted, self._changes
        unlike = "people" if self.judged else "the labels"
        return {
            FindingKind.MISSED: f"When it says {label}, the model overlooks {words}, which people mark.",
            FindingKind.SPURIOUS: f"The model leans on {words} for {label}, and {unlike} do not.",
            FindingKind.ENTITY_NAMES: f"The model says {label} from the entity names alone.",
            FindingKind.WORD_ALONE: f"The model says {label} on one word, where people need its context: {words}.",
            FindingKind.OTHER_TARGET: "The model's answer follows what the text says about something else.",
            FindingKind.NEGATION: "The model keeps its answer when the words that carry it are negated.",
            FindingKind.DIRECTION: f"The model says {listed(self.labels, 'or')} whichever entity is the subject.",
            FindingKind.BRITTLE: f"The model's answer changes with {changes}.",
        }[self.kind]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def remedy(self) -> str:
        label, words = self.label, self._quoted
        return {
            FindingKind.MISSED: f"Train on more items whose label turns on {words}.",
            FindingKind.SPURIOUS: f"Train on items with {words} that are not {label}, and the reverse.",
            FindingKind.ENTITY_NAMES: "Train on copies of the items with other names in them.",
            FindingKind.WORD_ALONE: f"Train on items that have such words and are not {label}.",
            FindingKind.OTHER_TARGET: "Mark the entities for the model, and train on texts where their labels differ.",
            FindingKind.NEGATION: "Train on negated copies of the items, with a model that reads word order.",
            FindingKind.DIRECTION: "Mark the subject and the object for the model, and train on reversed pairs.",
            FindingKind.BRITTLE: f"Train on copies of the items with {self._changes}.",
        }[self.kind]

    @property
    def _quoted(self) -> str:
        quoted = [f"“{word}”" for word in (self.words if self.merged else (self.phrase,))]
        if len(quoted) > _QUOTED + 1:
            quoted[_QUOTED:] = [f"{len(quoted) - _QUOTED} others"]
        return listed(quoted, "or")

    @property
    def _changes(self) -> str:
        return listed([_CHANGES[e.intervention] for e in self.effects if e.intervention in _CHANGES], "or")


@dataclass(frozen=True)
class Reliance:
    """A word that moves the model towards a label. That alone is no fault."""

    word: str
    label: str
    uses: int
    labelled_so: Rate
    """How many of the labelled items with the word have that label."""
    insertion: Effect
    removal: Effect | None


@dataclass(frozen=True)
class Knowledge:
    """The commonest context words of each status, with their counts, over one class's right or wrong predictions."""

    label: str
    correct: bool
    items: int
    known: dict[str, int]
    missed: dict[str, int]
    opposed: dict[str, int]
    spurious: dict[str, int]
