"""The options that set the analysis on files, over those of a project file."""

from typing import Annotated

import typer
from pydantic import ValidationError

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.options import Aggregation, AnalysisOptions, Cut, Targets, Unit

GATE_CODES = {"ready": 0, "not_ready": 1, "too_little_evidence": 3}
"""Exit codes. 2 is for bad input, as in every command."""

_PANEL = "Analysis"
AggregationOption = Annotated[
    Aggregation | None, typer.Option(help="How judgments combine (majority).", rich_help_panel=_PANEL)
]
WinnersOnly = Annotated[
    bool,
    typer.Option("--winners-only", help="Use only rationales given for the winning label.", rich_help_panel=_PANEL),
]
NegativeLabel = Annotated[
    str | None,
    typer.Option(metavar="LABEL", help="The class that means nothing was found (no_relation).", rich_help_panel=_PANEL),
]
Expert = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="An annotator to hold the crowd against.", rich_help_panel=_PANEL),
]
CutOption = Annotated[Cut | None, typer.Option(help="How weights become words (best).", rich_help_panel=_PANEL)]
UnitOption = Annotated[Unit | None, typer.Option(help="What is scored as a whole (word).", rich_help_panel=_PANEL)]
By = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY", help="Split the figures by this metadata. Repeatable.", rich_help_panel=_PANEL),
]
Sample = Annotated[
    int | None,
    typer.Option(
        min=0, metavar="N", help="Items for each test on the model; 0 for no tests (50).", rich_help_panel=_PANEL
    ),
]
Probes = Annotated[
    int | None,
    typer.Option(min=0, metavar="N", help="The most edited texts to test findings on (4000).", rich_help_panel=_PANEL),
]

_READINESS = "Readiness"
TargetOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[LABEL=]SHARE",
        help="A target, overall (0.8) or for one label (Kill=0.9). Repeatable.",
        rich_help_panel=_READINESS,
    ),
]
Gate = Annotated[
    bool,
    typer.Option("--gate", help="Exit 0 if ready, 1 if not, 3 on too little evidence.", rich_help_panel=_READINESS),
]


def analysis_options(project_file: str | None, **given: object) -> AnalysisOptions:
    """Return the project file's analysis options, with the flags that were given laid over them."""
    options = AnalysisOptions()
    if project_file:
        from shouldknow.ls_config.scheme import read_project_file

        options = read_project_file(project_file).analysis
    return options.model_copy(update={name: v for name, v in given.items() if v is not None and v is not False})


def with_targets(options: AnalysisOptions, **entries: list[str] | None) -> AnalysisOptions:
    """Return the options with the values of --precision and --recall laid over their own targets."""
    fields = options.targets.model_dump()
    for measure, entry in ((name, value) for name, values in entries.items() for value in values or ()):
        label, _, value = entry.rpartition("=")
        (fields["labels"].setdefault(label, {}) if label else fields)[measure] = value
        try:
            options = options.model_copy(update={"targets": Targets.model_validate(fields)})
        except ValidationError:
            remedy = f"Give a share above 0 and below 1, as in --{measure} 0.8 or --{measure} LABEL=0.8."
            raise InputError(f"--{measure} {entry!r} is not a target. {remedy}") from None
    return options
