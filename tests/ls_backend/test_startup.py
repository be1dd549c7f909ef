"""The quick commands stay quick by what they leave unimported."""

import subprocess
import sys
from itertools import accumulate

import pytest

from tests.released.stored import sqlite_home

HEAVY = {"torch", "sklearn", "pandas", "openai", "alembic", "scipy.stats"}


def imported(*arguments, cwd):
    command = [sys.executable, "-X", "importtime", "-m", "shouldknow", *map(str, arguments)]
    lines = subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stderr.splitlines()
    # With their parents, as a package that `importlib` loads is listed only by its modules.
    modules = (line.rpartition("|")[2].strip() for line in lines)
    return {name for module in modules for name in accumulate(module.split("."), "{}.{}".format)}


@pytest.mark.parametrize(
    ("command", "unneeded"), [("--help", {"numpy", "pydantic"}), ("convert a.jsonl --to csv --out a.csv", {"numpy"})]
)
def test_help_and_convert_import_nothing_heavy(tmp_path, command, unneeded):
    (tmp_path / "a.jsonl").write_text('{"text": "A few words."}\n')
    found = imported(*command.split(), cwd=tmp_path)
    assert "typer" in found and not found & (HEAVY | unneeded | {"sqlalchemy"})


def test_status_needs_alembic_only_for_an_older_store(tmp_path):
    home = sqlite_home(tmp_path)
    assert "alembic" in imported("status", "--home", home, cwd=tmp_path)
    assert not imported("status", "--home", home, cwd=tmp_path) & HEAVY
