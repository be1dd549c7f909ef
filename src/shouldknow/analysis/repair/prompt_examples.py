"""Which of people's examples to put in an LLM's prompt."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from shouldknow.analysis.core.text import occurrences
from shouldknow.analysis.findings import Finding
from shouldknow.analysis.repair.examples import Example

_AIMED = 6
_MOST = 12
_LONGEST = 2000
"""Characters. Every example is paid for again in every call."""


class Shown(NamedTuple):
    example: Example
    finding: Finding | None = None
    """The one that it was chosen for."""


def candidate_sets(
    examples: Sequence[Example], answers: Mapping[str, str], findings: Sequence[Finding]
) -> list[list[Shown]]:
    """Return the sets worth trying, given the LLM's `answers` by id and its confirmed findings.

    The first answers the findings and then the commonest errors, and shows every label. The second is one plain
    example of each label, which is the simplest thing that the first has to beat.
    """
    usable = sorted((e for e in examples if len(e.instance.text) <= _LONGEST), key=_clearest_first)
    wrong = [e for e in usable if answers.get(e.instance.id, e.instance.label) != e.instance.label]
    against = _in_turn([Shown(e, finding) for e in _against(finding, wrong, usable)[:2]] for finding in findings)
    errors = _in_turn(_grouped(wrong, answers))
    plain = [group[0] for group in _grouped(usable, {})]
    aimed = _distinct([*against, *errors])[:_AIMED]
    lacking = [s for s in plain if all(s.example.instance.label != a.example.instance.label for a in aimed)]
    sets = [_mixed(_distinct(shown)[:_MOST]) for shown in ([*aimed, *lacking], plain)]
    return [shown for n, shown in enumerate(sets) if shown and shown not in sets[:n]]


def _clearest_first(example: Example) -> tuple[bool, int, str]:
    """Highlighted and short, though long enough to show that the evidence is only a part of the text."""
    words = example.instance.word_count
    return not example.rationale, max(words, 20 - words), example.instance.content_key


def _against(finding: Finding, wrong: Sequence[Example], usable: Sequence[Example]) -> list[Example]:
    """Return the examples that refute a finding: errors that show it, its phrase under another label, then the rest."""
    showing = set(finding.instance_ids)
    errors = [e for e in wrong if e.instance.id in showing]
    others = [e for e in usable if e.instance.label != finding.label and e not in errors]
    phrases = finding.words if finding.merged else [finding.phrase] * bool(finding.phrase)
    contrary = [e for e in others if any(occurrences(phrase, e.instance.text) for phrase in phrases)]
    marked = [e for e in usable if e.instance.id in showing and e.rationale and e not in errors]
    return errors + (marked if finding.kind == "missed" else contrary + marked)


def _grouped(examples: Iterable[Example], answers: Mapping[str, str]) -> list[list[Shown]]:
    """Return the examples by their label and the LLM's answer, the largest group first."""
    groups = defaultdict(list)
    for example in examples:
        groups[example.instance.label, answers.get(example.instance.id)].append(Shown(example))
    return sorted(groups.values(), key=len, reverse=True)


def _in_turn(lists: Iterable[Sequence[Shown]]) -> list[Shown]:
    return [shown for row in zip_longest(*lists) for shown in row if shown]


def _distinct(shown: Iterable[Shown]) -> list[Shown]:
    first: dict[str, Shown] = {}
    for one in shown:
        first.setdefault(one.example.instance.content_key, one)
    return list(first.values())


def _mixed(shown: Sequence[Shown]) -> list[Shown]:
    """Return the labels in turn, since a model leans towards a label that it has just seen several times."""
    labels = dict.fromkeys(one.example.instance.label for one in shown)
    return _in_turn([one for one in shown if one.example.instance.label == label] for label in labels)
