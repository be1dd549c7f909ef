"""Findings from where explanations and highlights differ. An explanation only suggests; an edit confirms."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence

from shouldknow.analysis.core.options import Unit
from shouldknow.analysis.counterfactuals.edits import Edit, keep_words, remove_words
from shouldknow.analysis.findings.accounting import describe
from shouldknow.analysis.findings.cases import Case, independent
from shouldknow.analysis.findings.corpus import Corpus
from shouldknow.analysis.findings.inflections import stem
from shouldknow.analysis.findings.insertion import Inserter
from shouldknow.analysis.findings.patterns import Pattern, missed_phrases, reliance_on_names, spurious_words
from shouldknow.analysis.findings.probing import MATTERS, RISK, Probe, ProbeResult, tested
from shouldknow.analysis.findings.records import Finding, FindingKind, Intervention
from shouldknow.analysis.stats.intervals import mean_bounds

_FALSE_DISCOVERIES = 0.05
_LISTED = 50
_TESTED = 20
_ITEMS = 20
_CALLS_FOR_ONE = 5 * _ITEMS
_RIGHT_BY_LUCK = 0.25
"""What a correct prediction that shows a pattern adds to its claim on a test, beside 1 for an error."""

Search = Callable[[Sequence[Case]], Iterator[Pattern]]


def from_highlights(
    explained: Mapping[str, Sequence[Case]], corpus: Corpus, unit: Unit, probe: Probe | None
) -> list[Finding]:
    """Return the missed phrases, the spurious words and any reliance on names, with the leading ones tested."""
    # Someone who marks whole sentences does not claim that each word in them matters.
    searches: list[Search] = [spurious_words, reliance_on_names, *[missed_phrases] * (unit is Unit.WORD)]
    judged = [case for cases in explained.values() for case in cases if case.marked]
    apart = probe is not None and Corpus(judged, corpus.negative_label, exhaustive=corpus.exhaustive).split
    found, inserters = _discover(_proposed(explained, searches, apart=apart), corpus), {}
    for n, (finding, cases) in enumerate(found[:_TESTED]):
        if probe and finding.label in probe.labels and probe.left >= _CALLS_FOR_ONE:
            if finding.label not in inserters:
                inserters[finding.label] = Inserter(corpus, finding.label, probe)
            sample = independent((case for case in cases if case.reserved or not apart), _ITEMS)
            found[n] = _confirm(finding, sample, inserters[finding.label], probe), cases
    return [finding for finding, _ in found]


def _proposed(explained: Mapping[str, Sequence[Case]], searches: Sequence[Search], *, apart: bool) -> list[Pattern]:
    """Return the patterns that pass Benjamini and Hochberg's limit, if `apart` without the reserved half."""
    from scipy.stats import false_discovery_control

    def search(skip_reserved: bool) -> dict[Hashable, Pattern]:
        parts = {k: [c for c in cases if not (skip_reserved and c.reserved)] for k, cases in explained.items()}
        return {(p.kind, label, p.words): p for label, cases in parts.items() for one in searches for p in one(cases)}

    whole = search(False)
    part = search(True) if apart else whole
    adjusted = false_discovery_control([pattern.chance for pattern in part.values()])
    passed = (key for key, q in zip(part, adjusted, strict=True) if part[key].holds and q <= _FALSE_DISCOVERIES)
    return [whole[key] for key in passed]


