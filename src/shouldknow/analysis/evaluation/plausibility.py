"""How a model's highlights compare with a person's, under each way of cutting its weights, on held-out items."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, permutations

import numpy as np

from shouldknow.analysis.core.options import AnalysisOptions, Cut, Unit
from shouldknow.analysis.core.records import Dataset, Explanation
from shouldknow.analysis.crowd.aggregation import CrowdSkills, aggregate
from shouldknow.analysis.evaluation.global_cut import best_outside, counts_at, thresholds_for
from shouldknow.analysis.metrics.alignment import Scope
from shouldknow.analysis.metrics.cuts import CutRule, EvidenceRule, Ranking
from shouldknow.analysis.metrics.overlap import f1_of, mean
from shouldknow.analysis.metrics.units import has_sentences, in_unit, units_marked
from shouldknow.analysis.stats.bootstrap import mean_estimate
from shouldknow.analysis.stats.intervals import Interval
from shouldknow.analysis.stats.sampling import fold_of, groups_of, panel, sample_key

MOST_CASES = 2000
_ENOUGH_GROUPS = 30
"""With fewer, the winner would be luck, and pre-fill keeps the default rule."""
_MOST_SELECTED = 2
"""Times what people mark. F1 alone would have a weak explainer pre-fill the whole text."""
_TOP_K = (*range(1, 11), 12, 15, 20, 30, 50, 75, 100, 150, 200)
_MASS = tuple(n / 20 for n in range(1, 21))

_Marks = frozenset[int]


@dataclass(frozen=True)
class CutScore:
    """Context F1 against the combined rationale, with the setting fitted on the other folds."""

    cut: str
    setting: str
    """As fitted on all the items."""
    f1: float
    interval: Interval | None


@dataclass(frozen=True)
class Concord:
    """One set of highlights against one annotator's at a time, without entities or punctuation."""

    items: int
    f1: float | None
    kappa: float | None


@dataclass(frozen=True)
class Plausibility:
    unit: Unit
    items: int
    cuts: tuple[CutScore, ...]
    rule: EvidenceRule
    """The one that did best, of those that need no human rationale."""
    model_with_people: Concord
    people_with_people: Concord


@dataclass(frozen=True)
class _Case:
    scope: Scope
    rationales: list[_Marks]
    source: tuple[str, str]


@dataclass(frozen=True)
class _Fit:
    rule: EvidenceRule
    held_out_rules: list[EvidenceRule]
    held_out_f1: list[float]


def plausibility_by_unit(
    dataset: Dataset, explanations: Mapping[str, Explanation], options: AnalysisOptions, skills: CrowdSkills
) -> tuple[Plausibility, ...]:
    """Measure plausibility by word, and by sentence too where the texts have several."""
    units = list(Unit) if options.unit is Unit.SENTENCE or has_sentences(dataset.instances) else [Unit.WORD]
    return tuple(
        found for unit in units if (found := measure_plausibility(dataset, explanations, options, skills, unit))
    )


def measure_plausibility(
    dataset: Dataset, explanations: Mapping[str, Explanation], options: AnalysisOptions, skills: CrowdSkills, unit: Unit
) -> Plausibility | None:
    """Score each cut on the items whose positive label people and the model agree on. None if there are none."""
    cases = list(islice(_cases(dataset, explanations, options, skills, unit), MOST_CASES))
    if not cases:
        return None
    scopes = [case.scope for case in cases]
    groups = groups_of(scope.ranking.instance for scope in scopes)
    fits = _fit_rules(scopes, unit)
    contenders = list(fits.values()) if len(set(groups)) >= _ENOUGH_GROUPS else [fits["default"]]
    contenders.sort(key=lambda fit: -round(sum(fit.held_out_f1), 9))
    winner, rule = contenders[0], contenders[0].rule
    if rule.cut is Cut.GLOBAL:
        rule = rule.model_copy(update={"source": cases[0].source, "otherwise": contenders[1].rule})
    rows = [(name, str(fit.rule), fit.held_out_f1) for name, fit in fits.items()]
    rows.append((Cut.BEST.value, "fitted to each item's own rationale", [s.score(CutRule()).f1 for s in scopes]))
    given = [
        frozenset(s.ranking.order[: r.count(s.ranking)]) for s, r in zip(scopes, winner.held_out_rules, strict=True)
    ]
    return Plausibility(
        unit=unit,
        items=len(cases),
        cuts=tuple(
            CutScore(name, setting, mean(f1) or 0, mean_estimate(f1, groups).interval) for name, setting, f1 in rows
        ),
        rule=rule,
        model_with_people=_concord(
            scopes, [[(own, marks) for marks in case.rationales] for own, case in zip(given, cases, strict=True)]
        ),
        people_with_people=_concord(scopes, [list(permutations(panel(case.rationales), 2)) for case in cases]),
    )


