"""The command that turns raw text into pairs of entities."""

import typer

app = typer.Typer()
