"""Commands on unannotated data: what to annotate next, and what the model extracts."""

import typer

app = typer.Typer()
