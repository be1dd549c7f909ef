"""A comparison as HTML: a part for another page, or a page of its own."""

from pathlib import Path

from markupsafe import Markup

from shouldknow.analysis.diagnosis.comparison.records import COLUMNS, ModelComparison
from shouldknow.analysis.io.files import writing_folder
from shouldknow.analysis.report.sentence import templates


def render_comparison(comparison: ModelComparison) -> Markup:
    """Render a comparison as part of a page that has the report's styles."""
    part = templates.get_template("comparison_part.html")
    return Markup(part.render(comparison=comparison, columns=COLUMNS))


def write_comparison(comparison: ModelComparison, folder: Path, *, title: str = "") -> None:
    """Write `comparison.html` and `comparison.json`: both or neither."""
    page = templates.get_template("comparison.html").render(part=render_comparison(comparison), title=title)
    with writing_folder(folder) as draft:
        (draft / "comparison.html").write_text(page, encoding="utf-8")
        (draft / "comparison.json").write_text(comparison.model_dump_json(indent=2) + "\n", encoding="utf-8")
