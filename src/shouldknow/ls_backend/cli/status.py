"""The `status` command, which imports only what reads the store, since people run it often."""

from collections.abc import Sequence

import typer

from shouldknow.analysis.core.wording import counted, percent
from shouldknow.ls_backend.cli.options import AsJson, Home, ProjectId, Token, Url
from shouldknow.ls_backend.cli.table import LISTED, print_table
from shouldknow.ls_backend.project.status import AnnotatorStatus, Status, project_status
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.settings import Settings

app = typer.Typer()


@app.command()
def status(
    project: ProjectId = None,
    as_json: AsJson = False,
    home: Home = None,
    url: Url = None,
    token: Token = None,
) -> None:
    """Show progress, the queue, failed jobs, annotators and open flags."""
    workspace = Workspace(Settings.load(home=home, url=url, token=token))
    state = project_status(workspace, workspace.find(project))
    if as_json:
        from shouldknow.analysis.report.tables import as_json as to_json

        print(to_json(state))
    else:
        _print(state)


def _print(status: Status) -> None:
    """Print where a live project stands."""
    progress, queue = status.progress, status.queue
    jobs = {
        "redis": f"{counted(queue.waiting or 0, 'job')} waiting, {counted(queue.workers or 0, 'worker')}"
        + "".join(f"; none on {lane}" for lane in queue.unserved),
        "none": "no Redis; jobs run in the backend's process",
        "unreachable": "Redis cannot be reached",
    }

    def named(version: str) -> str:
        return f"{status.version_names[version]} ({version})" if version in status.version_names else version

    flags = ", ".join(f"{count} {kind.heading.lower()}" for kind, count in status.flags.items() if count)
    lines = {
        "Project": f"{status.project}, {status.title}",
        "Progress": f"{progress.complete:,} of {counted(progress.items, 'item')} complete; "
        f"{counted(progress.judgments, 'judgment')}, {progress.not_counted} not counted",
        "Model": f"{named(status.model_version)}; {counted(progress.unexplained, 'item')} to explain"
        if status.model_version
        else "none",
        "Ready": status.readiness.headline if status.readiness else "not measured: it takes a model and targets",
        "Training": "under way"
        if status.training
        else ", ".join(f"{named(v)} waits for approval" for v in status.models_waiting) or "idle",
        "Quality": f"{counted(progress.training_tasks, 'training task')}, {counted(progress.honeypots, 'honeypot')}",
        "Flags": flags or "none open",
        "Review": f"{status.cards_waiting} waiting in project {status.review_project}; "
        f"{counted(progress.verdicts, 'verdict')}",
        "Queue": jobs[queue.kind],
        "Failed": len(status.failed_jobs) or "nothing",
    }
    for name, line in lines.items():
        print(f"{name:<9} {line}")
        if name == "Ready" and status.readiness:
            print(*(f"{'':<9} {said}" for said in (*status.readiness.reasons, status.readiness.basis)), sep="\n")
    for failure in status.failed_jobs[:LISTED]:
        print(f"{'':<9} {failure.subject} ({failure.attempts}×): {failure.message}")
    for notice in status.notices[:LISTED]:
        print(f"{'Notice':<9} {notice}")
    if len(status.notices) > LISTED:
        print(f"{'':<9} and {len(status.notices) - LISTED} more, which --json lists")
    if status.annotators:
        header = ("Annotator", "Judged", "As peers", "Training", "Honeypots", "Counts", "Concerns")
        print_table(header, map(_annotator_row, status.annotators))


def _annotator_row(row: AnnotatorStatus) -> Sequence[object]:
    standing, figures = row.standing, row.figures
    return (
        row.name,
        figures.judgments if figures else 0,
        percent(figures.label_agreement if figures else None),
        f"{standing.training_correct} of {standing.training_answered}" if standing.training_answered else "–",
        f"{standing.honeypots_correct} of {standing.honeypots_answered}" if standing.honeypots_answered else "–",
        f"no: {row.barred}" if row.barred else "yes",
        "; ".join(concern.sentence for concern in figures.concerns) if figures else "",
    )
