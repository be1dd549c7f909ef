"""Results as a person reads them in a terminal."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table

from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.crowd.agreement import Agreement
from shouldknow.analysis.diagnosis.conclusions import conclude
from shouldknow.analysis.diagnosis.summary import Summary
from shouldknow.analysis.evaluation.explainers import ExplainerRanking
from shouldknow.analysis.evaluation.held_out import HeldOutScores
from shouldknow.analysis.evaluation.readiness import Readiness
from shouldknow.analysis.evaluation.slices import Slice
from shouldknow.analysis.report.page import number, percent, share
from shouldknow.analysis.stats.bootstrap import Estimate

if TYPE_CHECKING:
    from shouldknow.ls_backend.project.status import AnnotatorStatus, Status

_LISTED = 30
_PIPE_WIDTH = 160


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, rest: str = "--json") -> None:
    """Print rows as a table, with each cell as plain text."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0))
    for name in header:
        table.add_column(name, overflow="fold")
    rows = list(rows)
    for row in rows[:_LISTED]:
        table.add_row(*map(str, row))
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = console.width if console.is_terminal else _PIPE_WIDTH
    console.print(table)
    if len(rows) > _LISTED:
        print(f"And {len(rows) - _LISTED} more; {rest} lists them all.")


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


def print_status(status: "Status") -> None:
    """Print where a live project stands."""
    progress, queue = status.progress, status.queue
    jobs = {
        "redis": f"{counted(queue.waiting or 0, 'job')} waiting, {counted(queue.workers or 0, 'worker')}"
        + "".join(f"; none on {lane}" for lane in queue.unserved),
        "none": "no Redis; jobs run in the backend's process",
        "unreachable": "Redis cannot be reached",
    }

    def named(version: str) -> str:
        return f"{status.version_names[version]} ({version})" if version in status.version_names else version

    flags = ", ".join(f"{count} {kind.heading.lower()}" for kind, count in status.flags.items() if count)
    lines = {
        "Project": f"{status.project}, {status.title}",
        "Progress": f"{progress.complete:,} of {counted(progress.items, 'item')} complete; "
        f"{counted(progress.judgments, 'judgment')}, {progress.not_counted} not counted",
        "Model": f"{named(status.model_version)}; {counted(progress.unexplained, 'item')} to explain"
        if status.model_version
        else "none",
        "Ready": status.readiness.headline if status.readiness else "not measured: it takes a model and targets",
        "Training": "under way"
        if status.training
        else ", ".join(f"{named(v)} waits for approval" for v in status.models_waiting) or "idle",
        "Quality": f"{counted(progress.training_tasks, 'training task')}, {counted(progress.honeypots, 'honeypot')}",
        "Flags": flags or "none open",
        "Review": f"{status.cards_waiting} waiting in project {status.review_project}; "
        f"{counted(progress.verdicts, 'verdict')}",
        "Queue": jobs[queue.kind],
        "Failed": len(status.failed_jobs) or "nothing",
    }
    for name, line in lines.items():
        print(f"{name:<9} {line}")
        if name == "Ready" and status.readiness:
            print(*(f"{'':<9} {said}" for said in (*status.readiness.reasons, status.readiness.basis)), sep="\n")
    for failure in status.failed_jobs[:_LISTED]:
        print(f"{'':<9} {failure.subject} ({failure.attempts}×): {failure.message}")
    for notice in status.notices[:_LISTED]:
        print(f"{'Notice':<9} {notice}")
    if len(status.notices) > _LISTED:
        print(f"{'':<9} and {len(status.notices) - _LISTED} more, which --json lists")
    if status.annotators:
        header = ("Annotator", "Judged", "As peers", "Training", "Honeypots", "Counts", "Concerns")
        print_table(header, map(_annotator_row, status.annotators))


def _annotator_row(row: "AnnotatorStatus") -> Sequence[object]:
    standing, figures = row.standing, row.figures
    return (
        row.name,
        figures.judgments if figures else 0,
        percent(figures.label_agreement if figures else None),
        f"{standing.training_correct} of {standing.training_answered}" if standing.training_answered else "–",
        f"{standing.honeypots_correct} of {standing.honeypots_answered}" if standing.honeypots_answered else "–",
        f"no: {row.barred}" if row.barred else "yes",
        "; ".join(concern.sentence for concern in figures.concerns) if figures else "",
    )
