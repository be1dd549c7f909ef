"""Annotated texts as a data set: an instance for each text or, where relations were drawn, for each linked pair."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

from shouldknow.analysis.core.records import NO_RELATION, Dataset, Instance, Judgment, Origin
from shouldknow.analysis.core.text import words_in
from shouldknow.analysis.io.account import Account
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats.annotations.drawings import drawn_instances, linked_types, read_drawings
from shouldknow.analysis.io.formats.annotations.markup import LeaveOut, Markup, Support, only_label
from shouldknow.analysis.io.formats.base import SeenIds, check_names

MARKED = "marked"
"""The label of a judgment in a project that has spans and no choices."""


class Asked(Enum):
    """What a project asked people for."""

    LABEL = auto()
    RELATIONS = auto()
    SPANS = auto()


class Annotation(NamedTuple):
    markup: Markup
    annotator: str = ""
    origin: Origin = Origin.IMPORTED
    seconds: float | None = None
    gold: bool | None = None
    """True for ground truth, and False for an answer that is only ever a vote."""


class AnnotatedText(NamedTuple):
    place: str
    whole: Instance
    annotations: Sequence[Annotation]
    """One person's are oldest first."""


_Item = tuple[Instance, list[tuple[Annotation, Judgment]]]


def annotated_dataset(
    source: TextFile, texts: Sequence[AnnotatedText], asked: Asked, support: Support, *, negatives: bool
) -> Dataset:
    """Return the instances and judgments of `texts`, and count in `source.account` what is left out."""
    seen, named = SeenIds(), [_with_names(text) for text in texts]
    for text in texts if len({text.whole.id for text in texts}) < len(texts) else ():
        with source.at(text.place):
            seen.add(text.whole.id, text.place)
    if asked is Asked.RELATIONS:
        source.account.roles["label"] = "relations"
        support = support.without_linked(annotation.markup for text in texts for annotation in text.annotations)
        items = list(_pairs(source, named, support, negatives=negatives))
    else:
        items = [_whole(source, text, asked, support) for text in named]
    meta = dict.fromkeys(key for text in texts for key in text.whole.meta)
    source.account.note_roles({"highlights": support.names} if support.names else {}, meta)
    alone = all(len({annotation.annotator for annotation in text.annotations}) <= 1 for text in named)
    instances = (item[0] if asked is Asked.SPANS else _with_gold(*item, source.account, alone=alone) for item in items)
    judged = [pair for _, pairs in items for pair in pairs]
    # One nameless person's bare labels say no more than the gold labels do.
    bare = alone and asked is not Asked.SPANS and not any(a.annotator for text in texts for a in text.annotations)
    if bare and all(_only_a_label(*item) for item in items):
        judged = []
    return Dataset(tuple(instances), tuple(judgment for _, judgment in judged))


def _with_names(text: AnnotatedText) -> AnnotatedText:
    """Return the text with a name of its own for each annotation that has no author."""
    if all(annotation.annotator for annotation in text.annotations):
        return text
    names = (f"unknown {number}" if number > 1 else "unknown" for number in range(1, len(text.annotations) + 1))
    return text._replace(
        annotations=[a if a.annotator else a._replace(annotator=next(names)) for a in text.annotations]
    )


def _only_a_label(instance: Instance, judged: Sequence[tuple[Annotation, Judgment]]) -> bool:
    return all(
        j.highlights <= instance.entity_words and not (j.why or j.abstains or instance.label or a.gold is False)
        for a, j in judged
    )


def _with_gold(
    instance: Instance, judged: Sequence[tuple[Annotation, Judgment]], account: Account, *, alone: bool
) -> Instance:
    """Return the instance with its gold label: ground truth, a gold field or, if no text has two, its annotator's."""
    starred = set({judgment.annotator: judgment.label for annotation, judgment in judged if annotation.gold}.values())
    if len(starred) > 1:
        account.leave_out("gold label", "whose ground truths disagree", place=f"id {instance.id}")
        starred.clear()
    only = [j.label for annotation, j in judged[-1:] if alone and not j.abstains and annotation.gold is None]
    label = next(filter(None, (*starred, instance.label, *only)), None)
    return instance if label == instance.label else replace(instance, label=label)


def _judgment(instance: Instance, annotation: Annotation, label: str, words: frozenset[int]) -> Judgment:
    check_names([label])
    why = annotation.markup.why
    return Judgment(instance.id, annotation.annotator, label, words, why, annotation.origin, annotation.seconds)


def _whole(source: TextFile, text: AnnotatedText, asked: Asked, support: Support) -> _Item:
    instance, judged, leave_out = text.whole, [], partial(source.account.leave_out, place=text.place)
    with source.at(text.place):
        for annotation in text.annotations:
            markup = annotation.markup
            leave_out("relation", "beside the labels", count=len(markup.links))
            if (label := MARKED if asked is Asked.SPANS else only_label(markup.labels)) is None:
                leave_out("annotation", "in which no label was chosen")
                continue
            spans = [region.span for region in markup.regions if support.covers(region)]
            if asked is Asked.LABEL:
                leave_out("span", "of labels that --column highlights= omits", count=len(markup.regions) - len(spans))
            judged.append((annotation, _judgment(instance, annotation, label, words_in(instance, spans))))
    if asked is Asked.SPANS and (regions := [r for a in text.annotations for r in a.markup.regions]):
        typed = [{"start": region.span[0], "end": region.span[1], "type": region.type} for region in regions]
        instance = replace(instance, meta={**instance.meta, "spans": typed})
    return instance, judged


def _pairs(source: TextFile, texts: Sequence[AnnotatedText], support: Support, *, negatives: bool) -> Iterator[_Item]:
    def leave_out(text: AnnotatedText) -> LeaveOut:
        return partial(source.account.leave_out, place=text.place)

    drawn = [read_drawings(t.whole, [a.markup for a in t.annotations], support, leave_out(t)) for t in texts]
    types = linked_types(drawing for drawings in drawn for drawing in drawings)
    entity_types = {kind for pair in types for kind in pair}
    for text, drawings in zip(texts, drawn, strict=True):
        for _ in (kind for drawing in drawings for kind in drawing.types.values() if kind not in entity_types):
            leave_out(text)("span", "of labels that are never linked and that --column highlights= omits")
        for _ in (annotation for annotation in text.annotations if annotation.markup.labels):
            leave_out(text)("label", "of a whole text, beside the relations")
        with source.at(text.place):
            instances = list(drawn_instances(text.whole, drawings, unlinked=types if negatives else ()))
            for pair, instance in instances:
                answers = zip(text.annotations, (d.answer(instance, pair, NO_RELATION) for d in drawings), strict=True)
                yield instance, [(a, _judgment(instance, a, *answer)) for a, answer in answers if answer]
        if not instances:
            leave_out(text)("text", "with no linked pair")
