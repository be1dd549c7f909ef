"""The `rules` commands: written explanations as rules, and rules as labels."""

import typer

app = typer.Typer()
