"""The figures of a diagnosis, as `summary.json` holds them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.options import AnalysisOptions, Cut
from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.core.records import Dataset, Flag, FlagKind
from shouldknow.analysis.crowd.agreement import Agreement, measure_agreement
from shouldknow.analysis.evaluation.alignment import Baseline, GroupScores, ScoreTable
from shouldknow.analysis.evaluation.anchoring import Anchoring, measure_anchoring
from shouldknow.analysis.evaluation.global_cut import global_alignments
from shouldknow.analysis.evaluation.performance import Performance
from shouldknow.analysis.evaluation.plausibility import Plausibility
from shouldknow.analysis.evaluation.readiness import Readiness, readiness_of
from shouldknow.analysis.evaluation.sample import Coverage, Sample
from shouldknow.analysis.evaluation.slices import ClassFigures, Slice, by_class, by_metadata
from shouldknow.analysis.evaluation.weak_slices import WeakSlice, find_weak_slices
from shouldknow.analysis.findings.search import Findings
from shouldknow.analysis.flags.pipeline import Fit, suspicion
from shouldknow.analysis.flags.policy import upholds
from shouldknow.analysis.flags.wrong_reasons import Outcome
from shouldknow.analysis.label_quality.issues import LabelIssueSummary
from shouldknow.analysis.metrics.alignment import Band
from shouldknow.analysis.metrics.classification import confusion
from shouldknow.analysis.metrics.faithfulness import FaithfulnessCheck, check_faithfulness
from shouldknow.analysis.metrics.quotes import QuoteCheck, check_quotes
from shouldknow.analysis.risk import RiskSummary
from shouldknow.analysis.stats.sampling import sample_key

VERSION = 1


@dataclass(frozen=True)
class Counts:
    instances: int
    explained: int
    unexplained: int
    judged: int
    without_rationale: int
    correct: int
    incorrect: int
    flagged: int
    predicted: int = 0
    """Those with a prediction, whether explained or not."""
    highlighted: int = 0
    """Those on which someone has marked a word."""


@dataclass(frozen=True)
class FlagFigures:
    open: int
    reviewed: int
    upheld: int


@dataclass(frozen=True)
class WrongReasons:
    threshold: float
    held_out_cases: int
    held_out_flagged: float | None
    confirmed: int = 0
    """The items under the threshold whose test on the model bore that out."""
    refuted: int = 0
    """Those that it cleared, which have no flag."""
    unmoved: int = 0
    """Those where neither the model's words nor people's mattered. They have no flag either."""
    untested: int = 0


@dataclass(frozen=True)
class Summary:
    models: list[str]
    explainers: list[str]
    options: AnalysisOptions
    has_entities: bool
    counts: Counts
    readiness: Readiness | None
    performance: Performance
    coverage: Coverage
    """What `performance`, `classes`, `confusion` and the counts of right and wrong predictions rest on."""
    alignment: dict[str, GroupScores]
    floor: Baseline
    ceiling: Baseline
    global_cut: GroupScores
    bands: dict[Band, int]
    plausibility: tuple[Plausibility, ...]
    faithfulness: FaithfulnessCheck | None
    classes: dict[str, ClassFigures]
    confusion: dict[str, dict[str, int]]
    slices: dict[str, dict[str, Slice]]
    findings: Findings
    risk: RiskSummary
    label_issues: LabelIssueSummary
    flags: dict[FlagKind, FlagFigures]
    wrong_reasons: WrongReasons
    anchoring: Anchoring
    agreement: Agreement
    weak_slices: tuple[WeakSlice, ...] = ()
    no_precision: str = ""
    """Why the precision figures do not hold for the model's real use, where that is known."""
    quotes: QuoteCheck | None = None
    """For an LLM, in place of `faithfulness`."""
    without_confidence: int = 0
    """The predictions whose confidence is not measured."""
    shouldknow: int = VERSION


