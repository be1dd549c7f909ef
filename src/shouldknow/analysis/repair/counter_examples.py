"""Changed copies of examples that make a confirmed finding useless to a model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from shouldknow.analysis.core.records import NO_RELATION, Instance
from shouldknow.analysis.counterfactuals.edits import (
    Edit,
    Names,
    insert_word,
    keep_words,
    remove_words,
    swap_entities,
    tested_place,
)
from shouldknow.analysis.findings import Finding, FindingKind, FindingStatus
from shouldknow.analysis.repair.examples import Example, ExampleOrigin
from shouldknow.analysis.repair.habits import Edits, against_habit

_WEIGHTS = {FindingKind.WORD_ALONE: 0.4}
"""Of a copy, beside 1 for its original. A word alone is still some evidence, and should not be unlearnt."""


def with_counter_examples(
    examples: Sequence[Example], findings: Sequence[Finding], *, negative_label: str = NO_RELATION, seed: int = 0
) -> list[Example]:
    """Return the examples and their copies, which share each one's weight. No copy is a text that tested a finding."""
    tested = {trial.instance.content_key for finding in findings for trial in finding.trials}
    confirmed = [finding for finding in findings if finding.status is FindingStatus.CONFIRMED]
    of_kind = {kind: [finding for finding in confirmed if finding.kind is kind] for kind in FindingKind}
    made = (
        (_against_shortcuts(examples, of_kind[FindingKind.SPURIOUS], Random(seed)), 1.0),
        (_against_names(examples, of_kind[FindingKind.ENTITY_NAMES], seed), 1.0),
        (_for_missed_phrases(examples, of_kind[FindingKind.MISSED]), 1.0),
        *((against_habit(f, examples, negative_label, seed), _WEIGHTS.get(f.kind, 1.0)) for f in confirmed),
    )
    copies: dict[int, list[tuple[Edit, float]]] = defaultdict(list)
    for edits, share in made:
        for number, edit in edits:
            if edit and edit.instance.content_key not in tested:
                copies[number].append((edit, share))
    result = []
    for number, example in enumerate(examples):
        weight = example.weight / (1 + sum(share for _, share in copies[number]))
        result.append(replace(example, weight=weight))
        result += [
            Example(edit.instance, ExampleOrigin.COUNTER_EXAMPLE, weight * share, edit.carry(example.rationale))
            for edit, share in copies[number]
        ]
    return result


def _against_shortcuts(examples: Sequence[Example], findings: Sequence[Finding], rng: Random) -> Edits:
    """Take each word out where it points to a label, and put it into other labels' items as often as it did so."""
    removed: dict[int, set[int]] = defaultdict(set)
    added: dict[int, list[tuple[str, float]]] = defaultdict(list)
    for words in dict.fromkeys(form for finding in findings for form in finding.forms):
        labels = {finding.label for finding in findings if words in finding.forms}
        found = [set(_find(example.instance, words)) for example in examples]
        pointed = [n for n, example in enumerate(examples) if example.instance.label in labels]
        sightings = []
        for n in pointed:
            instance, unmarked = examples[n].instance, found[n] - examples[n].rationale
            if unmarked:
                removed[n] |= unmarked
                sightings.append((instance.words[min(unmarked)], min(unmarked) / instance.word_count))
        for n, example in enumerate(examples):
            lacks_it = example.instance.label not in labels and not found[n]
            if lacks_it and rng.random() * len(pointed) < len(sightings):
                added[n].append(rng.choice(sightings))
    for n, positions in removed.items():
        yield n, remove_words(examples[n].instance, positions)
    for n, candidates in added.items():
        word, place = rng.choice(candidates)
        position = round(place * len(examples[n].instance.words))
        # In or just before a rationale, a word could change what that says. One place is kept for suites.
        instance = examples[n].instance
        tested = insert_word(instance, word, tested_place(instance)).instance.text
        places = sorted(set(range(instance.word_count + 1)) - examples[n].rationale, key=lambda p: (p < position, p))
        edits = (insert_word(instance, word, place) for place in places)
        yield n, next((edit for edit in edits if edit.instance.text != tested), None)


def _against_names(examples: Sequence[Example], findings: Sequence[Finding], seed: int) -> Edits:
    """Other names in the items of the label, and in as many others of its types, so that a swap is no clue itself."""
    labels = {finding.label for finding in findings}
    chosen = [n for n, example in enumerate(examples) if example.instance.label in labels]
    types = {examples[n].instance.types for n in chosen}
    others = [n for n, e in enumerate(examples) if e.instance.label not in labels and e.instance.types in types]
    names = Names(example.instance for example in examples)
    for n in chosen + Random(seed).sample(others, min(len(others), len(chosen))):
        yield n, swap_entities(examples[n].instance, names, seed=seed)


def _for_missed_phrases(examples: Sequence[Example], findings: Sequence[Finding]) -> Edits:
    """Nothing but the rationale, where it holds the phrase, so that no other word can carry the label."""
    for n, example in enumerate(examples):
        relevant = (finding for finding in findings if finding.label == example.instance.label)
        if example.rationale and any(
            example.rationale.intersection(_find(example.instance, form)) for f in relevant for form in f.forms
        ):
            yield n, keep_words(example.instance, example.rationale)


def _find(instance: Instance, phrase: tuple[str, ...]) -> Iterator[int]:
    """Yield where a phrase in lower case starts, outside the entities."""
    words = tuple(word.lower() for word in instance.words)
    starts = (p for p in range(len(words)) if words[p : p + len(phrase)] == phrase)
    return (position for position in starts if position not in instance.entity_words)
