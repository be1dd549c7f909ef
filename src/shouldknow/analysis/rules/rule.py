"""A rule as it is stored: a label, a condition, where it came from and how it has done."""

from collections.abc import Iterable
from functools import cached_property
from typing import Literal

from pydantic import Field

from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.records import ENTITIES_MASKED, Instance
from shouldknow.analysis.rules.forms import Condition, Frozen
from shouldknow.analysis.rules.passage import is_word, tokens_of
from shouldknow.analysis.rules.wording import in_words

_PRIOR_WRITTEN, _PRIOR_HIGHLIGHTED, _PRIOR_ITEMS = 0.75, 0.5, 2


class RuleOrigin(Frozen):
    """A judgment that gave the rule."""

    instance_id: str
    sentence: str
    """A hash that finds the same sentence under another id, or with other entities marked."""
    annotator: str = ""
    why: str = ""
    """What they wrote. Empty for a rule made from highlights."""


class Tally(Frozen):
    """What a rule matched, its own sentence aside."""

    covered: int = 0
    labelled: int = 0
    right: int = 0
    conflicts: int = 0
    """Items that a rule for another label matched too."""

    @property
    def precision(self) -> float | None:
        return self.right / self.labelled if self.labelled else None


class Rule(Frozen):
    version: Literal[1] = 1
    label: str
    condition: Condition
    sources: tuple[RuleOrigin, ...] = Field(min_length=1)
    """The first is the rule's own. The others gave the same rule independently."""
    exact: Tally = Tally()
    soft: Tally = Tally()
    """The further matches that soft execution found."""
    met_negatives: bool = False
    """It was measured on items of the negative label. If not, nothing shows that it leaves such pairs alone."""

    @property
    def id(self) -> str:
        return digest(self.label, self.condition.model_dump(mode="json"))[:8]

    @property
    def text(self) -> str:
        return in_words(self.condition)

    @cached_property
    def written(self) -> bool:
        return any(source.why for source in self.sources)

    @cached_property
    def sentences(self) -> frozenset[str]:
        """The hashes of all its sources' sentences. A common rule has thousands."""
        return frozenset(source.sentence for source in self.sources)

    def expected_precision(self, *, exact: bool = True) -> float:
        """Return the measured precision, drawn towards a prior while few labelled items have matched."""
        if exact:
            tally, prior = self.exact, _PRIOR_WRITTEN if self.written else _PRIOR_HIGHLIGHTED
        else:
            tally, prior = self.soft, self.expected_precision()
        return (tally.right + _PRIOR_ITEMS * prior) / (tally.labelled + _PRIOR_ITEMS)


def sentence_key(instance: Instance) -> str:
    """Return the hash under which a rule stores its own sentence."""
    return sentence_keys(instance)[bool(instance.meta.get(ENTITIES_MASKED))]


def sentence_keys(instance: Instance) -> tuple[str, str]:
    """Return the hashes by which a source may know this sentence: whole, and with its entities masked."""
    context = (word for position, word in enumerate(instance.words) if position not in instance.entity_words)
    return _hash("whole", instance.words), _hash("masked", context)


def _hash(kind: str, words: Iterable[str]) -> str:
    return digest(kind, "".join(token for word in words for token in tokens_of(word) if is_word(token)))[:16]
