"""Relations drawn between spans, with each linked pair as an instance."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

from shouldknow.analysis.core.records import Instance, Span
from shouldknow.analysis.core.text import instance_from_text, words_in
from shouldknow.analysis.io.formats.base import check_pairable
from shouldknow.analysis.io.formats.label_studio.regions import Entry, read_span, span_labels

UNNAMED = "related"
"""The label of a relation that was drawn and not named."""

Pair = tuple[Span, Span]


@dataclass(frozen=True)
class Drawing:
    """What one person drew on a text."""

    types: dict[Span, str]
    relations: dict[Pair, str]
    highlights: list[Span]

    @classmethod
    def read(cls, result: Sequence[Entry], whole: Instance, is_highlight: Callable[[Entry], bool]) -> "Drawing":
        drawing, entities = cls({}, {}, []), {}
        for entry in result:
            span, labels = read_span(entry, whole.text), span_labels(entry)
            if span is None or not labels:
                continue
            if is_highlight(entry):
                drawing.highlights.append(span)
            elif words := words_in(whole, [span]):
                # Snapped to words, so that two people's slightly different drags are one entity.
                entities[str(entry.get("id"))] = span = whole.characters(min(words), max(words) + 1)
                drawing.types[span] = labels[0]
        for entry in result:
            head, tail = entities.get(str(entry.get("from_id"))), entities.get(str(entry.get("to_id")))
            if entry.get("type") == "relation" and head and tail and head != tail:
                pair = (tail, head) if entry.get("direction") == "left" else (head, tail)
                names = entry.get("labels")
                drawing.relations[pair] = str(names[0]) if names and isinstance(names, list) else UNNAMED
        return drawing

    def answer(self, instance: Instance, pair: Pair, negative_label: str) -> tuple[str, frozenset[int]]:
        """The label and the highlights. Someone who did not link a pair votes for the negative label."""
        label = self.relations.get(pair, negative_label)
        if label == negative_label:
            return label, frozenset()
        return label, words_in(instance, self.highlights) | instance.entity_words


def drawn_instances(
    whole: Instance, drawings: Sequence[Drawing], *, unlinked: Collection[tuple[str, str]] = ()
) -> Iterator[tuple[Pair, Instance]]:
    """One for each pair that anyone linked, and for every other pair whose types are among `unlinked`."""
    votes: dict[Span, Counter[str]] = defaultdict(Counter)
    for drawing in drawings:
        for span, kind in drawing.types.items():
            votes[span][kind] += 1
    types = {span: max(sorted(counts), key=counts.__getitem__) for span, counts in votes.items()}
    pairs = {pair for drawing in drawings for pair in drawing.relations}
    if unlinked:
        check_pairable(len(types))
        pairs.update((head, tail) for head, tail in permutations(types, 2) if (types[head], types[tail]) in unlinked)
    for pair in sorted(pairs):
        subject, object = ((*span, types[span]) for span in pair)
        id = ":".join([whole.id, *(f"{start}-{end}" for start, end in pair)])
        yield pair, instance_from_text(id, whole.text, subject=subject, object=object, group=whole.id, meta=whole.meta)
