"""Commands that retrain a model from what people said, and compare two models."""

import typer

app = typer.Typer()
