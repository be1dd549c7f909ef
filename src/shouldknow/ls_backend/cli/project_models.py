"""The `model` commands: which model a live project uses, and training its next one."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import shouldknow
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.io.files import writing_folder
from shouldknow.ls_backend.cli.model_options import (
    AllowPickle,
    AllowRemoteCode,
    MarkerScheme,
    OptionalModelSource,
    Rename,
    model_spec,
)
from shouldknow.ls_backend.cli.options import AsJson, Home, ProjectId, Token, Url
from shouldknow.ls_backend.models import Markers

if TYPE_CHECKING:
    from shouldknow.ls_backend.api import Project

app = typer.Typer(help="Train, approve, reject or roll back a project's model.", no_args_is_help=True)


@app.command("list")
def list_models(
    project: ProjectId = None, as_json: AsJson = False, home: Home = None, url: Url = None, token: Token = None
) -> None:
    """Show the versions that a project uses, has used, or has trained."""
    from shouldknow.analysis.report.tables import as_json as to_json
    from shouldknow.ls_backend.cli.table import print_table

    versions = shouldknow.connect(url, token, home=home).project(project).models()
    if as_json:
        print(to_json(versions))
    else:
        rows = (
            (v.name, v.version, v.state, f"{v.added_at:%Y-%m-%d %H:%M}", v.source, v.comparison or "") for v in versions
        )
        print_table(("Version", "Hash", "State", "Added (UTC)", "Source", "On the evaluation set"), rows)


@app.command()
def use(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A version such as v2, or a model of your own.")],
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
    # Before versions had names, "v2" could only mean a folder.
    known = any(model == v.version or (model == v.name and not Path(model).exists()) for v in target.models())
    version = target.use_model(model if known else model_spec(model, markers, rename, allow_pickle, allow_remote_code))
    print(f"Project {target.id} now uses {_named(target, version)}. `shouldknow model rollback` goes back.")


@app.command()
def reject(
    version: Annotated[str, typer.Argument(metavar="VERSION", help="A version that waits, such as v2.")],
    project: ProjectId = None,
    home: Home = None,
    url: Url = None,
    token: Token = None,
) -> None:
    """Stop a version from waiting for approval. It is kept."""
    shouldknow.connect(url, token, home=home).project(project).reject(version)
    print(f"Rejected {version}.")


@app.command()
def register(
    name: Annotated[str, typer.Argument(metavar="NAME", help="What the manager's page calls it.")],
    model: OptionalModelSource = None,
    remove: Annotated[bool, typer.Option("--remove", help="No longer offer it.")] = False,
    markers: MarkerScheme = Markers.NONE,
    rename: Rename = None,
    allow_pickle: AllowPickle = False,
    allow_remote_code: AllowRemoteCode = False,
    home: Home = None,
) -> None:
    """Offer a model of your own on the manager's page, for any project."""
    if (model is None) != remove:
        raise InputError("Give the model as --model, or --remove to stop offering it.")
    spec = None if model is None else model_spec(model, markers, rename, allow_pickle, allow_remote_code)
    shouldknow.connect(home=home).register_model(name, spec)
    print(f"The manager's page {'no longer offers' if remove else 'offers'} {name}.")


@app.command()
def rollback(project: ProjectId = None, home: Home = None, url: Url = None, token: Token = None) -> None:
    """Go back to the version that was in use before this one."""
    target = shouldknow.connect(url, token, home=home).project(project)
    print(f"Project {target.id} is back on {_named(target, target.roll_back())}.")


@app.command()
def copy(
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The folder to write.")],
    project: ProjectId = None,
    home: Home = None,
    url: Url = None,
    token: Token = None,
) -> None:
    """Copy the folder of the model in use, for `predict` or to ship."""
    target = shouldknow.connect(url, token, home=home).project(project)
    in_use = next((found for found in target.models() if found.state == "in use"), None)
    if in_use is None or (folder := target.model_folder()) is None:
        raise InputError("The project uses no model that is a folder. `shouldknow model list` shows its versions.")
    if out.exists():
        raise InputError("already exists. Remove it, or name another folder.", path=out)
    with writing_folder(out) as draft:
        shutil.copytree(folder, draft, dirs_exist_ok=True)
    print(f"Wrote {in_use.name} (version {in_use.version}) to {out}.")


@app.command()
def train(project: ProjectId = None, home: Home = None, url: Url = None, token: Token = None) -> None:
    """Do here and now what Label Studio's "Start Training" queues."""
    target = shouldknow.connect(url, token, home=home).project(project)
    earlier, made = {known.version for known in target.models()}, target.train()
    if made.version not in earlier:
        print(f"Trained {made.name} (version {made.version}).", made.comparison or "")
    print(f"{made.name} is in use." if made.state == "in use" else f"To approve it: shouldknow model use {made.name}")


def _named(project: "Project", version: str) -> str:
    return next(f"{known.name} (version {version})" for known in project.models() if known.version == version)
