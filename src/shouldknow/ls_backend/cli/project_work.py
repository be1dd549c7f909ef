"""Commands on a live project."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import shouldknow
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.io.formats.datasets import DataReader
from shouldknow.ls_backend.cli.analysis_options import GATE_CODES, Gate
from shouldknow.ls_backend.cli.options import (
    AsJson,
    Home,
    Judgments,
    Negatives,
    OutFolder,
    Patch,
    ProjectId,
    Token,
    Url,
)
from shouldknow.ls_backend.cli.reading import reads_data

app = typer.Typer()


@app.command("import")
@reads_data
def import_data(
    data: Annotated[Path | None, typer.Argument(metavar="[DATA]", help="The items to annotate.")] = None,
    project: ProjectId = None,
    judgments: Judgments = None,
    negatives: Negatives = False,
    training: Annotated[Path | None, typer.Option(metavar="DATA", help="Labelled items to train people on.")] = None,
    honeypots: Annotated[Path | None, typer.Option(metavar="DATA", help="Labelled items to mix in as checks.")] = None,
    honeypot_share: Annotated[
        float, typer.Option(min=0, max=1, help="The share of DATA's gold labels that serve as checks.")
    ] = 0,
    evaluation: Annotated[
        int, typer.Option(min=0, metavar="N", help="Import only a random evaluation set of this size from DATA.")
    ] = 0,
    patch: Patch = None,
    as_json: AsJson = False,
    home: Home = None,
    url: Url = None,
    token: Token = None,
    *,
    reader: DataReader,
) -> None:
    """Add tasks, with any judgments as annotations. Importing twice adds nothing."""
    from shouldknow.analysis.report.tables import as_json as to_json

    work = reader.read(data, judgments=judgments, negatives=negatives, patch=patch) if data else None
    checks, lessons = (reader.read_other(path) if path else None for path in (honeypots, training))
    target = shouldknow.connect(url, token, home=home).project(project)
    added = target.import_data(
        work, honeypots=checks, training=lessons, honeypot_share=honeypot_share, evaluation=evaluation
    )
    if as_json:
        print(to_json(added))
    else:
        print(
            f"Added {counted(added.tasks, 'task')}, {counted(added.judgments, 'judgment')}, "
            f"{counted(added.honeypots, 'honeypot')} and "
            f"{counted(added.training, 'training task')}; already there: {added.already_there}."
        )
        if added.evaluation:
            print(f"The evaluation set gained {counted(added.evaluation, 'item')}.")
        if added.held_out:
            print(f"Left out {counted(added.held_out, 'item')}, whose documents are set aside for the evaluation set.")
        print(target.url)


@app.command()
def export(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The jsonl file to write.")],
    project: ProjectId = None,
    home: Home = None,
    url: Url = None,
    token: Token = None,
) -> None:
    """Write every item with its judgments, verdicts, and aggregated label and rationale."""
    count = shouldknow.connect(url, token, home=home).project(project).export(out)
    typer.echo(f"Wrote {counted(count, 'item')} to {out}.", err=True)


@app.command()
def sync(
    project: ProjectId = None,
    full: Annotated[bool, typer.Option("--full", help="Read every task, not only those that changed.")] = False,
    watch: Annotated[
        bool, typer.Option("--watch", help="Keep doing so, for every project unless one is named.")
    ] = False,
    every: Annotated[
        float, typer.Option(min=0.1, metavar="SECONDS", help="From the start of one poll to the next.")
    ] = 10,
    home: Home = None,
    url: Url = None,
    token: Token = None,
) -> None:
    """Read what has changed, explain what is new, and bring the flags up to date. Needs no backend."""
    if watch:
        _watch(project, every, home=home, url=url, token=token)
        return
    target = shouldknow.connect(url, token, home=home).project(project)
    target.sync(full=full)
    state = target.status()
    print(
        f"Project {state.project}: {state.progress.complete:,} of {counted(state.progress.items, 'item')} complete, "
        f"{counted(sum(state.flags.values()), 'flag')} open, {counted(len(state.failed_jobs), 'failure')}."
    )


def _watch(project: int | None, seconds: float, *, home: Path | None, url: str | None, token: str | None) -> None:
    from shouldknow.ls_backend.api import Connection
    from shouldknow.ls_backend.project.workspace import Workspace
    from shouldknow.ls_backend.settings import Settings

    workspace = Workspace(Settings.load(home=home, url=url, token=token))
    workspace.studio.check()
    only = None if project is None else workspace.find(project).id
    typer.echo(f"Watching {workspace.studio.url} every {seconds:g} seconds. Press Ctrl-C to stop.", err=True)
    with suppress(KeyboardInterrupt):
        Connection(workspace).watch(only, seconds=seconds)


@app.command()
def report(
    out: OutFolder,
    gate: Gate = False,
    project: ProjectId = None,
    home: Home = None,
    url: Url = None,
    token: Token = None,
) -> None:
    """Write the report of `diagnose` for a live project."""
    from shouldknow.ls_backend.cli.printing import print_summary

    target = shouldknow.connect(url, token, home=home).project(project)
    diagnosis = target.diagnose()
    readiness = diagnosis.summary.readiness
    if gate and readiness is None:
        raise InputError("--gate needs targets. Set them under `analysis` in the project file.")
    shouldknow.write_report(diagnosis, out, title=target.status().title)
    print_summary(diagnosis.summary)
    print(f"Report: {out / 'report.html'}")
    if gate and readiness:
        raise typer.Exit(GATE_CODES[readiness.state])
