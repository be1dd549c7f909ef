"""Counter-examples for words alone and for the habits of a whole model.

They are made only from the half that tests no finding, so no suite holds one of them, or a text near one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from shouldknow.analysis.core.leakage import reserved_for_tests
from shouldknow.analysis.counterfactuals.distraction import Distractors
from shouldknow.analysis.counterfactuals.edits import Edit, Names, swap_entities, swap_roles
from shouldknow.analysis.counterfactuals.negation import negate
from shouldknow.analysis.findings import Finding, FindingKind
from shouldknow.analysis.findings.behaviour.brittleness import CHANGES
from shouldknow.analysis.repair.examples import Example
from shouldknow.analysis.repair.words_alone import out_of_context

Edits = Iterator[tuple[int, Edit | None]]
"""Edits, each with the number of the example that it changes. The edited instance carries the label to learn."""


def against_habit(finding: Finding, examples: Sequence[Example], negative_label: str, seed: int) -> Edits:
    """Yield the edits that answer a finding of one of these kinds."""
    free = {n: example for n, example in enumerate(examples) if not reserved_for_tests(example.instance)}
    rng = Random(f"{seed} {finding.id}")
    if finding.kind is FindingKind.WORD_ALONE:
        yield from out_of_context(free, finding, examples, negative_label, rng)
    elif finding.kind is FindingKind.OTHER_TARGET:
        yield from _distracted(free, negative_label, rng)
    elif finding.kind is FindingKind.NEGATION:
        yield from _negated(free, finding, {str(e.instance.label) for e in examples}, negative_label)
    elif finding.kind is FindingKind.DIRECTION:
        yield from _reversed(free, finding, examples, negative_label)
    elif finding.kind is FindingKind.BRITTLE:
        yield from _respelt(free, finding, rng, seed)


def _distracted(free: dict[int, Example], negative_label: str, rng: Random) -> Edits:
    """Add a text about something else. Its label is drawn at random, so that it says nothing about the item's."""
    labelled = [(e.instance, str(e.instance.label)) for e in free.values() if e.instance.entities]
    distractors, labels = (
        Distractors(labelled, negative_label),
        sorted({label for _, label in labelled} - {negative_label}),
    )
    for n, example in free.items():
        if labels and example.instance.entities:
            yield n, distractors.add(example.instance, rng.choice(labels))


def _negated(free: dict[int, Example], finding: Finding, labels: set[str], negative_label: str) -> Edits:
    """Add a clause as it is and negated, where the label of the negation is known."""
    for n, example in free.items():
        instance, label = example.instance, str(example.instance.label)
        opposite = _opposite(label, finding, labels, negative_label)
        cues = example.rationale or {
            p for p, word in enumerate(instance.words) if finding.cues.get(word.lower()) == label
        }
        if opposite and (negated := negate(instance, cues)):
            yield n, negated.clause if len(negated.plain.words) < instance.word_count else None
            yield n, _as(negated.edit, opposite)


def _opposite(label: str, finding: Finding, labels: set[str], negative_label: str) -> str | None:
    """Return what an item of the label becomes when negated: by the labels alone, or as the finding's errors show."""
    if label == negative_label:
        return None
    if len(labels) == 2:
        return next(iter(labels - {label}))
    return negative_label if negative_label in labels else finding.mistaken_for.get(label)


def _reversed(free: dict[int, Example], finding: Finding, examples: Sequence[Example], negative_label: str) -> Edits:
    """Add the reversed pairs that the data lacks, under the label that people gave the model's reversed errors."""
    present = {example.instance.content_key for example in examples}
    for n, example in free.items():
        label = example.instance.label
        edit = swap_roles(example.instance) if label in finding.labels else None
        if edit and edit.instance.content_key not in present:
            yield n, _as(edit, finding.mistaken_for.get(str(label), negative_label))


def _respelt(free: dict[int, Example], finding: Finding, rng: Random, seed: int) -> Edits:
    """Give each item one of the changes that moved the model."""
    names, kinds = Names(e.instance for e in free.values()), [effect.intervention for effect in finding.effects]
    for n, example in free.items() if kinds else ():
        change = CHANGES.get(rng.choice(kinds))
        yield n, change(example.instance) if change else swap_entities(example.instance, names, seed=seed)


def _as(edit: Edit, label: str) -> Edit:
    return replace(edit, instance=replace(edit.instance, label=label))
