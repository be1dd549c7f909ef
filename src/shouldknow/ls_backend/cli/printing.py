"""Results as a person reads them in a terminal."""

from collections.abc import Sequence

from shouldknow.analysis.core.wording import counted, number, percent
from shouldknow.analysis.crowd.agreement import Agreement
from shouldknow.analysis.diagnosis.conclusions import conclude
from shouldknow.analysis.diagnosis.summary import Summary
from shouldknow.analysis.evaluation.explainers import ExplainerRanking
from shouldknow.analysis.evaluation.held_out import HeldOutScores
from shouldknow.analysis.evaluation.readiness import Readiness
from shouldknow.analysis.evaluation.slices import Slice
from shouldknow.analysis.report.page import share
from shouldknow.analysis.stats.bootstrap import Estimate
from shouldknow.ls_backend.cli.table import print_table


def print_agreement(figures: Agreement) -> None:
    """Print the agreement figures, and those of each annotator."""
    annotators, words = counted(figures.annotators, "annotator"), counted(figures.words, "word")
    print(f"{counted(figures.judgments, 'judgment')} of {counted(figures.items, 'item')} by {annotators}.")
    print(f"Of {words}, anyone highlighted {figures.words_any:,} and all did {figures.words_all:,}.")
    print(f"Labels: α {number(figures.label_alpha)}, κ {number(figures.label_kappa)}, {figures.ties} tied")
    print(
        f"Words:  α {number(figures.word_alpha)}, κ {number(figures.word_kappa)}, "
        f"pairwise F1 {number(figures.pairwise_f1)}"
    )
    if figures.sentence_f1 is not None:
        print(
            f"Sentences: α {number(figures.sentence_alpha)}, κ {number(figures.sentence_kappa)}, "
            f"pairwise F1 {number(figures.sentence_f1)}"
        )
    compared = {"labels against gold": figures.gold}
    if expert := figures.expert:
        compared |= {
            f"labels against {expert.name}": expert.labels,
            f"words against {expert.name}": expert.words,
        }
    for name, c in compared.items():
        if c:
            print(f"The crowd's {name}: precision {number(c.precision)}, recall {number(c.recall)}, F1 {number(c.f1)}")
    print_table(
        (
            "Annotator",
            "Judged",
            "Right",
            "Labels as peers",
            "Words as peers",
            "Seconds",
            "Marked",
            "Kept",
            "Concerns",
        ),
        (
            (
                *(
                    row.name,
                    row.judgments,
                    percent(row.accuracy),
                    percent(row.label_agreement),
                    number(row.word_f1),
                ),
                "–" if row.median_seconds is None else round(row.median_seconds),
                *(percent(row.highlighted_share), percent(row.accepted_share)),
                "; ".join(concern.sentence for concern in row.concerns),
            )
            for row in figures.by_annotator
        ),
    )


def print_readiness(readiness: Readiness) -> None:
    """Print the verdict, its reasons and basis, and each class's scores."""
    print(readiness.headline, *(f"- {reason}" for reason in readiness.reasons), readiness.basis, sep="\n")
    if rows := [(label, scores.precision, scores.recall) for label, scores in readiness.classes.items()]:
        print_table(("Class", "Precision", "Recall"), rows, rest="the report")
    else:
        print()


def print_summary(summary: Summary) -> None:
    """Print a diagnosis's main figures and conclusions."""
    counts, conclusions = summary.counts, conclude(summary)
    if summary.readiness:
        print_readiness(summary.readiness)
    print(*conclusions.verdict, sep="\n")
    if conclusions.fixes:
        print("\nFix first:")
    for rank, fix in enumerate(conclusions.fixes, 1):
        print(f"{rank}. {fix.problem} {fix.remedy}")
    print()
    print(
        f"{counts.explained:,} of {counted(counts.instances, 'item')} explained, "
        f"{counts.judged:,} judged, {counts.flagged:,} flagged."
    )
    if counts.highlighted:
        print_table(
            ("Predictions", "Items", "Context F1", "Chance baseline", "Shared items", "F1 there", "Inter-annotator"),
            (_alignment_row(name, scores.held_out) for name, scores in summary.alignment.items()),
        )
    else:
        scores = {label: figures.performance for label, figures in summary.classes.items()}
        rows = ((label, s.recall.items, share(s.precision), share(s.recall)) for label, s in scores.items())
        print_table(("Class", "Items", "Precision", "Recall"), rows, rest="summary.json")
    for key, slices in summary.slices.items():
        header = (
            key,
            "Scored",
            "Precision",
            "Recall",
            "Left out",
            "Context F1",
            "Chance baseline",
            "Readiness" * bool(summary.readiness),
        )
        print_table(header, (_slice_row(*pair) for pair in slices.items()), rest="summary.json")


def _alignment_row(name: str, scores: HeldOutScores) -> Sequence[object]:
    own, shared = _values(scores.f1, scores.chance), _values(scores.shared_f1, scores.inter_annotator)
    return name, scores.items, *own, scores.shared_items, *shared


def _values(*estimates: Estimate | None) -> list[str]:
    return [number(estimate.value if estimate else None) for estimate in estimates]


def _slice_row(value: str, part: Slice) -> Sequence[object]:
    labels = map(share, (part.performance.precision, part.performance.recall))
    reasons = _values(part.alignment.held_out.f1, part.alignment.held_out.chance)
    return (
        value,
        part.coverage.scored,
        *labels,
        part.coverage.reasons or "–",
        *reasons,
        part.readiness.headline if part.readiness else "",
    )


def print_comparison(comparison: ExplainerRanking) -> None:
    """Print the ranking of explainers."""
    rows = []
    for row in comparison.explainers:
        agreement = row.alignment.context_f1, row.alignment.floor.context_f1
        faithfulness = row.faithfulness.comprehensiveness, row.faithfulness.sufficiency
        rows.append((row.name, *map(number, (*agreement, *faithfulness, row.seconds))))
    print_table(("Explainer", "Mean item F1", "Chance baseline", "Comprehensiveness", "Sufficiency", "Seconds"), rows)
    print(f"Recommended: {comparison.recommended}. {comparison.reason}\n")
