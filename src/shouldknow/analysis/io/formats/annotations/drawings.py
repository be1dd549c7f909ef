"""Relations drawn between spans, with each linked pair as an instance."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import permutations

from shouldknow.analysis.core.records import Instance, Span
from shouldknow.analysis.core.text import instance_from_text, words_in
from shouldknow.analysis.io.formats.annotations.markup import LeaveOut, Markup, Region, Support
from shouldknow.analysis.io.formats.base import check_pairable

UNNAMED = "related"
"""The label of a relation that was drawn and not named."""

Pair = tuple[Span, Span]


@dataclass(frozen=True)
class Drawing:
    """What one person drew on a text."""

    types: dict[Span, str] = field(default_factory=dict)
    relations: dict[Pair, set[str]] = field(default_factory=dict)
    """The names given to each linked pair. A two-way link is here in both orders."""
    arrows: set[tuple[Pair, bool]] = field(default_factory=set)
    """The pairs as they were drawn, each with whether it goes both ways."""
    highlights: list[Span] = field(default_factory=list)

    def answer(self, instance: Instance, pair: Pair, negative_label: str) -> tuple[str, frozenset[int]] | None:
        """Return this person's label and highlights for a pair, or None if they gave it several labels.

        Someone who did not link the pair votes for the negative label.
        """
        label, *others = self.relations.get(pair, {negative_label}) or {UNNAMED}
        if others:
            return None
        if label == negative_label:
            return label, frozenset()
        return label, words_in(instance, self.highlights) | instance.entity_words


def read_drawings(whole: Instance, markups: Sequence[Markup], support: Support, leave_out: LeaveOut) -> list[Drawing]:
    """Return a drawing for each person's markup of one text."""
    support = support.without_linked(markups)
    return [_drawing(whole, markup, support, leave_out) for markup in markups]


def _drawing(whole: Instance, markup: Markup, support: Support, leave_out: LeaveOut) -> Drawing:
    drawing, entities = Drawing(), dict[Region | None, Span]()
    linked = {end for link in markup.links for end in (link.head, link.tail)}
    # Where two regions cover the same words, the linked one gives the type.
    for region in sorted(markup.regions, key=linked.__contains__):
        if region not in linked and support.covers(region):
            drawing.highlights.append(region.span)
        elif words := words_in(whole, [region.span]):
            # Snapped to words, so that two people's slightly different drags are one entity.
            entities[region] = span = whole.characters(min(words), max(words) + 1)
            drawing.types[span] = region.type
    for link in markup.links:
        head, tail = entities.get(link.head), entities.get(link.tail)
        if not (head and tail):
            leave_out("relation", "to a region that was deleted or is not in the text")
        elif head == tail:
            leave_out("relation", "from a word to itself")
        else:
            drawing.arrows.add(((head, tail), link.two_way))
            for pair in [(head, tail), (tail, head)][: 1 + link.two_way]:
                drawing.relations.setdefault(pair, set()).update(link.labels)
    for _ in {pair for pair, _ in drawing.arrows if len(drawing.relations[pair]) > 1}:
        leave_out("answer", "with several labels for one pair")
    return drawing


def linked_types(drawings: Iterable[Drawing]) -> set[tuple[str, str]]:
    """Return the subject's and the object's type of every linked pair."""
    return {(drawing.types[head], drawing.types[tail]) for drawing in drawings for head, tail in drawing.relations}


def drawn_instances(
    whole: Instance, drawings: Sequence[Drawing], *, unlinked: Collection[tuple[str, str]] = ()
) -> Iterator[tuple[Pair, Instance]]:
    """Yield an instance for each pair that anyone linked, and for every other whose types are among `unlinked`."""
    votes: dict[Span, Counter[str]] = defaultdict(Counter)
    for drawing in drawings:
        for span, kind in drawing.types.items():
            votes[span][kind] += 1
    types = {span: max(sorted(counts), key=counts.__getitem__) for span, counts in votes.items()}
    arrows = {arrow for drawing in drawings for arrow in drawing.arrows}
    # A two-way link is one instance, from whichever end people drew it.
    pairs = {(a, b) for (a, b), two_way in arrows if not (two_way and a > b and ((b, a), True) in arrows)}
    if unlinked:
        check_pairable(len(types))
        linked = {pair for drawing in drawings for pair in drawing.relations}
        pairs.update(p for p in permutations(types, 2) if (types[p[0]], types[p[1]]) in unlinked and p not in linked)
    for pair in sorted(pairs):
        subject, object = ((*span, types[span]) for span in pair)
        id = ":".join([whole.id, *(f"{start}-{end}" for start, end in pair)])
        group = whole.group or whole.id
        yield pair, instance_from_text(id, whole.text, subject=subject, object=object, group=group, meta=whole.meta)
