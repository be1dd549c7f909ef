"""Whether the model keeps its answer when the words that carry it are negated."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import scipy

from shouldknow.analysis.counterfactuals.edits import remove_words
from shouldknow.analysis.counterfactuals.negation import Negated, is_negator, negate, negated_words
from shouldknow.analysis.findings.accounting import describe, errs_when_unsure, goes_with_errors
from shouldknow.analysis.findings.behaviour.base import ITEMS, STRICT_RISK, Behaviour, hosts
from shouldknow.analysis.findings.cases import Case
from shouldknow.analysis.findings.corpus import Corpus
from shouldknow.analysis.findings.probing import RISK, Probe, ProbeResult, tested
from shouldknow.analysis.findings.records import FindingKind, Intervention

_MUST_CHANGE = 2 / 3
"""The share of answers that negation changes in a model that reads it. Not every edit reverses the meaning."""
_CALLS_EACH = 3
_TRIED = 5
_ENOUGH_MARKED = 20
_RICHER = 1.2


def search(corpus: Corpus, probe: Probe | None) -> Behaviour:
    """Propose it if the model errs on negated cues, and the data shows that negation matters to this task."""
    negated = [(case, scope) for case in corpus.positive if (scope := negated_words(case.instance))]
    cues = [(case, scope & corpus.cues(case)) for case, scope in negated]
    cases = [case for case, found in cues if found]
    if probe is None:
        proposed = goes_with_errors(cases, corpus, risk=STRICT_RISK)
    elif (marked := _people_mark_negators(corpus.proposing(corpus.cases))) is not None:
        proposed = marked and any(case.wrong for case in cases)
    else:
        proposed = any(case.wrong for case in cases) and (
            goes_with_errors(cases, corpus, risk=STRICT_RISK)
            or (errs_when_unsure(corpus) and _negators_go_with_a_label(corpus.proposing(corpus.scored)))
        )
    negatable = {case.words[p] for case, found in cues for p in found if is_negator(case.instance.words[p - 1])}
    result, words = _test(corpus, negatable, probe) if probe else (None, {})
    effects = (result.effect,) if result else ()
    if not proposed:
        return Behaviour(None, effects)
    finding = describe(FindingKind.NEGATION, cases, corpus, occurrences=len(negated))
    finding = finding.model_copy(update={"cues": words})
    if result is None:
        return Behaviour(finding)
    # A bag of words takes "not" for a sign of one label, and so seems to read the negation of the others.
    labels = {outcome.label for outcome in result.outcomes}
    parts = [ProbeResult(Intervention.NEGATE, [o for o in result.outcomes if o.label == label]) for label in labels]
    borne_out = any(part.effect.moved.interval.high < _MUST_CHANGE for part in (result, *parts))
    return Behaviour(tested(finding, borne_out, [result], result.trials(expected=False)), effects)


def _people_mark_negators(cases: Sequence[Case]) -> bool | None:
    """Return whether negators are marked more often than the other words of their texts. None with too few marks."""
    seen = {
        case.group: (negators[0] in case.marked, len(case.marked) / len(case.context))
        for case in cases
        if case.marked and (negators := [p for p in case.context if is_negator(case.words[p])])
    }
    if len(seen) < _ENOUGH_MARKED:
        return None
    hits, chances = np.sum(list(seen.values()), axis=0)
    return bool(scipy.special.bdtrc(int(hits) - 1, len(seen), chances / len(seen)) <= RISK)


def _negators_go_with_a_label(cases: Sequence[Case]) -> bool:
    """Return whether some label's texts are clearly richer in negators than the others'."""
    from scipy.stats import mannwhitneyu

    shares = np.array([sum(map(is_negator, case.words)) / len(case.words) for case in cases])
    labels = np.array([case.truth for case in cases])
    sides = [(shares[labels == label], shares[labels != label]) for label in set(labels)]
    return len(sides) > 1 and any(
        own.mean() > _RICHER * rest.mean() and mannwhitneyu(own, rest, alternative="greater").pvalue <= RISK
        for own, rest in sides
    )


def _test(corpus: Corpus, negatable: set[str], probe: Probe) -> tuple[ProbeResult | None, dict[str, str]]:
    """Return what negation does to clauses whose answer rests on the negated words, and the words that it left."""
    known = (case for case in corpus.positive if case.label in probe.labels)
    edits = (
        (case, negated)
        for case in hosts(known, corpus, len(corpus.positive))
        if (negated := _negate(case, corpus, negatable))
    )
    offered = list(islice(edits, min(2 * ITEMS, probe.left // _CALLS_EACH)))
    fair = [pair for pair, rests in zip(offered, _rest_on_cue(offered, probe), strict=True) if rests][:ITEMS]
    cases, plain = [case for case, _ in fair], [negated.plain for _, negated in fair]
    result = probe.run(Intervention.NEGATE, cases, [negated.edit for _, negated in fair], originals=plain)
    kept = {outcome.case.instance.id for outcome in result.outcomes if not outcome.moved} if result else ()
    single = ((case, n.plain.words[min(n.cue)]) for case, n in fair if len(n.cue) == 1)
    return result, {word.lower(): case.label for case, word in single if case.instance.id in kept}


def _negate(case: Case, corpus: Corpus, negatable: set[str]) -> Negated | None:
    """Negate people's words or, failing that, those that go with the label."""
    leaning = corpus.leanings[case.label]
    telling = sorted(
        (p for p in case.context if leaning.get(case.words[p], 0) > 0), key=lambda p: -leaning[case.words[p]]
    )
    choices = (set(case.marked), corpus.cues(case), *({position} for position in telling[:_TRIED]))
    return next(filter(None, (negate(case.instance, cues, negatable) for cues in choices)), None)


def _rest_on_cue(offered: Sequence[tuple[Case, Negated]], probe: Probe) -> list[bool]:
    """Return for each clause whether the model gives it the label, and loses half its lead without the cue."""
    plain = [negated.plain for _, negated in offered]
    bare = [edit.instance if (edit := remove_words(n.plain, n.cue)) else n.plain for _, n in offered]

    def lead(row: np.ndarray, label: str) -> float:
        column = probe.labels.index(label)
        return float(row[column] - np.delete(row, column).max())

    rows = zip(offered, probe.ask(plain), probe.ask(bare), strict=True)
    return [lead(whole, case.label) > max(2 * lead(rest, case.label), 0) for (case, _), whole, rest in rows]
