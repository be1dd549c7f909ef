"""Commands that train and explain models."""

import typer

app = typer.Typer()
