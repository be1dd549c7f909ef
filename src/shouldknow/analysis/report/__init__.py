"""A diagnosis as files: a page for people, and JSON and CSV for programs."""

from pathlib import Path

from shouldknow.analysis.diagnosis import Diagnosis
from shouldknow.analysis.explainer_choice import Comparison
from shouldknow.analysis.files import writing_folder
from shouldknow.analysis.report.page import render_page
from shouldknow.analysis.report.tables import as_json, write_flags, write_items


def write_report(
    diagnosis: Diagnosis, folder: Path | str, *, title: str = "", comparison: Comparison | None = None
) -> None:
    """Write `report.html`, `summary.json`, `items.jsonl` and `flags.csv`: all of them or none."""
    figures = vars(diagnosis.summary) | ({"comparison": comparison} if comparison else {})
    with writing_folder(folder) as draft:
        (draft / "summary.json").write_text(as_json(figures) + "\n", encoding="utf-8")
        (draft / "report.html").write_text(render_page(diagnosis, title=title, comparison=comparison), encoding="utf-8")
        write_items(diagnosis, draft / "items.jsonl")
        write_flags(diagnosis, draft / "flags.csv")
