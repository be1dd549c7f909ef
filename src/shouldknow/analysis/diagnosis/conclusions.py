"""What a diagnosis comes to, in plain sentences, and what to fix first."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from shouldknow.analysis.core.records import FlagKind
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.diagnosis.alignment_sentence import alignment_sentence
from shouldknow.analysis.diagnosis.summary import Summary
from shouldknow.analysis.evaluation.readiness import State
from shouldknow.analysis.evaluation.sample import TRAINED_ON
from shouldknow.analysis.findings import Finding, FindingStatus
from shouldknow.analysis.stats.intervals import exact_bounds

_FIXES = 5
_LEADING_FINDINGS = 3
_SWAYED = 0.1
_FEWEST_TO_SUSPECT = 20
_UNMARKED = "No item has a human rationale to compare with yet, so the model is judged by its answers alone."


@dataclass(frozen=True)
class Fix:
    problem: str
    remedy: str
    section: str
    """The id of the part of the report that has the evidence."""


@dataclass(frozen=True)
class Conclusions:
    verdict: tuple[str, ...]
    fixes: tuple[Fix, ...]


def conclude(summary: Summary) -> Conclusions:
    """Return the verdict in sentences, and up to five things to fix."""
    reasons = (alignment_sentence(summary), _trust(summary)) if summary.counts.highlighted else (_UNMARKED,)
    quotes = summary.quotes.sentence if summary.quotes else ""
    sentences = (_accuracy(summary), *reasons, quotes, _confidence(summary), _gaps(summary), _failures(summary))
    return Conclusions(tuple(filter(None, sentences)), tuple(islice(_fixes(summary), _FIXES)))


def _accuracy(summary: Summary) -> str:
    counts, scores = summary.counts, summary.performance
    if not scores.labelled:
        why = "No explained item has a label yet"
        if summary.coverage.left_out[TRAINED_ON]:
            why = "The model was trained on every labelled item that it has answered"
        return f"{why}, so it is not known how often it is right. {summary.coverage.note}".strip()
    sentence = f"The model is right on {counts.correct:,} of {counted(scores.labelled, 'item')}"
    sentence += f" ({counts.correct / scores.labelled:.0%})."
    precision, recall = scores.precision.value, scores.recall.value
    if summary.no_precision:
        sentence += f" {summary.no_precision}"
    elif summary.options.negative_label in summary.classes and precision is not None and recall is not None:
        sentence += f" Of what it reports, {precision:.0%} is right, and it finds {recall:.0%} of what is there."
    return f"{sentence} {summary.coverage.note}".strip()


def _trust(summary: Summary) -> str:
    check = summary.faithfulness
    if check is None or check.faithful is None:
        return ""
    if check.faithful:
        return "The explanations describe the model better than chance, so they are evidence about the model itself."
    return "The explanations describe the model no better than chance, so a mismatch may be the explainer's fault."


def _confidence(summary: Summary) -> str:
    if not (lacking := summary.without_confidence):
        return ""
    some = f" for {counted(lacking, 'prediction')}" * (lacking < summary.counts.predicted)
    return f"The model gives no probabilities{some}, so {'their ' * bool(some)}confidence is not measured."


def _gaps(summary: Summary) -> str:
    ranked, flagged = summary.findings.ranked, summary.counts.flagged
    flags = f"{counted(flagged, 'item')} {'needs' if flagged == 1 else 'need'} a look." if flagged else ""
    if not ranked:
        return flags
    statuses = [finding.status for finding in ranked]
    tested = f"tests on the model confirm {statuses.count(FindingStatus.CONFIRMED)}"
    outcome = "none has been tested on the model" if set(statuses) == {FindingStatus.UNTESTED} else tested
    gaps = f"Its reasoning shows {counted(len(ranked), 'recurring gap')}; {outcome}."
    if (share := summary.findings.accounted_for).hits:
        gaps += f" The findings account for {share.hits:,} of its {counted(share.items, 'error')} ({share.value:.0%})."
    return f"{gaps} In all, {flags}" if flags else gaps


def _failures(summary: Summary) -> str:
    failed, asked = summary.findings.failed_probes, summary.findings.probes
    return f"The model gave no answer on {failed:,} of {counted(asked, 'edited text')}." if failed else ""


def _set_up_wrongly(summary: Summary) -> Iterator[Fix]:
    """Yield what more data would not cure: one answer for everything, or answers that go against the labels."""
    scores = {label: figures.performance for label, figures in summary.classes.items()}
    scored, given = summary.coverage.scored, [label for label, own in scores.items() if own.precision.items]
    if scored < _FEWEST_TO_SUSPECT or sum(bool(own.recall.items) for own in scores.values()) < 2:
        return
    by_chance = sum(own.precision.items * own.recall.items for own in scores.values()) / scored**2
    if len(given) == 1:
        remedy = "Check that it is the trained model, and gets its texts as it did in training."
        yield Fix(f"The model says {given[0]} for every item.", remedy, "confusion")
    elif exact_bounds(summary.counts.correct / scored, scored, risk=0.001).high < by_chance:
        problem = f"The model is right far less often than chance would be ({by_chance:.0%})."
        yield Fix(problem, "Check that its labels mean what the data's do, and pair them with --rename.", "confusion")


def _fixes(summary: Summary) -> Iterator[Fix]:
    """Yield what to fix: what would void the rest, then what keeps the model from shipping, then the largest causes."""
    yield from _set_up_wrongly(summary)
    if summary.counts.highlighted and summary.faithfulness and summary.faithfulness.faithful is False:
        remedy = "Compare explainers with --explainer lime,shap,occlusion before acting on the rest."
        yield Fix("The explanations do not describe the model.", remedy, "faithfulness")
    for check in summary.readiness.checks[:1] if summary.readiness else ():
        if check.state is State.NOT_READY:
            kind = "texts that it wrongly takes for" if check.measure == "precision" else "more varied examples of"
            yield Fix(check.reason, f"Train on {kind} {check.label or 'its weakest classes'}.", "classes")
    if summary.readiness and (baseline := summary.readiness.baseline) and baseline.state is State.NOT_READY:
        yield Fix(baseline.reason, "Train on more examples of the rarer classes.", "classes")
    standing = [(n, f) for n, f in enumerate(summary.findings.ranked, 1) if f.status is not FindingStatus.NOT_CONFIRMED]
    costly = [_finding(n, finding) for n, finding in standing if not finding.note]
    yield from costly[:_LEADING_FINDINGS]
    confusions = _confusions(summary)
    for weak in summary.weak_slices[:1]:
        problem = f"On {weak.name} the model is wrong {weak.errors.value:.0%} of the time"
        problem += f", against {weak.expected:.0%} on the other items of their classes."
        yield Fix(problem, "Train on more items of that kind.", "weak-slices")
    yield from islice(confusions, 1)
    yield from _about_the_data(summary)
    yield from costly[_LEADING_FINDINGS:]
    if lucky := summary.flags[FlagKind.WRONG_REASONS].open:
        problem = f"The model is right for the wrong reasons on {counted(lucky, 'item')}."
        yield Fix(problem, "Review them, and train with people's rationales.", "flags")
    if unmoved := summary.wrong_reasons.unmoved:
        problem = f"On {counted(unmoved, 'correct answer')}, hiding the words that justify it hardly moves the model."
        yield Fix(problem, "Train with people's rationales.", "flags")
    yield from islice(confusions, 1)


def _finding(number: int, finding: Finding) -> Fix:
    seen, errors = f"Seen in {counted(finding.support, 'item')}", finding.errors
    if errors.items:
        seen += f", with {counted(errors.hits, 'error')}"
        seen += f" in the {errors.items:,} scored" if errors.items < finding.support else ""
    cost = f" Its excess errors are about {finding.excess_errors.value:,.0f}." if finding.excess_errors else ""
    judged = f"People judged {finding.judged or 'none'} of its items."
    status = "confirmed on the model" if finding.status is FindingStatus.CONFIRMED else "not yet tested on the model"
    return Fix(f"{finding.claim} {seen}; {status}.{cost} {judged}", finding.remedy, f"finding-{number}")


def _confusions(summary: Summary) -> Iterator[Fix]:
    cells = [(n, truth, said) for truth, row in summary.confusion.items() for said, n in row.items() if said != truth]
    errors = counted(summary.counts.incorrect, "error")
    for count, truth, said in sorted(cells, key=lambda cell: -cell[0]):
        problem = f"The model says {said} where the answer is {truth}: {count:,} of its {errors}."
        yield Fix(problem, "Annotate more items on both sides of that line, and train on them.", "confusion")


def _about_the_data(summary: Summary) -> Iterator[Fix]:
    if doubtful := min(summary.label_issues.doubtful, summary.flags[FlagKind.LABEL_DOUBTFUL].open):
        how = "doubtful" if summary.label_issues.without_votes else "probably wrong"
        problem = f"{counted(doubtful, 'gold label')} {'is' if doubtful == 1 else 'are'} {how}."
        yield Fix(problem, "Review first: a wrong label misleads both training and these figures.", "label-issues")
    if likely := summary.flags[FlagKind.LIKELY_ERROR].open:
        problem = f"{counted(likely, 'unchecked prediction')} {'is' if likely == 1 else 'are'} probably wrong."
        yield Fix(problem, "Annotate the riskiest next.", "risk")
    if concerns := sum(bool(row.concerns) for row in summary.agreement.by_annotator):
        problem = f"The work of {counted(concerns, 'annotator')} gives cause for concern."
        yield Fix(problem, "Look at it, and exclude it if need be.", "agreement")
    if (summary.anchoring.label_difference or 0) >= _SWAYED:
        problem = "People agree with the model clearly more often when they see its answer."
        yield Fix(problem, "Serve a larger share of the tasks blind.", "anchoring")
