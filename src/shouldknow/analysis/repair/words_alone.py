"""Counter-examples which teach that a word is not enough without its context."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from random import Random

from shouldknow.analysis.counterfactuals.edits import Edit, insert_word, keep_words
from shouldknow.analysis.findings import Finding
from shouldknow.analysis.findings.corpus import unmarked_labels
from shouldknow.analysis.findings.words import OTHER_LABELS
from shouldknow.analysis.repair.examples import Example

_FRAGMENT = 4
"""Words. In a whole text, one added word is too faint a lesson."""
_LEAST_MARKED = 5
_MOSTLY = 0.5
_SELDOM = 0.05


def out_of_context(
    free: Mapping[int, Example], finding: Finding, examples: Sequence[Example], negative_label: str, rng: Random
) -> Iterator[tuple[int, Edit | None]]:
    """Put the words into items of other labels, at most as often as the label's own items have them."""
    own = [example for example in examples if example.instance.label == finding.label]
    wanted = _words_to_answer(finding, examples)
    uses = [word for example in own for word in example.instance.words if word.lower() in wanted]
    types = {example.instance.types for example in own}
    empty = unmarked_labels((str(e.instance.label), bool(e.rationale)) for e in examples) | {negative_label}
    others = [n for n, e in free.items() if e.instance.label != finding.label and e.instance.types in types]
    for n in sorted(others, key=lambda n: len(free[n].instance.words))[: len(uses)]:
        host, size = free[n].instance, len(free[n].instance.words)
        # A label that nothing justifies holds of any part of its text.
        if host.label in empty and not host.entities and not host.query:
            start = rng.randint(0, max(size - _FRAGMENT, 0))
            part = keep_words(host, set(range(start, min(start + _FRAGMENT, size))))
            assert part is not None
            added = insert_word(part.instance, rng.choice(uses), rng.randint(0, len(part.sources)))
            yield n, Edit(added.instance, (None,) * len(added.sources))
        else:
            places = [place for place in range(size + 1) if place not in free[n].rationale]
            yield n, insert_word(host, rng.choice(uses), rng.choice(places))
    # The words with the context that does justify the label, or a short text would itself become a sign.
    for n, example in free.items() if others else ():
        marked = {example.instance.words[position].lower() for position in example.rationale}
        if example.instance.label == finding.label and marked - wanted:
            yield n, keep_words(example.instance, example.rationale)


def _words_to_answer(finding: Finding, examples: Sequence[Example]) -> set[str]:
    """Return the finding's words and all that people mark likewise, less any that they do mark alone.

    A search tests only a few words. A model that lost only those would lean on the next.
    """
    label = finding.label
    uses, own, judged, marked, alone = (Counter[str]() for _ in range(5))
    for example in examples:
        words = [word.lower() for word in example.instance.words]
        uses.update(set(words))
        if example.instance.label == label:
            own.update(set(words))
            marks = {words[position] for position in example.rationale}
            judged.update(set(words) if marks else ())
            marked.update(marks)
            alone.update(marks if len(marks) == 1 else ())
    usual = sum(example.instance.label == label for example in examples) / len(examples)
    likewise = (
        word
        for word, count in marked.items()
        if count >= max(_LEAST_MARKED, _MOSTLY * judged[word]) and usual <= own[word] / uses[word] <= 1 - OTHER_LABELS
    )
    found = {word for word in (*finding.words, *likewise) if alone[word] <= _SELDOM * marked[word]}
    return found if found.intersection(finding.words) else found.union(finding.words)
