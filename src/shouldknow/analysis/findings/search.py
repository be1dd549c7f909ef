"""What the model knows and lacks: causes proposed from the data, tested on the model where there is one, and ranked."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.answers import probe_budget
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.findings.behaviour import brittleness, direction, negation, other_target
from shouldknow.analysis.findings.cases import Case, cases_of, explained_by_label, independent
from shouldknow.analysis.findings.corpus import Corpus
from shouldknow.analysis.findings.highlights import from_highlights
from shouldknow.analysis.findings.inflections import stem, stems
from shouldknow.analysis.findings.probing import Probe
from shouldknow.analysis.findings.ranking import accounted_for, rank
from shouldknow.analysis.findings.records import Effect, Finding, FindingKind, FindingStatus, Knowledge, Reliance
from shouldknow.analysis.findings.reliance import find_triggers, relied_on
from shouldknow.analysis.findings.signal import marks_are_informative
from shouldknow.analysis.findings.vocabulary import collect_knowledge
from shouldknow.analysis.findings.words import WordSearch
from shouldknow.analysis.stats.intervals import Rate
from shouldknow.analysis.stats.sampling import sample_key

_MOST_ITEMS = 20_000
_BEHAVIOURS = (other_target.search, direction.search, negation.search, brittleness.search)
_NO_ERRORS = Rate.of([])


@dataclass(frozen=True)
class Findings:
    ranked: tuple[Finding, ...]
    """Those that cost errors, then notes, then those that a test refuted; in each, confirmed and costliest first."""
    knowledge: tuple[Knowledge, ...]
    informative: bool
    """Whether people's marks can be told from random ones. If not, no finding rests on them."""
    exhaustive: bool
    sample: int | None
    """How many items the counts rest on, if there were too many to use them all."""
    interventions: dict[str, tuple[Effect, ...]]
    """On a sample of `correct` and of `incorrect` predictions. Empty without a model."""
    accounted_for: Rate = _NO_ERRORS
    """The share of the errors that show one of the `causes`, other than a note."""
    relied_on: tuple[Reliance, ...] = ()
    behaviour: tuple[Effect, ...] = ()
    """What each edit of meaning or of spelling does to the answers, whether or not that made a finding."""
    split: bool = False
    """Whether there were enough groups to propose findings without the half that confirms them."""
    budget: int = 0
    probes: int = 0
    """The changed texts that the model was asked about."""
    failed_probes: int = 0
    """Those for which it gave no answer."""

    @property
    def causes(self) -> list[Finding]:
        """The confirmed findings or, where none could be tested, all."""
        return [f for f in self.ranked if f.status is FindingStatus.CONFIRMED or not self.probes]

    def ranks_by_instance(self) -> dict[str, list[int]]:
        """Return the findings that each instance shows, counted from 1."""
        ranks: dict[str, list[int]] = {}
        for place, finding in enumerate(self.ranked, 1):
            for id in finding.instance_ids:
                ranks.setdefault(id, []).append(place)
        return ranks


def find(
    items: Sequence[Assessment],
    options: AnalysisOptions,
    *,
    exhaustive: bool = True,
    model: Classifier | None = None,
    memorised: bool = False,
) -> Findings:
    """Find and rank the causes of the items' errors, and with `model` test them. Items need no weights and no marks.

    `memorised` is for a repair from the model's own training data, where it makes few errors: a word alone then needs
    only uses with other labels, and to flip other texts.
    """
    sampled = len(items) > _MOST_ITEMS
    if sampled:
        items = sorted(items, key=lambda item: (not item.consensus.votes, sample_key(item.instance)))[:_MOST_ITEMS]
    corpus = Corpus(cases_of(items), options.negative_label, exhaustive=exhaustive)
    explained = explained_by_label(corpus.cases, options.negative_label)
    everything = [case for of_class in explained.values() for case in of_class]
    informative, probe = marks_are_informative(corpus.positive), _probe(model, items, options)

    def spending(share: float) -> AbstractContextManager[None]:
        return probe.spending(share) if probe else nullcontext()

    with spending(0.1):
        interventions = _interventions(everything, options.sample, probe) if probe else {}
    with spending(0.25):
        found = from_highlights(explained, corpus, options.unit, probe) if informative else []
    behaviours = []
    with spending(0.4):
        for search in _BEHAVIOURS:
            with spending(0.5):
                behaviours.append(search(corpus, probe))
    found += [behaviour.finding for behaviour in behaviours if behaviour.finding]
    words, reliance = WordSearch(corpus, informative=informative, memorised=memorised), []
    if probe:
        with spending(0.75):
            triggers = find_triggers(corpus, probe)
        with spending(0.2):
            reliance = relied_on(triggers, corpus, probe)
        spurious = (f for f in found if f.kind is FindingKind.SPURIOUS and f.status is FindingStatus.CONFIRMED)
        known = {(root, finding.label) for finding in spurious for root in stems(finding.words)}
        found += words.findings([t for t in triggers if (stem(t.word), t.label) not in known], probe)
    elif informative:
        found += words.untested()
    findings = Findings(
        ranked=tuple(rank(found, corpus)),
        knowledge=tuple(collect_knowledge(explained, options.negative_label)),
        informative=informative,
        exhaustive=exhaustive,
        sample=len(items) if sampled else None,
        interventions=interventions,
        relied_on=tuple(reliance),
        behaviour=tuple(effect for behaviour in behaviours for effect in behaviour.effects),
        split=corpus.split,
        budget=probe.budget if probe else 0,
        probes=len(probe.asked) if probe else 0,
        failed_probes=len(probe.failed) if probe else 0,
    )
    return replace(findings, accounted_for=accounted_for(findings.causes, corpus))


def _probe(model: Classifier | None, items: Sequence[Assessment], options: AnalysisOptions) -> Probe | None:
    metered = probe_budget(model)
    budget = options.probes if metered is None else min(options.probes, metered)
    return Probe(model, [item.instance for item in items], budget) if model and options.sample and budget else None


def _interventions(cases: Sequence[Case], most: int, probe: Probe) -> dict[str, tuple[Effect, ...]]:
    """Return what moves right and wrong predictions: other names, people's words, or as many other words."""
    found, most = {}, min(most, probe.left // 8)
    for name, correct in (("correct", True), ("incorrect", False)):
        if sample := independent((case for case in cases if case.marked and case.item.correct is correct), most):
            results = (
                probe.swap_names(sample),
                probe.remove_rationale(sample),
                probe.remove_other(sample, lambda case: set(case.marked)),
                probe.keep_rationale(sample),
            )
            found[name] = tuple(result.effect for result in results if result)
    return found
