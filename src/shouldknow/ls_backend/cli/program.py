"""The `shouldknow` command. Commands import what they need when they run, so `--help` is quick."""

import logging
import sys

import typer

from shouldknow.analysis.core.errors import ShouldKnowError

app = typer.Typer(
    help="Find what a text model does not know, by comparing its reasons with people's.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def main() -> None:
    logger = logging.getLogger("shouldknow")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        app(prog_name="shouldknow")
    except ShouldKnowError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
