"""The CPU that the quick commands take as whole processes, beside that of importing the libraries that they need."""

import compileall
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import shouldknow
from benchmarks.exact import cpu_seconds
from benchmarks.printing import print_table
from tests.released.stored import sqlite_home

_RUNS = 7
_COMMANDS = {
    "--help": "typer.rich_utils",
    "convert small.jsonl --to csv --out small.csv": "typer, pydantic.main",
    "status --home {home}": "typer, pydantic_settings, numpy, sqlalchemy, httpx, rq, rich.table",
}


def main() -> None:
    compileall.compile_dir(Path(shouldknow.__file__).parent, quiet=1)
    with TemporaryDirectory() as name:
        folder, rows = Path(name), []
        home = sqlite_home(folder)
        (folder / "small.jsonl").write_text('{"text": "A few words.", "label": "short"}\n')
        for command, libraries in _COMMANDS.items():
            own, peer = ("-m", "shouldknow", *command.format(home=home).split()), ("-c", f"import {libraries}")
            runs = [(cpu_seconds(folder, *own), cpu_seconds(folder, *peer)) for _ in range(_RUNS)]
            rows.append((f"`{command.split()[0]}`", *map(median, zip(*runs, strict=True))))
    print_table(("Command", "CPU seconds", "Its libraries alone"), rows)


if __name__ == "__main__":
    main()
