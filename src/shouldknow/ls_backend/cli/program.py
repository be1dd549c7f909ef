"""The `shouldknow` command. Commands import what they need when they run, so `--help` is quick."""

import typer

from shouldknow.ls_backend.cli import (
    candidates,
    curve,
    data,
    diagnose,
    models,
    project_models,
    project_setup,
    project_work,
    repair,
    rules,
    score,
    selection,
    services,
    suite,
    train,
)
from shouldknow.ls_backend.cli.help import Program, use_plain_values
from shouldknow.ls_backend.cli.outputs import guard_commands

app = typer.Typer(
    cls=Program,
    help="Find what a text model does not know, by comparing its reasons with people's.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_MODULES = services, project_work, data, candidates, train, models, selection, diagnose, score, repair, suite, curve
for commands in _MODULES:
    app.add_typer(commands.app)
app.add_typer(project_setup.app, name="project")
app.add_typer(project_models.app, name="model")
app.add_typer(rules.app, name="rules")
guard_commands(app)
use_plain_values(app)
