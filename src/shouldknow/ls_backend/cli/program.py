"""The `shouldknow` command. A command's module is imported only when it is asked for, so the program starts quickly."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand
from typer.main import get_group

from shouldknow.analysis.core.garbage import collecting_seldom
from shouldknow.ls_backend.cli.help import PlainGroup, use_plain_values

JOBS = {
    "Run the servers": {
        "demo": (
            "services",
            "Run the whole loop: a project with pre-filled tasks waiting, and flagged items to review.",
        ),
        "up": (
            "services",
            "Run Label Studio, Redis, the backend and the workers. With --url, use the Label Studio that you have.",
        ),
        "serve": ("services", "Run the ML backend alone, and connect the projects to it."),
        "worker": ("services", "Run one worker alone. It also syncs every project periodically."),
        "password": ("services", "Print the password of the manager's page."),
        "doctor": ("services", "Say what is wrong, and how to fix it. Exits 1 if anything is."),
    },
    "Work on a live project": {
        "project": ("project_setup", "Set up a Label Studio project."),
        "import": ("project_work", "Add tasks, with any judgments as annotations. Importing twice adds nothing."),
        "status": ("status", "Show progress, the queue, failed jobs, annotators and open flags."),
        "sync": (
            "project_work",
            "Read what has changed, explain what is new, and bring the flags up to date. Needs no backend.",
        ),
        "report": ("project_work", "Write the report of `diagnose` for a live project."),
        "model": ("project_models", "Train, approve, reject or roll back a project's model."),
        "export": (
            "project_work",
            "Write every item with its judgments, verdicts, and aggregated label and rationale.",
        ),
    },
    "Prepare data": {
        "convert": ("data", "Write a data file in another format."),
        "candidates": (
            "candidates",
            "Split raw text into sentences, find their entities, and write the pairs that fit the scheme.",
        ),
        "select": (
            "selection",
            "Choose the next items to annotate: by seed phrases and diversity, or with a model by risk.",
        ),
        "agreement": ("data", "Measure how far annotators agree, and how each of them works."),
        "rules": ("rules", "Turn what annotators wrote and highlighted into rules, and label with them."),
    },
    "Find what a model does not know": {
        "diagnose": (
            "diagnose",
            "Report what a model gets wrong and why, from labels alone or with highlights. Needs no server.",
        ),
        "explain": ("models", "Predict each item, and weigh each of its words."),
        "predict": (
            "selection",
            "Write each item's entities, relation, confidence and risk. Explains nothing, so it is quick.",
        ),
        "score": ("score", "Score rationales and predictions with ERASER's measures."),
    },
    "Train, repair and compare": {
        "train": ("train", "Train a classifier, and write it as a self-contained folder."),
        "curve": (
            "curve",
            "Say whether highlights pay: train on more and more items with them, without them, and with random ones.",
        ),
        "repair": (
            "repair",
            "Retrain a model from people's labels, rationales and verdicts. Without --model, train a first one.",
        ),
        "compare": ("repair", "Put two models side by side on held-out items, with paired intervals."),
        "test": ("suite", "Check that what was fixed stays fixed. Exits 0 if the suite holds, and 1 if not."),
    },
}
"""For `--help`: the commands by job, each with its module and the first line of its own help."""
_MODULES = {name: module for commands in JOBS.values() for name, (module, _) in commands.items()}
_GROUPS = ("project", "model", "rules")


class _Commands(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        with collecting_seldom():
            from shouldknow.ls_backend.cli.outputs import guard_commands

            program, commands = typer.Typer(), deepcopy(import_module(f"{__package__}.{_MODULES[name]}").app)
        program.add_typer(commands, name=name if name in _GROUPS else None)
        guard_commands(program)
        use_plain_values(program)
        return get_group(program).commands[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_MODULES)

    def __len__(self) -> int:
        return len(_MODULES)


class _Program(PlainGroup):
    def __init__(self, **settings: Any) -> None:
        settings["commands"] = _Commands()
        super().__init__(**settings)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        listed = [
            TyperCommand(name, help=summary, rich_help_panel=job)
            for job, commands in JOBS.items()
            for name, (_, summary) in commands.items()
        ]
        PlainGroup(commands=listed, help=self.help, rich_markup_mode=self.rich_markup_mode).format_help(ctx, formatter)


app = typer.Typer(cls=_Program, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def _program() -> None:
    """Find what a text model does not know, by comparing its reasons with people's."""
