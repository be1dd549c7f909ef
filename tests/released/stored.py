"""What commit 6bf4bb5 stored, put back in place. `fixtures/make.py` wrote it, and it is never edited."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

FIXTURES = Path(__file__).with_name("fixtures")
_OLD_HOME = "/tmp/shouldknow-released"


def recorded(name, home=_OLD_HOME):
    """Return a fixture's text, with `home` in place of the home folder that it was made in."""
    return (FIXTURES / name).read_text(encoding="utf-8").replace(_OLD_HOME, str(home))


def recorded_lines(name):
    return [json.loads(line) for line in recorded(name).splitlines()]


def sqlite_home(home):
    """Fill `home` with the models and the SQLite store, not yet migrated, and return it."""
    shutil.copytree(FIXTURES / "home", home, dirs_exist_ok=True)
    with closing(sqlite3.connect(home / "store.sqlite")) as connection:
        connection.execute("PRAGMA journal_mode=WAL")
        connection.executescript(recorded("store.sqlite.sql", home))
    return home


def postgres_home(home, client):
    """Likewise, with the store in the database `postgres` of the `client` from `tests.e2e.postgres`."""
    shutil.copytree(FIXTURES / "home", home, dirs_exist_ok=True)
    client("psql", "-v", "ON_ERROR_STOP=1", "postgres", input=recorded("store.postgres.sql", home).encode())
    return home


def within(old, new):
    """Return `new` without the keys that `old` lacks, at any depth."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: within(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(within, old, new))
    return new
