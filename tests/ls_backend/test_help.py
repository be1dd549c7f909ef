"""The help speaks in plain words."""

import re

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from shouldknow.ls_backend.cli.help import JOBS
from shouldknow.ls_backend.cli.program import app

COMMANDS = get_command(app).commands
PATHS = [(name, *inner) for name, c in COMMANDS.items() for inner in ((), *zip(getattr(c, "commands", ())))]


def help_of(*path):
    result = CliRunner().invoke(app, [*path, "--help"], env={"COLUMNS": "200"})
    assert result.exit_code == 0
    return result.output


def test_every_command_is_listed_under_a_job():
    assert sorted(name for names in JOBS.values() for name in names) == sorted(COMMANDS)
    assert all(job in help_of() for job in JOBS)


@pytest.mark.parametrize("path", PATHS, ids=" ".join)
def test_no_python_type_or_word_of_our_own_shows(path):
    assert not re.findall(r"<(?:bool|str|int|float|path|list).*?>|floor|ceiling|foresee|in hand", help_of(*path))
