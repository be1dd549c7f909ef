"""A diagnosis as files: a page for people, and JSON and CSV for programs."""

from pathlib import Path

from shouldknow.analysis.core.garbage import collecting_seldom
from shouldknow.analysis.diagnosis.conclusions import conclude
from shouldknow.analysis.diagnosis.run import Diagnosis
from shouldknow.analysis.diagnosis.samples import samples_of
from shouldknow.analysis.evaluation.explainers import ExplainerRanking
from shouldknow.analysis.io.files import writing_folder
from shouldknow.analysis.io.formats.jsonl.writing import write_instances
from shouldknow.analysis.io.formats.suites import write_suite
from shouldknow.analysis.report.page import page_pieces
from shouldknow.analysis.report.tables import as_json, write_flags, write_items, write_risks

SUITE, TO_HIGHLIGHT = "suite.jsonl", "to_highlight.jsonl"


@collecting_seldom()
def write_report(
    diagnosis: Diagnosis, folder: Path | str, *, title: str = "", comparison: ExplainerRanking | None = None
) -> None:
    """Write `report.html`, `summary.json`, `items.jsonl`, `flags.csv`, `suite.jsonl` and any lists: all or none."""
    comparison = comparison or diagnosis.comparison
    figures = {"conclusions": conclude(diagnosis.summary)} | vars(diagnosis.summary)
    figures |= {"samples": samples_of(diagnosis.summary)}
    figures |= {"comparison": comparison} if comparison else {}
    with writing_folder(folder) as draft:
        (draft / "summary.json").write_text(as_json(figures) + "\n", encoding="utf-8")
        with (draft / "report.html").open("w", encoding="utf-8") as page:
            page.writelines(page_pieces(diagnosis, title=title, comparison=comparison))
        write_items(diagnosis, draft / "items.jsonl")
        write_flags(diagnosis, draft / "flags.csv")
        write_suite(diagnosis.suite, draft / SUITE, earlier=Path(folder) / SUITE)
        # An earlier run's list would otherwise pass for this one's.
        if diagnosis.risks or (Path(folder) / "risks.jsonl").exists():
            write_risks(diagnosis, draft / "risks.jsonl")
        if diagnosis.to_highlight or (Path(folder) / TO_HIGHLIGHT).exists():
            write_instances(draft / TO_HIGHLIGHT, diagnosis.to_highlight)
