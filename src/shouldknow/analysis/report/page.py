"""The report that people read: one HTML file that needs no network."""

from base64 import b64encode
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from hashlib import sha256

from markupsafe import Markup

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.records import FlagKind
from shouldknow.analysis.core.wording import counted, number, percent
from shouldknow.analysis.diagnosis.conclusions import conclude
from shouldknow.analysis.diagnosis.run import Diagnosis
from shouldknow.analysis.diagnosis.samples import samples_of
from shouldknow.analysis.evaluation.explainers import ExplainerRanking
from shouldknow.analysis.evaluation.sample import why_unscored
from shouldknow.analysis.findings import Finding
from shouldknow.analysis.flags.policy import as_reviewed
from shouldknow.analysis.report.browser import pack
from shouldknow.analysis.report.sentence import render_excerpt, render_sentence, templates
from shouldknow.analysis.stats.bootstrap import Estimate
from shouldknow.analysis.stats.intervals import Interval, Rate

_ERRORS_SHOWN = 5


@dataclass(frozen=True)
class ReportLinks:
    """Where a project's report leads."""

    page: str | None = None
    download: str | None = None
    tasks: Mapping[str, str] = field(default_factory=dict)
    """By item id."""


_NO_LINKS = ReportLinks()


def between(interval: Interval | None) -> str:
    """Format an interval's two ends."""
    return "" if interval is None else f"{interval.low:.2f}–{interval.high:.2f}"


def estimated(estimate: Estimate | None, sign: str = "") -> Markup:
    """Format a value, with its interval beneath it."""
    if estimate is None:
        return Markup("–")
    span = estimate.interval
    small = f"{span.low:+.2f} to {span.high:+.2f}" if span and sign else between(span)
    return Markup(f"{estimate.value:{sign}.3f}<small>{small}</small>")


def share(rate: Rate) -> str:
    """Format a rate with its interval."""
    low, high = rate.interval.low, rate.interval.high
    return "–" if rate.value is None else f"{rate.value:.0%} ({100 * low:.0f}–{100 * high:.0f})"


def render_page(diagnosis: Diagnosis, *, title: str = "", links: ReportLinks = _NO_LINKS) -> str:
    """Render the whole page."""
    return "".join(page_pieces(diagnosis, title=title, links=links))


def page_pieces(
    diagnosis: Diagnosis, *, title: str, comparison: ExplainerRanking | None = None, links: ReportLinks = _NO_LINKS
) -> Iterator[str]:
    """Yield the page a piece at a time. Its own policy lets only its one script run, and nothing load."""
    by_id, script = {item.instance.id: item for item in diagnosis.items}, templates.get_template("browser.js").render()
    return templates.get_template("report.html").generate(
        title=title,
        summary=diagnosis.summary,
        conclusions=conclude(diagnosis.summary),
        samples=samples_of(diagnosis.summary),
        comparison=comparison,
        gaps=[(i, v) for i in diagnosis.items for v in i.verdicts if v.decision == "guideline_gap"],
        examples=lambda finding: [(by_id[id], excerpt_of(by_id[id], finding)) for id in finding.examples],
        surest_errors=[] if diagnosis.summary.counts.highlighted else _surest_errors(diagnosis),
        to_highlight=len(diagnosis.to_highlight),
        suite=diagnosis.suite,
        cards=Counter(id for flags in diagnosis.flags.values() for id in {flag.finding for flag in flags}),
        browser=pack(diagnosis, links.tasks),
        links=links,
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        sentence=render_sentence,
        number=number,
        percent=percent,
        between=between,
        estimated=estimated,
        share=share,
        counted=counted,
    )


def _surest_errors(diagnosis: Diagnosis) -> list[tuple[Assessment, Markup]]:
    """Return the first few, each with its text. As with flags, none is of the evaluation set."""
    doubtful = {id for id, flags in diagnosis.flags.items() if any(f.kind is FlagKind.LABEL_DOUBTFUL for f in flags)}
    wrong = [i for i in map(as_reviewed, diagnosis.items) if i.correct is False and not why_unscored(i)]
    wrong.sort(key=lambda item: (-((item.explanation and item.explanation.confidence) or 0), item.instance.id))
    shown = [item for item in wrong if item.instance.id not in doubtful][:_ERRORS_SHOWN]
    return [(item, render_excerpt(item.instance, item.shown_statuses, around=_weightiest(item))) for item in shown]


def _weightiest(item: Assessment) -> int:
    return max(item.evidence, key=item.explanation.weights.__getitem__, default=0) if item.explanation else 0


def excerpt_of(item: Assessment, finding: Finding) -> Markup:
    """Render an item with its words coloured, and of a long one the part that shows the finding."""
    words, at_issue = item.instance.words, item.evidence | item.consensus.rationale
    starts = {form[0] for form in finding.forms}
    found = (position for position in (*sorted(at_issue), *range(len(words))) if words[position].lower() in starts)
    return render_excerpt(item.instance, item.shown_statuses, around=next(found, min(at_issue, default=0)))
