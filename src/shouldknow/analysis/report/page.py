"""The report that people read: one HTML file that needs no network."""

from shouldknow.analysis.diagnosis import Diagnosis
from shouldknow.analysis.explainer_choice import Comparison
from shouldknow.analysis.report.sentence import render_sentence, templates

_LISTED = 200


def number(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def percent(value: float | None) -> str:
    return "–" if value is None else f"{value:.0%}"


def render_page(diagnosis: Diagnosis, *, title: str, comparison: Comparison | None = None) -> str:
    return templates.get_template("report.html").render(
        title=title,
        summary=diagnosis.summary,
        comparison=comparison,
        flagged=diagnosis.flagged[:_LISTED],
        gaps=[(i, v) for i in diagnosis.items for v in i.verdicts if v.decision == "guideline_gap"],
        sentence=render_sentence,
        number=number,
        percent=percent,
    )
