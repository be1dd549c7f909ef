"""The evidence that an LLM quotes: where it lies in the text, and how often its claim holds."""

import re
from collections.abc import Iterable, Set
from dataclasses import dataclass

from shouldknow.analysis.core.records import Explanation, Instance, Span
from shouldknow.analysis.core.text import is_punctuation, occurrences, words_in
from shouldknow.analysis.stats.intervals import Rate

QUOTES, UNMATCHED, NEEDED, ENOUGH = "quotes", "unmatched_quotes", "evidence_needed", "evidence_enough"
"""The keys of an explanation's diagnostics. The last two are 1 or 0, and absent where that test was not made."""
_PART = re.compile(r"\w+|\S")


@dataclass(frozen=True)
class QuoteCheck:
    """How an LLM's evidence stood up, over its predictions of any label but the negative one."""

    items: int
    quotes: int
    unmatched: int
    """The quotes that are not in their text."""
    untested: int
    """The items that lack a test: no word quoted but the entities, every word quoted, or a failed call."""
    needed: Rate
    """Without the evidence, the label changed."""
    enough: Rate
    """With the evidence alone, the label stayed."""
    held: Rate
    """Both."""

    @property
    def sentence(self) -> str:
        strays = f" Quotes not in the text: {self.unmatched:,} of {self.quotes:,}." * bool(self.unmatched)
        if not self.held.items:
            return "The model's quoted evidence could not be tested on any item." + strays
        return (
            f"The model's claim about its evidence held on {self.held.hits:,} of {self.held.items:,} tested "
            f"({self.held.value:.0%}): the label changed without the quoted words, and stayed with them alone."
        ) + strays


def find_quotes(instance: Instance, quotes: Iterable[str]) -> tuple[frozenset[int], int]:
    """Return the words that the quotes stand on, wherever they do, and the number of quotes that are not there."""
    found = [_places(quote, instance.text) for quote in quotes]
    return words_in(instance, (span for spans in found for span in spans)), found.count([])


def _places(quote: str, text: str) -> list[Span]:
    """Return where a quote stands, whatever its case, its spacing and the punctuation at its ends."""
    if found := occurrences(quote, text):
        return found
    parts = _PART.findall(quote)
    if not (inner := [position for position, part in enumerate(parts) if not is_punctuation(part)]):
        return []
    # A tokenised text has spaces that a model leaves out, as in "Smith 's".
    wanted, pieces = [_folded(part) for part in parts[inner[0] : inner[-1] + 1]], list(_PART.finditer(text))
    folded, size = [_folded(piece[0]) for piece in pieces], len(wanted)
    starts = (n for n, piece in enumerate(folded) if piece == wanted[0] and folded[n : n + size] == wanted)
    return [(pieces[n].start(), pieces[n + size - 1].end()) for n in starts]


def _folded(part: str) -> str:
    return part.casefold().replace("’", "'")


def is_testable(instance: Instance, evidence: Set[int]) -> bool:
    """Return whether the evidence is some of the words outside the entities, but not all of them."""
    context = {p for p, word in enumerate(instance.words) if not is_punctuation(word)} - instance.entity_words
    return bool(context & evidence) and not context <= evidence


def check_quotes(explained: Iterable[tuple[Instance, Explanation]]) -> QuoteCheck | None:
    """Sum up the tests that the explanations record. None if none of them is made of quotes."""
    records = [(e.diagnostics, instance.group_key) for instance, e in explained if QUOTES in e.diagnostics]
    if not records:
        return None
    tested = [(bool(d[NEEDED]), bool(d[ENOUGH]), group) for d, group in records if NEEDED in d and ENOUGH in d]
    return QuoteCheck(
        items=len(records),
        quotes=int(sum(d[QUOTES] for d, _ in records)),
        unmatched=int(sum(d.get(UNMATCHED, 0) for d, _ in records)),
        untested=len(records) - len(tested),
        needed=Rate.of((needed, group) for needed, _, group in tested),
        enough=Rate.of((enough, group) for _, enough, group in tested),
        held=Rate.of((needed and enough, group) for needed, enough, group in tested),
    )
