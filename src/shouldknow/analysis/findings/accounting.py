"""What a pattern's items cost in errors, and the finding that records it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import hypot

import numpy as np

from shouldknow.analysis.core.text import phrases
from shouldknow.analysis.findings.cases import Case
from shouldknow.analysis.findings.corpus import Corpus
from shouldknow.analysis.findings.records import Finding, FindingKind
from shouldknow.analysis.stats.bootstrap import Estimate
from shouldknow.analysis.stats.intervals import Interval, Rate

NOISE_RISK = 0.005
"""How often wrong labels alone may pass for a fault of the model."""
_EXAMPLES = 3
_ENOUGH_OTHERS = 10


def error_rate(cases: Iterable[Case]) -> Rate:
    """Return how often the scored ones are wrong."""
    scored = [case for case in cases if case.scored]
    return Rate.among(np.array([case.wrong for case in scored], bool), [case.group for case in scored])


def others_of(cases: Sequence[Case], among: Sequence[Case]) -> list[Case]:
    """Return the other scored predictions of the cases' classes or, if those are too few, of any class."""
    own, labels = set(map(id, cases)), {case.label for case in cases}
    others = [case for case in among if case.scored and id(case) not in own]
    alike = [case for case in others if case.label in labels]
    return alike if len(alike) >= _ENOUGH_OTHERS else others


def excess(errors: Rate, others: Rate) -> Estimate | None:
    """Return the errors beyond the others' rate, with Newcombe's interval for a difference of two rates."""
    if errors.value is None:
        return None
    own, usual = errors.value, others.value or 0.0
    below = hypot(own - errors.interval.low, others.interval.high - usual)
    above = hypot(errors.interval.high - own, usual - others.interval.low)
    gap, items = own - usual, errors.items
    return Estimate(items * gap, Interval(items * (gap - below), items * (gap + above)))


def goes_with_errors(cases: Sequence[Case], corpus: Corpus, *, risk: float) -> bool:
    """Return whether the proposing cases are wrong more often than others, by Fisher's exact test."""
    from scipy.stats import hypergeom

    own, others = error_rate(corpus.proposing(cases)), error_rate(others_of(cases, corpus.proposing(corpus.scored)))
    if not (own.hits and others.items):
        return False
    # Items of one group count for less than one each.
    (hits, items), (other_hits, other_items) = (
        (round(rate.hits * rate.effective_items / rate.items), round(rate.effective_items)) for rate in (own, others)
    )
    return bool(hypergeom.sf(hits - 1, items + other_items, hits + other_hits, items) <= risk)


def errs_when_unsure(corpus: Corpus) -> bool:
    """Return whether the errors are the model's own. Those due to wrong labels have its usual confidence."""
    return lower_when_wrong([(case, case.chance(case.label)) for case in corpus.scored])


def lower_when_wrong(scores: Sequence[tuple[Case, float]]) -> bool:
    """Return whether wrong predictions clearly have lower scores than right ones, by Mann and Whitney's test."""
    from scipy.stats import mannwhitneyu

    rows = {case.group: (case.wrong, score) for case, score in scores if case.scored}.values()
    wrong, right = ([score for error, score in rows if error is side] for side in (True, False))
    return bool(wrong and right and mannwhitneyu(wrong, right, alternative="less").pvalue <= NOISE_RISK)


def describe(
    kind: FindingKind,
    cases: Sequence[Case],
    corpus: Corpus,
    *,
    occurrences: int,
    label: str | None = None,
    words: Sequence[str] = (),
    merged: bool = False,
    counted: Sequence[Case] | None = None,
) -> Finding:
    """Return the untested finding that the cases show.

    Where its words were chosen for their errors, `counted` are the cases that had no part in the choice.
    """
    cases = sorted(cases, key=lambda case: (not case.marked, case.item.correct is not False, case.instance.id))
    if kind not in (FindingKind.MISSED, FindingKind.SPURIOUS):
        cases.sort(key=lambda case: not case.wrong)
    examples: dict[str, str] = {}
    for case in cases:
        if len(examples) < _EXAMPLES:
            examples.setdefault(case.group, case.instance.id)
    by_label = Counter(case.label for case in cases if case.wrong) or Counter(case.label for case in cases)
    label = label or max(sorted(by_label), key=by_label.__getitem__)
    labels, phrase = {label, *(case.label for case in cases)}, (", " if merged else " ").join(words)
    if cases and words and not merged:
        phrase = "".join(phrases(cases[0].instance, sorted(cases[0].find(words))[: len(words)]))
    mistakes = Counter((case.label, case.truth) for case in cases if case.wrong)
    errors, others = error_rate(cases), error_rate(others_of(cases, corpus.scored))
    return Finding(
        kind=kind,
        label=label,
        labels=tuple(sorted(labels)),
        words=tuple(words),
        merged=merged,
        phrase=phrase,
        support=len(cases),
        occurrences=occurrences,
        judged=sum(bool(case.item.consensus.votes) for case in cases),
        errors=errors,
        class_errors=error_rate(case for case in corpus.scored if case.label in labels),
        other_errors=others,
        excess_errors=excess(errors if counted is None else error_rate(counted), others),
        mistaken_for={said: str(truth) for (said, truth), _ in reversed(mistakes.most_common())},
        examples=tuple(examples.values()),
        instance_ids=tuple(case.instance.id for case in cases),
    )
