"""The arguments that several commands share, so that each has one name and one help text."""

from pathlib import Path
from typing import Annotated

import typer

Data = Annotated[Path, typer.Argument(metavar="DATA", help="A data file; its format is detected.")]
Judgments = Annotated[Path | None, typer.Option(metavar="FILE", help="Judgments to join to the data by id.")]
Negatives = Annotated[
    bool, typer.Option(help="Add unrelated pairs of entities as no_relation (SpERT files).")
]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
