"""A test for each confirmed finding and each upheld flag."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.records import Decision, FlagKind, Instance, Verdict
from shouldknow.analysis.core.suite import Suite, SuiteCase, SuiteTest
from shouldknow.analysis.counterfactuals.edits import Names, insert_word, remove_words, swap_entities
from shouldknow.analysis.findings import Finding, FindingStatus
from shouldknow.analysis.flags.policy import upholds

_MOST_TOLERATED = 0.25
_MOST_ERRORS = 20
_CONTROLS = 10
_CONTROLS_NAME = "controls"
_ENDINGS = ("...", "--")
"""Marks that say nothing. `repair` adds none, so no text that ends in one is among its counter-examples."""


def build_suite(items: Sequence[Assessment], findings: Sequence[Finding], *, doubtful: Collection[str] = ()) -> Suite:
    """Return the tests that a model passes once these faults are fixed.

    No case is an item of the data, or rests on one of the `doubtful` labels.
    """
    by_id = {item.instance.id: item for item in items}
    tests = [_of_finding(f, by_id, doubtful) for f in findings if f.status is FindingStatus.CONFIRMED]
    if upheld := [(item, verdict) for item in items if (verdict := _upheld(item))]:
        names = Names(item.instance for item in items)
        tests += [_of_flag(item, verdict, names) for item, verdict in upheld]
    tests = [test for test in (*tests, _controls(tests, items)) if test.cases]
    said = (item.explanation for item in items if item.explanation)
    labels = {item.reference.label for item in items} | {label for e in said for label in (e.label, *e.probabilities)}
    labels |= {case.label for test in tests for case in test.cases}
    return Suite(tuple(tests), tuple(sorted(filter(None, labels))))


def tests_of(suite: Suite, finding: Finding) -> tuple[SuiteTest, ...]:
    """Return a finding's test and its share of the controls, or nothing if the suite has no test of it."""
    by_name = {test.name: test for test in suite.tests}
    if (own := by_name.get(_name_of(finding))) is None:
        return ()
    forbidden, controls = {case.label for case in own.cases if not case.expected}, by_name.get(_CONTROLS_NAME)
    cases = tuple(case for case in controls.cases if case.label in forbidden) if controls else ()
    return (own, replace(controls, cases=cases)) if controls and cases else (own,)


def _name_of(finding: Finding) -> str:
    return f"{finding.kind}-{finding.id}"


def _of_finding(finding: Finding, items: Mapping[str, Assessment], doubtful: Collection[str]) -> SuiteTest:
    """Return a test that the diagnosed model fails: of the finding's edits or, if it got those right, of its errors."""
    name, trials = _name_of(finding), [t for t in finding.trials if t.original_id not in doubtful]
    if failing := sum(not trial.held for trial in trials):
        cases = tuple(SuiteCase(trial.instance, trial.label, trial.expected, trial.original_id) for trial in trials)
        return SuiteTest(name, cases, finding.claim, min(round(failing / len(trials) / 2, 2), _MOST_TOLERATED))
    errors = [items[id] for id in finding.instance_ids if id not in doubtful and items[id].correct is False]
    copies = (
        SuiteCase(_ended(item.instance, _ENDINGS[0]), str(item.reference.label), True, item.instance.id)
        for item in errors[:_MOST_ERRORS]
    )
    return SuiteTest(name, tuple(copies), finding.claim, _MOST_TOLERATED)


def _controls(tests: Sequence[SuiteTest], items: Sequence[Assessment]) -> SuiteTest:
    """Return easy cases of each label that another case forbids, or a model could pass by never giving it."""
    forbidden = sorted({case.label for test in tests for case in test.cases if not case.expected})
    right = [(e, i.instance) for i in items if (e := i.explanation) and i.correct] if forbidden else []
    right.sort(key=lambda pair: (-(pair[0].confidence or 0), pair[1].id))
    cases = (
        SuiteCase(_ended(instance, _ENDINGS[1]), label, True, instance.id)
        for label in forbidden
        for instance in [instance for said, instance in right if said.label == label][:_CONTROLS]
    )
    about = "Plain cases that the diagnosed model gets right, and that a fix must not lose."
    return SuiteTest(_CONTROLS_NAME, tuple(cases), about, _MOST_TOLERATED)


def _upheld(item: Assessment) -> Verdict | None:
    """Return the item's last verdict, if that found a fault and left the item with a label."""
    if not item.verdicts or item.reference.label is None:
        return None
    verdict = item.verdicts[-1]
    kinds = verdict.flags or (FlagKind.MODEL_DISAGREES,)
    return verdict if any(upholds(verdict, kind, item.instance) for kind in kinds) else None


def _of_flag(item: Assessment, verdict: Verdict, names: Names) -> SuiteTest:
    """`repair` teaches the item itself, so the test is made of changed copies."""
    instance, label, rationale = item.instance, str(item.reference.label), item.reference.rationale
    about, bases = f"Review settled item {instance.id} as {label}.", [instance]
    if verdict.decision is Decision.MODEL_WRONG and verdict.model_label == label:
        about = f"Review found that the model said {label} of item {instance.id} for the wrong reasons."
        wrong = verdict.model_words - item.consensus.marked_by_anyone - rationale
        if rationale and wrong and (without := remove_words(instance, wrong)):
            bases.append(without.instance)
    cases = (SuiteCase(copy, label, True, instance.id) for copy in _copies(bases, names))
    return SuiteTest(f"item-{instance.id}", tuple(cases), about)


def _copies(bases: Iterable[Instance], names: Names) -> Iterator[Instance]:
    for base in bases:
        # A target's name is part of what is judged, while a relation holds whoever is named.
        swapped = swap_entities(base, names) if base.object else None
        for text, ending in zip((base, swapped.instance if swapped else base), _ENDINGS, strict=True):
            yield _ended(text, ending)


def _ended(instance: Instance, ending: str) -> Instance:
    return insert_word(instance, ending, instance.word_count).instance
