"""What the manager's pages show."""

from dataclasses import dataclass
from typing import Any

from jinja2 import ChoiceLoader, PackageLoader

from shouldknow.analysis.report.comparison import render_comparison
from shouldknow.analysis.report.page import number, percent
from shouldknow.analysis.report.sentence import templates as report_templates
from shouldknow.ls_backend.project.status import project_status
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.store.projects import ProjectRecord
from shouldknow.ls_backend.store.results import ReportRecord

_URGENT = 10
_FIGURES = {
    "readiness": ("Readiness", str),
    "complete": ("Items complete", "{:,.0f}".format),
    "accuracy": ("The model is right on", percent),
    "context_f1": ("Its reasons match people's (F1)", number),
    "label_alpha": ("Annotators agree (α)", number),
    "flags": ("Open flags", "{:,.0f}".format),
}

_templates = report_templates.overlay(
    loader=ChoiceLoader([PackageLoader(__package__), PackageLoader("shouldknow.analysis.report")])
)


@dataclass(frozen=True)
class Changes:
    before: ReportRecord
    after: ReportRecord

    @property
    def rows(self) -> list[tuple[str, str, str]]:
        def show(report: ReportRecord, key: str) -> str:
            value = report.figures.get(key)
            return "–" if value is None else _FIGURES[key][1](value)  # type: ignore[operator]

        rows = [(name, show(self.before, key), show(self.after, key)) for key, (name, _) in _FIGURES.items()]
        return [row for row in rows if row[1:] != ("–", "–")]

    @property
    def new(self) -> list[str]:
        return [claim for key, claim in self.after.findings.items() if key not in self.before.findings]

    @property
    def gone(self) -> list[str]:
        return [claim for key, claim in self.before.findings.items() if key not in self.after.findings]


def render(name: str, **values: Any) -> str:
    return _templates.get_template(f"manage_{name}.html").render(percent=percent, **values)


def project_page(workspace: Workspace, record: ProjectRecord, **values: Any) -> str:
    store, link = workspace.store.of(record.id), workspace.studio.link
    reports, models = store.reports(), store.models()[::-1]
    cards = {card.lead_id: card for card in store.cards()}
    urgent = [cards[id] for id in store.most_urgent(record.file.open_flags) if id in cards][:_URGENT]
    return render(
        "project",
        record=record,
        status=project_status(workspace, record),
        work_link=link(record.id),
        review_link=record.review_id and link(record.review_id),
        urgent=[(card, link(record.review_id or 0, task=card.task_id)) for card in urgent],
        models=models,
        current=next((model for model in models if model.version == record.model_version), None),
        comparisons={m.version: render_comparison(m.comparison) for m in models if m.comparison and not m.used},
        reports=reports,
        changes=Changes(reports[1], reports[0]) if len(reports) > 1 else None,
        **values,
    )
