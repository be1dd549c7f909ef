"""A learning curve as a page with a chart."""

import math
from pathlib import Path

from markupsafe import Markup

from shouldknow.analysis.io.files import writing_folder
from shouldknow.analysis.learning.curve.records import COLUMNS, LearningCurve
from shouldknow.analysis.report.sentence import templates

_LEFT, _RIGHT, _TOP, _BOTTOM = 80, 750, 40, 340


def write_curve(curve: LearningCurve, folder: Path, *, title: str = "") -> None:
    """Write `curve.html` and `curve.json`: both or neither."""
    page = templates.get_template("curve.html").render(
        curve=curve, title=title, columns=COLUMNS, chart=render_chart(curve)
    )
    with writing_folder(folder) as draft:
        (draft / "curve.html").write_text(page, encoding="utf-8")
        (draft / "curve.json").write_text(curve.model_dump_json(indent=2) + "\n", encoding="utf-8")


def render_chart(curve: LearningCurve) -> Markup:
    """Render the curve as SVG, for a page that has the chart's styles."""
    sizes = [point.items for point in (*curve.points, *curve.more_labels)]
    # Each point is its items, its score, and the score of labels alone plus each end of the paired interval.
    series = {
        name: [
            (p.items, p.labels + gain.value, [min(max(p.labels + end, 0), 1) for end in (b.low, b.high)] if b else [])
            for p in curve.points
            for gain in [getattr(p, name)]
            for b in [gain.interval]
        ]
        for name in ("gain", "random_gain")
    }
    series["labels"] = [(p.items, p.labels, []) for p in (*curve.points, *curve.more_labels)]
    scores = [100 * value for points in series.values() for _, score, ends in points for value in (score, *ends)]
    step = 10 if max(scores) - min(scores) > 30 else 5
    low = min(math.floor(min(scores) / step) * step, 100 - step)
    high = max(math.ceil(round(max(scores), 6) / step) * step, low + step)

    def x(items: int) -> float:
        share = math.log(items / sizes[0], sizes[-1] / sizes[0]) if len(sizes) > 1 else 0.5
        return round(_LEFT + (_RIGHT - _LEFT) * share, 1)

    def y(score: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (100 * score - low) / (high - low), 1)

    chart = templates.get_template("curve_chart.html")
    return Markup(chart.render(series=series, sizes=sizes, ticks=range(low, high + 1, step), x=x, y=y))
