"""Testing a finding by intervention: an explanation only suggests what the model relies on."""

from collections.abc import Sequence
from random import Random

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.counterfactuals.edits import insert_word, remove_words
from shouldknow.analysis.findings.cases import Case, independent
from shouldknow.analysis.findings.probing import Probe, ProbeResult
from shouldknow.analysis.findings.records import Finding, FindingKind, FindingStatus, Intervention
from shouldknow.analysis.stats.intervals import mean_bounds
from shouldknow.analysis.stats.sampling import one_per_group

_ITEMS = 20
_RISK = 0.05
_MATTERS = 0.1
"""A change in probability that is worth calling an effect."""


def confirm(finding: Finding, cases: Sequence[Case], items: Sequence[Assessment], probe: Probe) -> Finding:
    """Return the finding with its status and effects. `cases` show it, and `items` are all that were explained."""
    cases = independent(cases, _ITEMS)
    if finding.kind is FindingKind.ENTITY_NAMES:
        swapped, removed = probe.swap_names(cases), probe.remove_rationale(cases)
        outcomes = [swapped, removed, probe.keep_rationale(cases)]
        confirmed = _beats(swapped, removed, direction=-1) if swapped else None
    else:
        removed = probe.edit(
            Intervention.REMOVE_PHRASE, cases, lambda case: remove_words(case.instance, case.find(finding.words))
        )
        other = probe.remove_other(cases, lambda case: case.find(finding.words))
        outcomes = [removed, other]
        if finding.kind is FindingKind.MISSED:
            confirmed = _changes_nothing(removed) if removed else None
        else:
            added, added_other = _insert(finding, cases, items, probe)
            outcomes += [added, added_other]
            confirmed = _beats(removed, other, direction=-1) or _beats(added, added_other, direction=1)
    status = (
        FindingStatus.UNTESTED
        if confirmed is None
        else FindingStatus.CONFIRMED
        if confirmed
        else FindingStatus.NOT_CONFIRMED
    )
    effects, trials = tuple(o.effect for o in outcomes if o), tuple(t for o in outcomes if o for t in o.trials)
    return finding.model_copy(update={"status": status, "effects": effects, "trials": trials})


def _beats(treated: ProbeResult | None, control: ProbeResult | None, *, direction: int) -> bool:
    """Return whether one intervention moves the probability in `direction` clearly further than another does."""
    if treated is None:
        return False
    baseline = control.shifts if control else {}
    gains = [direction * (shift - baseline.get(id, 0.0)) for id, shift in treated.shifts.items()]
    large = min(sum(gains) / len(gains), direction * treated.effect.shift) >= _MATTERS
    return large and mean_bounds(gains, risk=_RISK).low > 0


def _changes_nothing(removed: ProbeResult) -> bool:
    return mean_bounds([abs(shift) for shift in removed.shifts.values()], risk=_RISK).high < _MATTERS


def _insert(
    finding: Finding, cases: Sequence[Case], items: Sequence[Assessment], probe: Probe
) -> tuple[ProbeResult | None, ProbeResult | None]:
    """Add the phrase, and a control word, to other texts. That exposes a shortcut that removal can miss."""
    types = {case.instance.types for case in cases}
    others = (i.instance for i in items if i.explanation and i.explanation.label != finding.label)
    lacking = (i for i in others if i.types in types and finding.words[0] not in map(str.lower, i.words))
    hosts, rng = one_per_group(lacking, _ITEMS, lambda instance: instance), Random(0)
    places = [rng.randint(0, len(host.words)) for host in hosts]
    unmarked = [c.words[p] for c in cases for p in c.context if p not in c.marked and c.words[p] not in finding.words]

    def add(intervention: Intervention, words: Sequence[str]) -> ProbeResult | None:
        edits = [insert_word(host, rng.choice(words), place) for host, place in zip(hosts, places, strict=True)]
        return probe.run(intervention, hosts, edits, towards=finding.label)

    return add(Intervention.INSERT_PHRASE, [finding.phrase]), add(Intervention.INSERT_OTHER, unmarked or ["the"])
