"""Which findings to list, in what order, and how many of the errors they account for."""

from collections.abc import Sequence

from shouldknow.analysis.findings.corpus import Corpus
from shouldknow.analysis.findings.inflections import stems
from shouldknow.analysis.findings.records import Finding, FindingKind, FindingStatus, Intervention
from shouldknow.analysis.stats.intervals import Rate

_LISTED = 50
_AMBIGUOUS = 0.2
"""The share of a word's uses with a label, and without it, from which more stress on it would teach it alone."""


def rank(findings: Sequence[Finding], corpus: Corpus) -> list[Finding]:
    """Return those that cost errors, then the notes, then the refuted; confirmed first, and then the costliest."""

    def place(finding: Finding) -> tuple[object, ...]:
        cost = finding.excess_errors.value if finding.excess_errors and not finding.note else 0
        refuted, status = finding.status is FindingStatus.NOT_CONFIRMED, list(FindingStatus).index(finding.status)
        pull = max((e.shift for e in finding.effects if e.intervention is Intervention.INSERT_PHRASE), default=0)
        return refuted, finding.note, status, -cost, -pull

    by_id: dict[str, Finding] = {}
    for finding in sorted(findings, key=place):
        by_id.setdefault(finding.id, finding)
    standing = [finding for finding in by_id.values() if finding.status is not FindingStatus.NOT_CONFIRMED]
    return [f for f in by_id.values() if not any(_overrules(other, f, corpus) for other in standing)][:_LISTED]


def _overrules(standing: Finding, finding: Finding, corpus: Corpus) -> bool:
    """Return whether one finding has the other's cause, or would be made worse by the other's remedy."""
    if finding.kind is FindingKind.BRITTLE:
        only_names = all(effect.intervention is Intervention.SWAP_NAMES for effect in finding.effects)
        return only_names and (standing.kind, standing.status) == (FindingKind.ENTITY_NAMES, FindingStatus.CONFIRMED)
    if finding.kind is not FindingKind.MISSED:
        return False
    if standing.kind is FindingKind.WORD_ALONE and any(
        _is_ambiguous(form, standing.label, corpus) for form in finding.forms
    ):
        return True
    overused = standing.kind in (FindingKind.WORD_ALONE, FindingKind.SPURIOUS) and standing.label == finding.label
    return overused and not stems(finding.words).isdisjoint(stems(standing.words))


def _is_ambiguous(phrase: Sequence[str], label: str, corpus: Corpus) -> bool:
    labels = [case.truth for case in corpus.uses[phrase[0]] if case.truth is not None and case.find(phrase)]
    return bool(labels) and _AMBIGUOUS <= labels.count(label) / len(labels) <= 1 - _AMBIGUOUS


def accounted_for(findings: Sequence[Finding], corpus: Corpus) -> Rate:
    """Return the share of all errors that show one of these findings, other than a note."""
    shown = {id for f in findings if not f.note for id in f.instance_ids}
    return Rate.of((case.instance.id in shown, case.group) for case in corpus.scored if case.wrong)
