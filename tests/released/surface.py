"""The public surface as plain data. This works with today's code and with that of commit 6bf4bb5."""

import typer


def commands(app):
    """Return each command that runs, by its words, such as `model list`."""

    def below(command, words):
        if not hasattr(command, "commands"):
            yield " ".join(words), command
        for name, child in getattr(command, "commands", {}).items():
            yield from below(child, (*words, name))

    return dict(below(typer.main.get_command(app), ()))