def summarise(
    dataset: Dataset,
    assessed: Sequence[Assessment],
    flags: Mapping[str, list[Flag]],
    *,
    options: AnalysisOptions,
    fitted: Fit,
    evaluation: Collection[str] | None,
    model: Classifier | None,
    findings: Findings,
    risk: RiskSummary,
    label_issues: LabelIssueSummary,
) -> Summary:
    """Return the figures of a diagnosis. `assessed` holds every item of the data set, with a prediction or without."""
    items = [item for item in assessed if item.explanation]
    assessed = [*items, *(item for item in assessed if not item.explanation)]
    table, sample = ScoreTable.of(items, options, fitted.state.skills), Sample.of(assessed)
    state, correct = fitted.state, sample.correct
    groups = {
        "all": table.scores(),
        "correct": table.scores([row for row, right in enumerate(correct) if right]),
        "incorrect": table.scores([row for row, right in enumerate(correct) if right is False]),
    }
    bands = Counter(item.alignment.band for item in items if item.alignment)
    explanations = [item.explanation for item in items if item.explanation]
    explained = sum(bool(explanation.weights) for explanation in explanations)
    outcomes = Counter(suspicion(item, state, options) for item in items)
    return Summary(
        models=sorted({explanation.model for explanation in explanations} - {""}),
        explainers=sorted({explanation.explainer for explanation in explanations} - {""}),
        options=options,
        has_entities=any(instance.entities for instance in dataset.instances),
        counts=Counts(
            instances=len(dataset.instances),
            explained=explained,
            unexplained=len(dataset.instances) - explained,
            judged=sum(bool(item.consensus.votes) for item in items),
            without_rationale=len(items) - groups["all"].items,
            correct=correct.count(True),
            incorrect=correct.count(False),
            flagged=len(flags),
            predicted=len(items),
            highlighted=sum(any(item.consensus.rationales) for item in items),
        ),
        readiness=readiness_of(assessed, evaluation, options),
        performance=Performance.of(sample.scored, options.negative_label),
        coverage=sample.coverage,
        alignment=groups,
        floor=groups["all"].floor,
        ceiling=groups["all"].ceiling,
        global_cut=groups["all"] if options.cut is Cut.GLOBAL else _under_global_cut(items, table, options),
        bands={band: bands[band] for band in Band},
        plausibility=fitted.plausibility,
        faithfulness=_faithfulness(items, model, options) if model else None,
        quotes=check_quotes(
            (i.instance, e) for i in items if (e := i.explanation) and e.label != options.negative_label
        ),
        without_confidence=sum(explanation.confidence is None for explanation in explanations),
        classes=by_class(items, sample, table, options.negative_label),
        confusion=confusion([s.reference for s in sample.scored], [s.predicted for s in sample.scored]),
        slices={
            key: by_metadata(key, assessed, table, flagged=flags, evaluation=evaluation, options=options)
            for key in options.by
        },
        findings=findings,
        risk=risk,
        label_issues=label_issues,
        flags=_flag_figures(dataset, flags),
        wrong_reasons=WrongReasons(
            state.wrong_reasons_below,
            state.held_out_cases,
            state.held_out_flagged,
            confirmed=outcomes[Outcome.CONFIRMED],
            refuted=outcomes[Outcome.REFUTED],
            unmoved=outcomes[Outcome.UNMOVED],
            untested=outcomes[Outcome.UNTESTED],
        ),
        anchoring=measure_anchoring(items, state.evidence),
        agreement=measure_agreement(dataset, options),
        weak_slices=find_weak_slices(items),
    )


def _under_global_cut(items: Sequence[Assessment], table: ScoreTable, options: AnalysisOptions) -> GroupScores:
    found = global_alignments(items, options.unit, every=False)
    return table.under(found.get(item.instance.id) for item in items).scores()


def _faithfulness(items: Sequence[Assessment], model: Classifier, options: AnalysisOptions) -> FaithfulnessCheck | None:
    positive = [(i.instance, e) for i in items if (e := i.explanation) and e.label != options.negative_label]
    positive = [(instance, explanation) for instance, explanation in positive if explanation.weights]
    return check_faithfulness(sorted(positive, key=lambda pair: sample_key(pair[0]))[: options.sample], model)


def _flag_figures(dataset: Dataset, flags: Mapping[str, list[Flag]]) -> dict[FlagKind, FlagFigures]:
    still_open = Counter(flag.kind for raised in flags.values() for flag in raised)
    outcomes = defaultdict(list)
    for verdict in dataset.verdicts:
        for kind in verdict.flags:
            outcomes[kind].append(upholds(verdict, kind, dataset.by_id[verdict.instance_id]))
    return {kind: FlagFigures(still_open[kind], len(outcomes[kind]), sum(outcomes[kind])) for kind in FlagKind}
