"""The command line: each command parses its flags, calls one function and prints."""

from shouldknow.ls_backend.cli.entry import main

__all__ = ["main"]