def _cases(
    dataset: Dataset, explanations: Mapping[str, Explanation], options: AnalysisOptions, skills: CrowdSkills, unit: Unit
) -> Iterator[_Case]:
    for instance in sorted((i for i in dataset.instances if i.id in explanations), key=sample_key):
        explanation = explanations[instance.id]
        judgments = in_unit(instance, dataset.judgments_of(instance.id), unit)
        if not (judgments and explanation.weights) or explanation.label == options.negative_label:
            continue
        consensus = aggregate(judgments, options=options, skills=skills, verdicts=dataset.verdicts_of(instance.id))
        ranking = Ranking.of_evidence(instance, explanation, unit)
        marks = (consensus.rationale, *consensus.rationales)
        human, *own = (units_marked(instance, words.difference(ranking.left_out), unit) for words in marks)
        if human and explanation.label in consensus.top_labels:
            yield _Case(Scope(human, ranking), own, (explanation.model, explanation.explainer))


def _fit_rules(scopes: Sequence[Scope], unit: Unit) -> dict[str, _Fit]:
    folds, thresholds = [fold_of(scope.ranking.instance) for scope in scopes], thresholds_for(scopes)
    settings = {None: (0,), Cut.GLOBAL: thresholds, Cut.TOP_K: _TOP_K, Cut.MASS: _MASS}
    fits = {}
    for cut, values in settings.items():
        rules = [EvidenceRule(unit=unit, cut=cut, value=value) for value in values]
        if cut is Cut.GLOBAL:
            counts = [counts_at(scope, thresholds) for scope in scopes]
        else:
            counts = [[rule.count(scope.ranking) for rule in rules] for scope in scopes]
        # Each list of settings runs from few units to many.
        tried = max(1, int((np.sum(counts, axis=0) <= _MOST_SELECTED * sum(len(s.human) for s in scopes)).sum()))
        f1 = np.array([scope.f1(row[:tried]) for scope, row in zip(scopes, counts, strict=True)])
        columns = np.take(best_outside(f1, folds), folds)
        fits[cut.value if cut else "default"] = _Fit(
            rules[int(f1.sum(axis=0).round(9).argmax())],
            [rules[column] for column in columns],
            f1[np.arange(len(scopes)), columns].tolist(),
        )
    return fits


def _concord(scopes: Sequence[Scope], pairs: Sequence[Sequence[tuple[_Marks, _Marks]]]) -> Concord:
    """Return the mean F1 over items, and Cohen's κ over all their pairs and units together."""
    f1 = [mean(f1_of(a, b) for a, b in of_item if a or b) for of_item in pairs]
    counts = [
        (len(a), len(b), len(a ^ b), scope.ranking.size)
        for scope, of_item in zip(scopes, pairs, strict=True)
        for a, b in of_item
    ]
    first, second, differing, units = np.array(counts).reshape(-1, 4).sum(axis=0).tolist()
    by_chance = first + second - 2 * first * second / units if units else 0
    return Concord(sum(map(bool, pairs)), mean(f1), 1 - differing / by_chance if by_chance else None)
