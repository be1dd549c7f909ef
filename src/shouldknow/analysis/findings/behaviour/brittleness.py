"""Whether the model's answer changes with case, punctuation, a typo, or another name of the same type."""

from collections.abc import Callable, Sequence

from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.counterfactuals import surface
from shouldknow.analysis.counterfactuals.edits import Edit
from shouldknow.analysis.findings.accounting import describe, goes_with_errors
from shouldknow.analysis.findings.behaviour.base import ITEMS, STRICT_RISK, Behaviour, hosts
from shouldknow.analysis.findings.cases import Case, independent
from shouldknow.analysis.findings.corpus import Corpus
from shouldknow.analysis.findings.patterns import LEAST_GROUPS
from shouldknow.analysis.findings.probing import Probe, ProbeResult, tested
from shouldknow.analysis.findings.records import FindingKind, Intervention

CHANGES: dict[Intervention, Callable[[Instance], Edit | None]] = {
    Intervention.UPPER_CASE: surface.upper_case,
    Intervention.LOWER_CASE: surface.lower_case,
    Intervention.PUNCTUATION: surface.repunctuate,
    Intervention.TYPO: surface.mistype,
}
_KINDS = (*CHANGES, Intervention.SWAP_NAMES)
_SCREENED_ON = 30
_TOLERATED = 0.05
_COMMON = 10
"""A word with so many uses is spelt correctly."""


def search(corpus: Corpus, probe: Probe | None) -> Behaviour:
    """Propose each change that moves answers in one half and that the data has examples of."""
    if probe is None:
        return Behaviour()
    sample = independent((c for c in corpus.positive if not c.reserved), min(_SCREENED_ON, probe.left // 10))
    screened = [result for kind in _KINDS if (result := _change(kind, sample, probe))]
    moving = [r.intervention for r in screened if (r.effect.moved.value or 0) > _TOLERATED]
    mistyped = _mistyped(corpus) if Intervention.TYPO in moving else []
    absent = {
        Intervention.TYPO: not goes_with_errors(mistyped, corpus, risk=STRICT_RISK),
        Intervention.UPPER_CASE: not _varies_in_case(corpus),
    }
    proposed = [kind for kind in moving if not absent.get(kind)]
    reserved = hosts(corpus.positive, corpus, min(ITEMS, probe.left // max(len(proposed), 1)))
    results = [result for kind in proposed if (result := _change(kind, reserved, probe))]
    effects = tuple({result.intervention: result.effect for result in (*screened, *results)}.values())
    if not (results := [result for result in results if result.effect.moved.interval.low > _TOLERATED]):
        return Behaviour(None, effects)

    kinds = {result.intervention for result in results}
    cases = {case.instance.id: case for case in mistyped if Intervention.TYPO in kinds}
    # What capitals did to an item of the data, lower case undoes.
    kinds = kinds - {Intervention.TYPO} | ({Intervention.LOWER_CASE} if Intervention.UPPER_CASE in kinds else set())
    examined = corpus.positive[: max(probe.left // max(len(kinds), 1), 1)]
    for result in filter(None, (_change(kind, examined, probe) for kind in sorted(kinds))):
        cases |= {outcome.case.instance.id: outcome.case for outcome in result.outcomes if outcome.moved}
    shown = list(cases.values()) or [o.case for o in results[0].outcomes if o.moved]
    occurrences = len({case.instance.id for case in (*examined, *shown)})
    finding = describe(FindingKind.BRITTLE, shown, corpus, occurrences=occurrences)
    return Behaviour(tested(finding, True, results, (t for r in results for t in r.trials(expected=True))), effects)


def _change(kind: Intervention, cases: Sequence[Case], probe: Probe) -> ProbeResult | None:
    if kind is Intervention.SWAP_NAMES:
        # Without a type, another name may be another kind of thing.
        return probe.swap_names([case for case in cases if all(entity.type for entity in case.instance.entities)])
    return probe.edit(kind, cases, lambda case: CHANGES[kind](case.instance))


def _varies_in_case(corpus: Corpus) -> bool:
    """Return whether the data has a word both with capitals and without, so that the model will meet both."""
    written = {case.instance.words[position] for case in corpus.cases for position in case.context}
    return any(word != word.lower() and word.lower() in written for word in written)


def _mistyped(corpus: Corpus) -> list[Case]:
    """Return the predictions with a rare word that is one slip away from a common one."""

    def slips(word: str) -> set[str]:
        fit = word.isalpha() and len(word) >= surface.SHORTEST_MISTYPED
        return {word, *(word[:n] + word[n + 1 :] for n in range(len(word)))} if fit else set()

    common = set().union(*(slips(word) for word, uses in corpus.uses.items() if len(uses) >= _COMMON))
    rare = {w for case in corpus.positive for w in case.words if len(corpus.uses.get(w, ())) < LEAST_GROUPS}
    typos = {word for word in rare if not common.isdisjoint(slips(word))}
    return [case for case in corpus.positive if not typos.isdisjoint(case.words)]
