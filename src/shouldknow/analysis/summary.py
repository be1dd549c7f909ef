"""The figures of a diagnosis, as `summary.json` holds them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from shouldknow.analysis.alignment import Alignment, Band
from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.calibration import Calibration
from shouldknow.analysis.crowd.agreement import Agreement, measure_agreement
from shouldknow.analysis.crowd.consensus import voting
from shouldknow.analysis.flags import upholds
from shouldknow.analysis.options import AnalysisOptions
from shouldknow.analysis.overlap import Overlap, mean, pairwise_f1
from shouldknow.analysis.records import Dataset, Flag, FlagKind, Origin

VERSION = 1


@dataclass(frozen=True)
class Yardstick:
    f1: float | None
    context_f1: float | None


@dataclass(frozen=True)
class Scores:
    """Means over instances."""

    items: int
    precision: float | None
    recall: float | None
    f1: float | None
    context_items: int
    context_f1: float | None
    floor: Yardstick

    @classmethod
    def of(cls, alignments: Sequence[Alignment]) -> "Scores":
        contexts = [alignment.context for alignment in alignments if alignment.context]
        return cls(
            items=len(alignments),
            precision=mean(a.words.precision for a in alignments),
            recall=mean(a.words.recall for a in alignments),
            f1=mean(a.words.f1 for a in alignments),
            context_items=len(contexts),
            context_f1=mean(context.f1 for context in contexts),
            floor=Yardstick(mean(a.words.floor for a in alignments), mean(c.floor for c in contexts)),
        )


@dataclass(frozen=True)
class GroupScores(Scores):
    ceiling: Yardstick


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


@dataclass(frozen=True)
class FlagFigures:
    open: int
    reviewed: int
    upheld: int


@dataclass(frozen=True)
class OriginFigures:
    """How far single judgments agree with the model, on its label and on the words it would pre-fill."""

    judgments: int
    label_agreement: float | None
    context_f1: float | None


@dataclass(frozen=True)
class Anchoring:
    by_origin: dict[Origin, OriginFigures]
    prefilled: OriginFigures
    label_difference: float | None
    """Pre-filled less blind."""
    context_f1_difference: float | None


@dataclass(frozen=True)
class WrongReasons:
    threshold: float
    held_out_cases: int
    held_out_flagged: float | None


@dataclass(frozen=True)
class Summary:
    models: list[str]
    explainers: list[str]
    options: AnalysisOptions
    counts: Counts
    alignment: dict[str, GroupScores]
    floor: Yardstick
    ceiling: Yardstick
    global_cut: Scores
    bands: dict[Band, int]
    flags: dict[FlagKind, FlagFigures]
    wrong_reasons: WrongReasons
    anchoring: Anchoring
    agreement: Agreement
    shouldknow: int = VERSION


def summarise(
    dataset: Dataset,
    items: Sequence[Assessment],
    flags: Mapping[str, list[Flag]],
    under_global_cut: Sequence[Alignment],
    *,
    options: AnalysisOptions,
    calibration: Calibration,
) -> Summary:
    groups = {
        "all": _group_scores(items),
        "correct": _group_scores([item for item in items if item.correct]),
        "incorrect": _group_scores([item for item in items if item.correct is False]),
    }
    bands = Counter(item.alignment.band for item in items if item.alignment)
    explanations = [item.explanation for item in items if item.explanation]
    return Summary(
        models=sorted({explanation.model for explanation in explanations} - {""}),
        explainers=sorted({explanation.explainer for explanation in explanations} - {""}),
        options=options,
        counts=Counts(
            instances=len(dataset.instances),
            explained=len(items),
            unexplained=len(dataset.instances) - len(items),
            judged=sum(bool(item.consensus.votes) for item in items),
            without_rationale=sum(item.alignment is None for item in items),
            correct=sum(item.correct is True for item in items),
            incorrect=sum(item.correct is False for item in items),
            flagged=len(flags),
        ),
        alignment=groups,
        floor=groups["all"].floor,
        ceiling=groups["all"].ceiling,
        global_cut=Scores.of(under_global_cut),
        bands={band: bands[band] for band in Band},
        flags=_flag_figures(dataset, flags),
        wrong_reasons=WrongReasons(
            calibration.wrong_reasons_below, calibration.held_out_cases, calibration.held_out_flagged
        ),
        anchoring=_anchoring(items),
        agreement=measure_agreement(dataset, options),
    )


def _group_scores(items: Sequence[Assessment]) -> GroupScores:
    aligned = [(item, item.alignment) for item in items if item.alignment]
    ceiling = Yardstick(
        mean(pairwise_f1(item.consensus.rationales) for item, _ in aligned),
        mean(
            pairwise_f1(item.consensus.rationales, without=item.instance.entity_words)
            for item, alignment in aligned
            if alignment.context
        ),
    )
    return GroupScores(**vars(Scores.of([alignment for _, alignment in aligned])), ceiling=ceiling)


def _flag_figures(dataset: Dataset, flags: Mapping[str, list[Flag]]) -> dict[FlagKind, FlagFigures]:
    still_open = Counter(flag.kind for raised in flags.values() for flag in raised)
    outcomes = defaultdict(list)
    for verdict in dataset.verdicts:
        for kind in verdict.flags:
            outcomes[kind].append(upholds(verdict, kind, dataset.by_id[verdict.instance_id]))
    return {kind: FlagFigures(still_open[kind], len(outcomes[kind]), sum(outcomes[kind])) for kind in FlagKind}


def _anchoring(items: Sequence[Assessment]) -> Anchoring:
    rows: dict[Origin, list[tuple[bool, float | None]]] = defaultdict(list)
    for item in items:
        assert item.explanation is not None
        for judgment in voting(item.judgments):
            marked = judgment.highlights - item.instance.entity_words
            words = Overlap.of(marked, item.evidence).f1 if marked else None
            rows[judgment.origin].append((judgment.label == item.explanation.label, words))

    def figures(*origins: Origin) -> OriginFigures:
        chosen = [row for origin in origins for row in rows.get(origin, ())]
        return OriginFigures(len(chosen), mean(label for label, _ in chosen), mean(f1 for _, f1 in chosen))

    def difference(a: float | None, b: float | None) -> float | None:
        return None if a is None or b is None else a - b

    prefilled, blind = figures(Origin.EDITED, Origin.ACCEPTED), figures(Origin.BLIND)
    return Anchoring(
        by_origin={origin: figures(origin) for origin in Origin if origin in rows},
        prefilled=prefilled,
        label_difference=difference(prefilled.label_agreement, blind.label_agreement),
        context_f1_difference=difference(prefilled.context_f1, blind.context_f1),
    )
