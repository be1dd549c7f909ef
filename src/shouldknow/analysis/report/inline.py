"""Results as HTML for a notebook's cell. It has no script, styles only itself, and takes the page's own colours."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from markupsafe import Markup

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.records import Dataset, Explanation, Instance
from shouldknow.analysis.core.wording import counted, number, percent, shortened
from shouldknow.analysis.diagnosis.comparison.records import COLUMNS as COMPARISON_COLUMNS
from shouldknow.analysis.learning.curve.records import COLUMNS as CURVE_COLUMNS
from shouldknow.analysis.metrics.alignment import WordStatus
from shouldknow.analysis.report.curve import render_chart
from shouldknow.analysis.report.sentence import excerpt_around, render_excerpt, templates

_ITEMS_SHOWN = 5


class WeighedWord(NamedTuple):
    before: str
    text: str
    weight: float
    share: float
    """Of the text's greatest weight, whichever its sign."""
    is_entity: bool


def render(result: object, *more: Any) -> str:
    """Return the HTML of a result, by the macro in `inline.html` that is named after its class."""
    names = {
        "shown": _ITEMS_SHOWN,
        "comparison_columns": COMPARISON_COLUMNS,
        "curve_columns": CURVE_COLUMNS,
        "chart": render_chart,
        "marked": _marked,
        "aligned": _aligned,
        "weighed": _weighed,
        "counted": counted,
        "shortened": shortened,
        "number": number,
        "percent": percent,
    }
    module = templates.get_template("inline.html").make_module(names)
    macro = getattr(module, type(result).__name__.lower())
    return str(module.cell(macro(result, *more)))  # type: ignore[attr-defined]


def _marked(dataset: Dataset, instance: Instance) -> Markup:
    marks = {position for judgment in dataset.judgments_of(instance.id) for position in judgment.highlights}
    statuses = [WordStatus.KNOWN if p in marks else WordStatus.NEUTRAL for p in range(instance.word_count)]
    return render_excerpt(instance, statuses, around=min(marks | instance.entity_words, default=0))


def _aligned(item: Assessment) -> Markup:
    around = min(item.evidence or item.consensus.rationale or item.instance.entity_words, default=0)
    return render_excerpt(item.instance, item.shown_statuses, around=around)


def _weighed(instance: Instance, explanation: Explanation) -> Iterator[WeighedWord]:
    """Yield a short text's words, and of a long one those around the heaviest."""
    weights = explanation.weights or (0.0,) * instance.word_count
    sizes = [abs(weight) for weight in weights]
    window = excerpt_around(len(sizes), sizes.index(most := max(sizes)))
    for n in window:
        gap = instance.text[instance.offsets[n - 1][1] : instance.offsets[n][0]] if n > window.start else "… " * (n > 0)
        yield WeighedWord(gap, instance.words[n], weights[n], sizes[n] / (most or 1), n in instance.entity_words)
    if window.stop < len(sizes):
        yield WeighedWord(" …", "", 0, 0, False)
