"""The charts of the first screen, as pictures that load nothing."""

from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from itertools import accumulate

import pygal
from pygal.style import Style

from shouldknow.analysis.core.wording import counted, percent, shortened
from shouldknow.ls_backend.management.overview import Overview

_MOST_BARS = 6
_SIZES = dict.fromkeys(("label_font_size", "major_label_font_size", "legend_font_size", "value_font_size"), 14)
_STYLE = Style(
    background="transparent",
    plot_background="transparent",
    foreground="#343a40",
    font_family="system-ui, sans-serif",
    colors=("#7fb2e5", "#f0b070"),
    value_colors=("#212529", "#212529"),
    opacity="1",
    **_SIZES,
)
Series = tuple[tuple[str, tuple[float | None, ...]], ...]


@dataclass(frozen=True)
class Chart:
    title: str
    note: str
    """What it shows, or why there is nothing to show."""
    picture: str = ""
    described: str = ""
    """Its figures in words."""


def charts_of(now: Overview) -> list[Chart]:
    """Return the charts of progress, agreement and quality."""
    return [_progress(now), _agreement(now), _quality(now)]


def _progress(now: Overview) -> Chart:
    title, by_day = "Progress", now.snapshot.judged_by_day
    if not by_day:
        return Chart(title, "Nobody has annotated yet.")
    totals = dict(zip(sorted(by_day), accumulate(by_day[day] for day in sorted(by_day)), strict=True))
    first, last = min(totals) - timedelta(days=1), max(totals)
    step = timedelta(days=-(-(last - first).days // (_MOST_BARS - 1)))
    days = [day for n in reversed(range(_MOST_BARS)) if (day := last - n * step) + step > first]
    values = tuple(max((total for at, total in totals.items() if at <= day), default=0) for day in days)
    names = tuple(f"{day.day} {day:%b}" for day in days)
    described = ", ".join(f"{counted(value, 'judgment')} by {name}" for name, value in zip(names, values, strict=True))
    return Chart(
        title, "Judgments so far. One is one person's answer to one item.", _bars(names, (("", values),)), described
    )


def _agreement(now: Overview) -> Chart:
    title = "Agreement between annotators"
    rows = sorted((row.agreement, row.name) for row in now.snapshot.annotators if row.agreement is not None)
    if not rows:
        return Chart(title, "It shows once two people have judged the same items.")
    lowest = f" These are the lowest {_MOST_BARS} of {len(rows):,}." * (len(rows) > _MOST_BARS)
    values, names = zip(*rows[:_MOST_BARS], strict=True)
    shown = tuple(shortened("".join(filter(str.isprintable, name.partition("@")[0])), 26) for name in names)
    return Chart(
        title,
        f"How often each chose the same label as the others.{lowest}",
        _bars(shown[::-1], (("", values[::-1]),), shares=True, across=True),
        ", ".join(f"{name}: {percent(value)}" for name, value in zip(names, values, strict=True)),
    )


def _quality(now: Overview) -> Chart:
    title = "Quality by version"
    scored = [(row.name, row.scores) for row in now.versions.values() if row.scores][-_MOST_BARS + 1 :]
    if not scored:
        return Chart(title, "It shows once a model has answered an annotated evaluation set.")
    older = [name for name, scores in scored if scores.evaluation_key != now.snapshot.evaluation_key]
    note = "Precision: how many of its answers are right. Recall: how many of the right ones it finds."
    note += " * Measured before the evaluation set last changed." * bool(older)
    series = (("Precision", tuple(s.precision for _, s in scored)), ("Recall", tuple(s.recall for _, s in scored)))
    return Chart(
        title,
        note,
        _bars(tuple(name + "*" * (name in older) for name, _ in scored), series, shares=True),
        ", ".join(f"{name}: precision {percent(s.precision)} and recall {percent(s.recall)}" for name, s in scored),
    )


@lru_cache(maxsize=64)
def _bars(names: tuple[str, ...], series: Series, *, shares: bool = False, across: bool = False) -> str:
    chart = (pygal.HorizontalBar if across else pygal.Bar)(
        width=380,
        height=230,
        margin=8,
        margin_right=24 if across else 8,
        print_zeroes=across or shares,
        style=_STYLE,
        js=[],
        show_legend=len(series) > 1,
        legend_at_bottom=True,
        print_values=True,
        truncate_label=-1,
        value_formatter=percent if shares else "{:,.0f}".format,
        max_scale=4,
        min_scale=2,
    )
    chart.x_labels = names
    if shares:
        chart.range, chart.y_labels = (0, 1), (0, 0.5, 1)
    for name, values in series:
        chart.add(name, list(values))
    return chart.render_data_uri()
