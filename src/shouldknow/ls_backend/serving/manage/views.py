"""A project's pages. None of them changes what people made."""

from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import APIRouter, HTTPException, Request, Response

from shouldknow.analysis.learning.curve.records import COLUMNS as CURVE_COLUMNS
from shouldknow.analysis.report.curve import render_chart
from shouldknow.analysis.report.page import excerpt_of
from shouldknow.ls_backend.management.details import comparison_view, finding_view
from shouldknow.ls_backend.management.next_step import next_step
from shouldknow.ls_backend.project.page_settings import targets_key
from shouldknow.ls_backend.serving import limits
from shouldknow.ls_backend.serving.manage.charts import charts_of
from shouldknow.ls_backend.serving.manage.pages import download
from shouldknow.ls_backend.serving.manage.projects import NamedProject, project_page
from shouldknow.ls_backend.store.requests import CURVE, RequestKind
from shouldknow.ls_config.scheme.yaml_file import render_project_file

_URGENT = 10

router = APIRouter(prefix="/manage")


@router.get("/{project}")
def overview(request: Request, named: NamedProject) -> Response:
    """Say whether the model is fit to ship, what is most wrong with it, and what to do next."""
    now = named.overview()
    values = {"step": next_step(now), "charts": charts_of(now), "report": named.latest_report()[0]}
    return project_page(request, "overview", named, now, **values)


@router.get("/{project}/findings")
def findings(request: Request, named: NamedProject) -> Response:
    """List the causes, and then the most urgent flags."""
    now, cards = named.overview(), {card.lead_id: card for card in named.store.cards()}
    urgent = [cards[id] for id in named.store.most_urgent(now.record.file.open_flags) if id in cards][:_URGENT]
    links = [(card, named.workspace.studio.link(now.record.review_id or 0, task=card.task_id)) for card in urgent]
    return project_page(request, "findings", named, now, urgent=links)


@router.get("/{project}/findings/{key}")
def finding(request: Request, named: NamedProject, key: str) -> Response:
    """Show one cause."""
    now = named.overview()
    if (view := finding_view(named.workspace, now, key)) is None:
        raise HTTPException(404, "There is no such finding. It may have turned out to be chance.")
    return project_page(request, "finding", named, now, view=view, excerpt=excerpt_of)


@router.get("/{project}/versions")
def versions(request: Request, named: NamedProject) -> Response:
    """List the versions with their scores."""
    registered = list(request.app.state.management.registered())
    return project_page(request, "versions", named, named.overview(), registered=registered)


@router.get("/{project}/compare")
def compare(request: Request, named: NamedProject, after: str = "", before: str = "") -> Response:
    """Show two versions side by side, the first being the one in use unless it is named."""
    now = named.overview()
    rows = now.versions | {row.name: row for row in now.versions.values()}
    second = rows.get(after)
    instead = second.model.follows if second and second is now.in_use else now.record.model_version
    if second is None or (first := rows.get(before or instead or "")) is None or first is second:
        raise HTTPException(404, "A comparison takes two different versions of this project.")
    pair = first.model.version, second.model.version
    asked = [r for r in now.requests if r.kind is RequestKind.COMPARISON and r.about == pair]
    view = comparison_view(named.workspace, now, first, second)
    return project_page(request, "compare", named, now, first=first, second=second, view=view, asked=asked[-1:])


@router.get("/{project}/annotators")
def annotators(request: Request, named: NamedProject) -> Response:
    """List the annotators."""
    return project_page(request, "annotators", named, named.overview())


@router.get("/{project}/targets")
def targets(request: Request, named: NamedProject) -> Response:
    """Show the form for the targets."""
    now = named.overview()
    return project_page(request, "targets", named, now, seen=targets_key(now.record.file.analysis.targets))


@router.get("/{project}/data")
def data(request: Request, named: NamedProject) -> Response:
    """Offer the ways in and out: uploads, the evaluation set, rounds and downloads."""
    values = {"uploads": named.store.uploads(), "largest": limits.LARGEST_UPLOAD}
    return project_page(request, "data", named, named.overview(), **values)


@router.get("/{project}/highlights")
def highlights(request: Request, named: NamedProject) -> Response:
    """Say whether highlights pay."""
    curve = named.store.get(CURVE)
    values = {"curve": curve, "chart": curve and render_chart(curve), "columns": CURVE_COLUMNS}
    return project_page(request, "highlights", named, named.overview(), **values)


@router.get("/{project}/export.jsonl")
def export(named: NamedProject) -> Response:
    """Download what `export` writes."""
    with TemporaryDirectory(prefix="shouldknow-export-") as folder:
        named.export(path := Path(folder) / "export.jsonl")
        return download(path.read_bytes(), f"shouldknow-{named.id}.jsonl")


@router.get("/{project}/project.yaml")
def project_file(named: NamedProject) -> Response:
    """Download the project file, with the settings as they are now."""
    return download(render_project_file(named.record.file), "project.yaml")
