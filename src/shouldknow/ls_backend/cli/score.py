"""The command that scores results in ERASER's format."""

import typer

app = typer.Typer()
