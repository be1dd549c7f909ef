"""The ordered pairs of a sentence's entities that fit a scheme."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, permutations
from typing import Protocol

from shouldknow.analysis.candidates.documents import Sentence
from shouldknow.analysis.candidates.mentions import Mention, Recogniser, apart
from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.core.text import instance_from_text

MOST_ENTITIES = 30
"""A sentence with more is a list, and would give hundreds of pairs."""
_SENTENCES_AT_ONCE = 256
_SYNONYMS = (
    {"per", "person", "peop", "people", "persons"},
    {"org", "organization", "organisation", "company"},
    {"loc", "location", "place", "gpe"},
)


class Scheme(Protocol):
    def fits(self, subject: str, object: str) -> bool: ...

    def is_symmetric(self, subject: str, object: str) -> bool: ...


@dataclass(frozen=True)
class TypeNames:
    """From a recogniser's types to a scheme's."""

    given: Mapping[str, str] = field(default_factory=dict)
    """An empty name drops the type."""
    known: Sequence[str] = ()

    def __call__(self, kind: str) -> str:
        given = (new for old, new in self.given.items() if old.lower() == kind.lower())
        synonyms = next((names for names in _SYNONYMS if kind.lower() in names), set())
        alike = [name for name in self.known if name.lower() == kind.lower()]
        alike = alike or [name for name in self.known if name.lower() in synonyms]
        return next(given, alike[0] if len(alike) == 1 else kind)


@dataclass
class PairCounts:
    """What went by, filled in as the candidates are made."""

    documents: set[str] = field(default_factory=set)
    sentences: int = 0
    crowded: int = 0
    types: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Mentions, by the type that was found and the one that it was read as."""
    candidates: int = 0


def whole_sentences(sentences: Iterable[Sentence], tally: PairCounts) -> Iterator[Instance]:
    """Make an instance of each sentence, for a project that classifies texts."""
    for id, sentence in _distinct(sentences, tally):
        tally.candidates += 1
        yield instance_from_text(id, sentence.text, group=sentence.document, meta=sentence.meta)


def find_pairs(
    sentences: Iterable[Sentence],
    recognisers: Sequence[Recogniser],
    tally: PairCounts,
    *,
    scheme: Scheme | None = None,
    names: TypeNames | None = None,
    most_entities: int = MOST_ENTITIES,
) -> Iterator[Instance]:
    """Make an instance of each pair. Its id depends only on the document's id, the sentence and the two places."""
    distinct, names = _distinct(sentences, tally), names or TypeNames()
    while batch := list(islice(distinct, _SENTENCES_AT_ONCE)):
        found = [recognise([sentence.text for _, sentence in batch]) for recognise in recognisers]
        for (id, sentence), *ranked in zip(batch, *found, strict=True):
            mentions = apart(*([m for m in mentions if names(m.type)] for mentions in ranked))
            tally.types.update((mention.type, names(mention.type)) for mention in mentions)
            if len(mentions) > most_entities:
                tally.crowded += 1
                continue
            for head, tail in _ordered([replace(m, type=names(m.type)) for m in mentions], scheme):
                tally.candidates += 1
                yield instance_from_text(
                    f"{id}:{head.start}-{head.end}:{tail.start}-{tail.end}",
                    sentence.text,
                    subject=(head.start, head.end, head.type),
                    object=(tail.start, tail.end, tail.type),
                    group=sentence.document,
                    meta=sentence.meta,
                )


def _distinct(sentences: Iterable[Sentence], tally: PairCounts) -> Iterator[tuple[str, Sentence]]:
    seen = set()
    for sentence in sentences:
        if (id := digest(sentence.document, sentence.text)[:16]) not in seen:
            seen.add(id)
            tally.documents.add(sentence.document)
            tally.sentences += 1
            yield id, sentence


def _ordered(mentions: Sequence[Mention], scheme: Scheme | None) -> Iterator[tuple[Mention, Mention]]:
    for head, tail in permutations(mentions, 2):
        if scheme is None or (
            scheme.fits(head.type, tail.type) and (head < tail or not scheme.is_symmetric(head.type, tail.type))
        ):
            yield head, tail
