"""The `model` commands: which model a live project uses, and training its next one."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

import shouldknow
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.io.files import writing_folder
from shouldknow.ls_backend.cli.model_options import AllowPickle, AllowRemoteCode, MarkerScheme, Rename, model_spec
from shouldknow.ls_backend.cli.options import AsJson, Home, ProjectId, Token, Url
from shouldknow.ls_backend.models import Markers

app = typer.Typer(help="Train, switch or roll back a project's model.", no_args_is_help=True)


@app.command("list")
def list_models(
    project: ProjectId = None, as_json: AsJson = False, home: Home = None, url: Url = None, token: Token = None
) -> None:
    """Show the versions that a project uses, has used, or has trained."""
    from shouldknow.analysis.report.tables import as_json as to_json
    from shouldknow.ls_backend.cli.printing import print_table

    versions = shouldknow.connect(url, token, home=home).project(project).models()
    if as_json:
        print(to_json(versions))
    else:
        rows = ((v.version, v.state, f"{v.added_at:%Y-%m-%d %H:%M}", v.source, v.comparison or "") for v in versions)
        print_table(("Version", "State", "Added (UTC)", "Source", "On the evaluation set"), rows)


@app.command()
def use(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A version from `model list`, or a model of your own.")],
    project: ProjectId = None,
    markers: MarkerScheme = Markers.NONE,
    rename: Rename = None,
    allow_pickle: AllowPickle = False,
    allow_remote_code: AllowRemoteCode = False,
    home: Home = None,
    url: Url = None,
    token: Token = None,
) -> None:
    """Approve a version that waits, or switch to your own model."""
    target = shouldknow.connect(url, token, home=home).project(project)
    known = any(found.version == model for found in target.models())
    version = target.use_model(model if known else model_spec(model, markers, rename, allow_pickle, allow_remote_code))
    print(f"Project {target.id} now uses version {version}. `shouldknow model rollback` goes back.")


@app.command()
def rollback(project: ProjectId = None, home: Home = None, url: Url = None, token: Token = None) -> None:
    """Go back to the version that was in use before this one."""
    target = shouldknow.connect(url, token, home=home).project(project)
    print(f"Project {target.id} is back on version {target.roll_back()}.")


@app.command()
def copy(
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The folder to write.")],
    project: ProjectId = None,
    home: Home = None,
    url: Url = None,
    token: Token = None,
) -> None:
    """Copy the folder of the model in use, for `predict` or to ship."""
    versions = shouldknow.connect(url, token, home=home).project(project).models()
    in_use = next((found for found in versions if found.state == "in use"), None)
    if in_use is None or not Path(in_use.source).is_dir():
        raise InputError("The project uses no model that is a folder. `shouldknow model list` shows its versions.")
    if out.exists():
        raise InputError("already exists. Remove it, or name another folder.", path=out)
    with writing_folder(out) as draft:
        shutil.copytree(in_use.source, draft, dirs_exist_ok=True)
    print(f"Wrote version {in_use.version} to {out}.")


@app.command()
def train(project: ProjectId = None, home: Home = None, url: Url = None, token: Token = None) -> None:
    """Do here and now what Label Studio's "Start Training" queues."""
    made = shouldknow.connect(url, token, home=home).project(project).train()
    print(f"Trained version {made.version}.", made.comparison or "")
    print("It is in use." if made.state == "in use" else f"To approve it: shouldknow model use {made.version}")
