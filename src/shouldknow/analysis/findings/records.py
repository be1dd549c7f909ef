"""What a finding is, and what a test of it says."""

from dataclasses import dataclass
from enum import StrEnum

from pydantic import BaseModel, ConfigDict, Field, computed_field

from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.stats.intervals import Rate


class FindingKind(StrEnum):
    MISSED = "missed"
    SPURIOUS = "spurious"
    ENTITY_NAMES = "entity_names"
    WORD_ALONE = "word_alone"
    OTHER_TARGET = "other_target"
    NEGATION = "negation"
    DIRECTION = "direction"
    BRITTLE = "brittle"


class FindingStatus(StrEnum):
    CONFIRMED = "confirmed"
    UNTESTED = "untested"
    NOT_CONFIRMED = "not_confirmed"


class Intervention(StrEnum):
    SWAP_NAMES = "swap_names"
    REMOVE_RATIONALE = "remove_rationale"
    KEEP_RATIONALE = "keep_rationale"
    REMOVE_OTHER = "remove_other"
    REMOVE_PHRASE = "remove_phrase"
    INSERT_PHRASE = "insert_phrase"
    INSERT_OTHER = "insert_other"

    @property
    def heading(self) -> str:
        return {
            Intervention.SWAP_NAMES: "Swap the names for others of their type",
            Intervention.REMOVE_RATIONALE: "Remove the words that people marked",
            Intervention.KEEP_RATIONALE: "Keep only the words that people marked",
            Intervention.REMOVE_OTHER: "Remove as many other words, for comparison",
            Intervention.REMOVE_PHRASE: "Remove it",
            Intervention.INSERT_PHRASE: "Add it to texts with another prediction",
            Intervention.INSERT_OTHER: "Add another word there, for comparison",
        }[self]


@dataclass(frozen=True)
class Effect:
    intervention: Intervention
    moved: Rate
    """How often the prediction changed; for an insertion, to the finding's label."""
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
    """The predicted class."""
    words: tuple[str, ...]
    """In lower case. Empty for reliance on entity names."""
    phrase: str
    """The words as a text has them."""
    support: int
    """The items that show it."""
    occurrences: int
    """The items that could have: people marked the phrase, the word occurs, or people marked any context."""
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

    @computed_field  # type: ignore[prop-decorator]
    @property
    def id(self) -> str:
        """A hash that is the same in every report and for every model that shows this finding."""
        return finding_id(f"{self.kind} {self.label} {self.words}")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def claim(self) -> str:
        return {
            FindingKind.MISSED: f"When it says {self.label}, the model overlooks “{self.phrase}”, which people mark.",
            FindingKind.SPURIOUS: f"The model leans on “{self.phrase}” for {self.label}, and people do not.",
            FindingKind.ENTITY_NAMES: f"The model says {self.label} from the entity names alone.",
        }[self.kind]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def remedy(self) -> str:
        return {
            FindingKind.MISSED: f"Train on more items whose label turns on “{self.phrase}”.",
            FindingKind.SPURIOUS: f"Train on items with “{self.phrase}” that are not {self.label}, and the reverse.",
            FindingKind.ENTITY_NAMES: "Train on copies of the items with other names in them.",
        }[self.kind]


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