def _discover(patterns: Sequence[Pattern], corpus: Corpus) -> list[tuple[Finding, Sequence[Case]]]:
    inflections: dict[Hashable, list[Pattern]] = defaultdict(list)
    for pattern in sorted(patterns, key=lambda p: (-_harm(p), -len(p.words), p.words, p.cases[0].label)):
        root = stem(pattern.words[0]) if len(pattern.words) == 1 else pattern.words
        inflections[pattern.kind, pattern.cases[0].label, root].append(pattern)
    found: list[tuple[Finding, Sequence[Case]]] = []
    for alike in inflections.values():
        cases = list({case.instance.id: case for pattern in alike for case in pattern.cases}.values())
        words, occurrences = [word for p in alike for word in p.words], sum(p.occurrences for p in alike)
        finding = describe(alike[0].kind, cases, corpus, occurrences=occurrences, words=words, merged=len(alike) > 1)
        if finding.kind is FindingKind.MISSED and finding.label in corpus.unmarked_labels:
            continue
        # Where people marked only some evidence, their silence is not enough: the word must also go with errors.
        goes_with_errors = finding.errors.interval.low > (finding.class_errors.value or 0)
        if finding.kind is FindingKind.SPURIOUS and not (corpus.exhaustive or goes_with_errors):
            continue
        if not any(_repeats(finding, earlier) for earlier, _ in found):
            found.append((finding, cases))
        if len(found) == _LISTED:
            break
    return sorted(found, key=lambda pair: pair[0].note)


def _harm(pattern: Pattern) -> float:
    """Return a pattern's harm, scaled by how regularly it shows, or the commonest words would always lead."""
    harm = sum(1 if case.item.correct is False else _RIGHT_BY_LUCK for case in pattern.cases)
    return harm * len(pattern.cases) / pattern.occurrences


def _repeats(finding: Finding, earlier: Finding) -> bool:
    """Return whether two findings are parts of one phrase, mostly in the same items."""
    if (finding.kind, finding.label) != (earlier.kind, earlier.label) or set(finding.words).isdisjoint(earlier.words):
        return False
    return 2 * len(set(finding.instance_ids).intersection(earlier.instance_ids)) > finding.support


def _confirm(finding: Finding, cases: Sequence[Case], inserter: Inserter, probe: Probe) -> Finding:
    if finding.kind is FindingKind.ENTITY_NAMES:
        swapped, removed = probe.swap_names(cases), probe.remove_rationale(cases)
        results = [swapped, removed, probe.keep_rationale(cases)]
        if swapped is None:
            return tested(finding, None, results)
        return tested(finding, swapped.beats(removed, direction=-1), results, swapped.trials(expected=True))
    forms = finding.forms
    removed = probe.edit(Intervention.REMOVE_PHRASE, cases, lambda c: remove_words(c.instance, c.find_any(forms)))
    other = probe.remove_other(cases, lambda case: case.find_any(forms))
    if finding.kind is FindingKind.MISSED:
        kept = probe.edit(Intervention.KEEP_PHRASE, cases, _with_neighbours)
        trials = kept.trials(expected=True) if kept else ()
        return tested(finding, _changes_nothing(removed) if removed else None, [removed, other, kept], trials)
    # Insertion exposes a shortcut that removal can miss.
    added = inserter.insert(finding.words[0] if finding.merged else finding.phrase, _ITEMS, reserved=True)
    added_other = inserter.control(added)
    tests = [(removed, other, -1), (added, added_other, 1)]
    beaten = [treated.beats(control, direction=direction) for treated, control, direction in tests if treated]
    trials = [*(added.trials(expected=False) if added else ()), *inserter.repeat(finding.words, cases)]
    return tested(finding, any(beaten) if beaten else None, [removed, other, added, added_other], trials)


def _with_neighbours(case: Case) -> Edit | None:
    """Keep the rationale and the words beside it. The rationale alone is what a repair learns from."""
    kept = {p + step for p in case.marked for step in (-1, 0, 1) if 0 <= p + step < len(case.words)}
    more = kept - set(case.marked) - case.instance.entity_words
    return (
        keep_words(case.instance, kept) if more and len(kept | case.instance.entity_words) < len(case.words) else None
    )


def _changes_nothing(removed: ProbeResult) -> bool:
    return mean_bounds([abs(outcome.shift) for outcome in removed.outcomes], risk=RISK).high < MATTERS
