"""The arguments that several commands share, so that each has one name and one help text."""

from pathlib import Path
from typing import Annotated

import typer

from shouldknow.analysis.core.errors import InputError

Data = Annotated[Path, typer.Argument(metavar="DATA", help="A data file; its format is detected.")]
Judgments = Annotated[Path | None, typer.Option(metavar="FILE", help="Judgments to join to the data by id.")]
Negatives = Annotated[bool, typer.Option(help="Add unrelated pairs of entities as no_relation, where all are listed.")]
READING = "Reading the data"
Patch = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Corrected labels, such as TACREV's.", rich_help_panel=READING)
]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
OutFolder = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder to write the report into.")]
ProjectFileOption = Annotated[
    str | None,
    typer.Option("--project-file", metavar="FILE", help="A project file, or conll04, tacred or semeval2010."),
]

_CONNECTION = "Connection"
ProjectId = Annotated[
    int | None,
    typer.Option("--project", metavar="ID", min=1, max=2**31 - 1, help="Its number; not needed if there is one."),
]
Home = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where shouldknow keeps its state (~/.shouldknow).", rich_help_panel=_CONNECTION),
]
Queue = Annotated[
    bool, typer.Option("--queue", help="Have the workers explain, on any machines.", rich_help_panel=_CONNECTION)
]
Url = Annotated[
    str | None, typer.Option(help="Label Studio's address, or LABEL_STUDIO_URL.", rich_help_panel=_CONNECTION)
]
Token = Annotated[
    str | None, typer.Option(help="Your token there, or LABEL_STUDIO_API_KEY.", rich_help_panel=_CONNECTION)
]


def pairs(entries: list[str] | None, flag: str, example: str) -> dict[str, str]:
    """Return the values of a repeatable NAME=VALUE option. A value may be empty."""
    parts = [entry.partition("=") for entry in entries or ()]
    for name, equals, value in parts:
        if not (name.strip() and equals):
            raise InputError(f"{flag} {name + equals + value!r} is not a pair. Write it as in {example}.")
    return {name.strip(): value.strip() for name, _, value in parts}
