"""The help speaks in plain words."""

import re
from importlib import import_module
from pkgutil import iter_modules

import pytest
from typer.main import get_command, get_group
from typer.testing import CliRunner

from shouldknow.ls_backend import cli
from shouldknow.ls_backend.cli.program import JOBS, app

COMMANDS = dict(get_command(app).commands)
PATHS = [(name, *inner) for name, c in COMMANDS.items() for inner in ((), *zip(getattr(c, "commands", ())))]


def help_of(*path):
    result = CliRunner().invoke(app, [*path, "--help"], env={"COLUMNS": "200"})
    assert result.exit_code == 0
    return result.output


def test_every_command_is_listed_under_a_job():
    modules = [import_module(f"{cli.__name__}.{found.name}") for found in iter_modules(cli.__path__)]
    apps = [module.app for module in modules if getattr(module, "app", app) is not app]
    defined = [name for own in apps if not isinstance(own.info.help, str) for name in get_group(own).commands]
    assert sorted(defined) == sorted(name for name, c in COMMANDS.items() if not hasattr(c, "commands"))
    assert all(job in help_of() for job in JOBS)


def test_the_list_says_what_each_commands_own_help_says():
    listed = {name: summary for commands in JOBS.values() for name, (_, summary) in commands.items()}
    assert listed == {name: command.help.partition("\n")[0] for name, command in COMMANDS.items()}


def test_a_mistyped_command_gets_a_suggestion():
    assert "Did you mean 'diagnose'" in CliRunner().invoke(app, ["diagnos"], env={"COLUMNS": "200"}).output


@pytest.mark.parametrize("path", PATHS, ids=" ".join)
def test_no_python_type_or_word_of_our_own_shows(path):
    assert not re.findall(r"<(?:bool|str|int|float|path|list).*?>|floor|ceiling|foresee|in hand", help_of(*path))
