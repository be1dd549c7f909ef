"""What the model knows and lacks: patterns in its unknowns, ranked, and tested on the model where there is one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.options import AnalysisOptions, Unit
from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.core.text import phrases
from shouldknow.analysis.evaluation.sample import Sample
from shouldknow.analysis.findings.cases import Case, cases_by_label, independent
from shouldknow.analysis.findings.confirmation import confirm
from shouldknow.analysis.findings.patterns import Pattern, missed_phrases, reliance_on_names, spurious_words
from shouldknow.analysis.findings.probing import Probe
from shouldknow.analysis.findings.records import Effect, Finding, FindingKind, FindingStatus, Knowledge
from shouldknow.analysis.findings.signal import marks_are_informative
from shouldknow.analysis.findings.vocabulary import collect_knowledge
from shouldknow.analysis.stats.intervals import Rate
from shouldknow.analysis.stats.sampling import sample_key

_FALSE_DISCOVERIES = 0.05
_MOST_ITEMS = 20_000
_LISTED = 50
_TESTED = 20
_EXAMPLES = 3
_RIGHT_BY_LUCK = 0.25
"""What a correct prediction that shows a finding adds to its rank, beside 1 for an error."""


@dataclass(frozen=True)
class Findings:
    ranked: tuple[Finding, ...]
    """Confirmed ones first, then untested, then those that a test did not bear out; in each, the costliest first."""
    knowledge: tuple[Knowledge, ...]
    informative: bool
    """Whether people's marks can be told from random ones. If not, there are no findings."""
    exhaustive: bool
    sample: int | None
    """How many items the counts rest on, if there were too many to use them all."""
    interventions: dict[str, tuple[Effect, ...]]
    """On a sample of `correct` and of `incorrect` predictions. Empty without a model."""

    def ranks_by_instance(self) -> dict[str, list[int]]:
        """Return the findings that each instance shows, counted from 1."""
        ranks: dict[str, list[int]] = {}
        for rank, finding in enumerate(self.ranked, 1):
            for id in finding.instance_ids:
                ranks.setdefault(id, []).append(rank)
        return ranks


def find(
    items: Sequence[Assessment], options: AnalysisOptions, *, exhaustive: bool = True, model: Classifier | None = None
) -> Findings:
    """Find and rank the patterns in the items, and with `model` test the leading ones."""
    sampled = len(items) > _MOST_ITEMS
    if sampled:
        items = sorted(items, key=lambda item: (not item.consensus.votes, sample_key(item.instance)))[:_MOST_ITEMS]
    cases = cases_by_label(items, options)
    everything = [case for of_class in cases.values() for case in of_class]
    informative = marks_are_informative(everything)
    found = _discover(cases, options, exhaustive=exhaustive) if informative else []
    interventions = {}
    if model is not None and options.sample:
        probe = Probe(model, [item.instance for item in items])
        testable = [n for n, (finding, _) in enumerate(found) if finding.label in probe.labels]
        for n in testable[:_TESTED]:
            found[n] = confirm(*found[n], items, probe), found[n][1]
        for name, correct in (("correct", True), ("incorrect", False)):
            sample = independent((c for c in everything if c.marked and c.item.correct is correct), options.sample)
            if sample:
                interventions[name] = _intervene(sample, probe)
    ranked = sorted((finding for finding, _ in found), key=lambda finding: list(FindingStatus).index(finding.status))
    return Findings(
        tuple(ranked),
        tuple(collect_knowledge(cases, options.negative_label)),
        informative,
        exhaustive,
        len(items) if sampled else None,
        interventions,
    )


def _discover(
    cases: Mapping[str, Sequence[Case]], options: AnalysisOptions, *, exhaustive: bool
) -> list[tuple[Finding, Sequence[Case]]]:
    # Someone who marks whole sentences does not claim that each word in them matters.
    searches = [spurious_words, reliance_on_names] + [missed_phrases] * (options.unit is Unit.WORD)
    patterns = _beyond_chance([p for of_class in cases.values() for search in searches for p in search(of_class)])
    class_errors = {label: _errors(of_class) for label, of_class in cases.items()}
    found: list[tuple[Finding, Sequence[Case]]] = []
    for pattern in sorted(patterns, key=lambda p: (-_cost(p), -len(p.words), p.words, p.cases[0].label)):
        finding = _finding(pattern, class_errors[pattern.cases[0].label])
        # Where people marked only some evidence, their silence is not enough: the word must also go with errors.
        goes_with_errors = finding.errors.interval.low > (finding.class_errors.value or 0)
        if pattern.kind is FindingKind.SPURIOUS and not (exhaustive or goes_with_errors):
            continue
        if not any(_repeats(finding, earlier) for earlier, _ in found):
            found.append((finding, pattern.cases))
        if len(found) == _LISTED:
            break
    return found


def _beyond_chance(patterns: Sequence[Pattern]) -> list[Pattern]:
    """Return those that hold, and pass Benjamini and Hochberg's limit on false discoveries."""
    from scipy.stats import false_discovery_control

    adjusted = false_discovery_control([pattern.chance for pattern in patterns])
    return [pattern for pattern, q in zip(patterns, adjusted, strict=True) if pattern.holds and q <= _FALSE_DISCOVERIES]


def _cost(pattern: Pattern) -> float:
    """Return a pattern's harm, scaled by how regularly it shows, or the commonest words would always lead."""
    harm = sum(1 if case.item.correct is False else _RIGHT_BY_LUCK for case in pattern.cases)
    return harm * len(pattern.cases) / pattern.occurrences


def _repeats(finding: Finding, earlier: Finding) -> bool:
    """Return whether two findings are parts of one phrase, mostly in the same items."""
    if (finding.kind, finding.label) != (earlier.kind, earlier.label) or set(finding.words).isdisjoint(earlier.words):
        return False
    return 2 * len(set(finding.instance_ids).intersection(earlier.instance_ids)) > finding.support


def _errors(cases: Sequence[Case]) -> Rate:
    scored = Sample.of([case.item for case in cases]).scored
    return Rate.of((item.predicted != item.reference, item.group) for item in scored)


def _finding(pattern: Pattern, class_errors: Rate) -> Finding:
    cases = sorted(pattern.cases, key=lambda case: (not case.marked, case.item.correct is not False, case.instance.id))
    examples: dict[str, str] = {}
    for case in cases:
        if len(examples) < _EXAMPLES:
            examples.setdefault(case.group, case.instance.id)
    first = sorted(cases[0].find(pattern.words))[: len(pattern.words)] if pattern.words else []
    return Finding(
        kind=pattern.kind,
        label=cases[0].label,
        words=pattern.words,
        phrase="".join(phrases(cases[0].instance, first)),
        support=len(cases),
        occurrences=pattern.occurrences,
        errors=_errors(cases),
        class_errors=class_errors,
        examples=tuple(examples.values()),
        instance_ids=tuple(case.instance.id for case in cases),
    )


def _intervene(cases: Sequence[Case], probe: Probe) -> tuple[Effect, ...]:
    outcomes = (
        probe.swap_names(cases),
        probe.remove_rationale(cases),
        probe.remove_other(cases, lambda case: set(case.marked)),
        probe.keep_rationale(cases),
    )
    return tuple(outcome.effect for outcome in outcomes if outcome)
