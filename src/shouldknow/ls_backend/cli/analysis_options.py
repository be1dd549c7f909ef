"""The options that set the analysis on files, over those of a project file."""

from typing import Annotated

import typer

from shouldknow.analysis.options import Aggregation, AnalysisOptions, Cut

_PANEL = "Analysis"
AggregationOption = Annotated[
    Aggregation | None, typer.Option(help="How judgments combine (majority).", rich_help_panel=_PANEL)
]
WinnersOnly = Annotated[
    bool,
    typer.Option("--winners-only", help="Use only rationales given for the winning label.", rich_help_panel=_PANEL),
]
Expert = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="An annotator to hold the crowd against.", rich_help_panel=_PANEL),
]
CutOption = Annotated[Cut | None, typer.Option(help="How weights become words (best).", rich_help_panel=_PANEL)]


def analysis_options(project_file: str | None, **given: object) -> AnalysisOptions:
    options = AnalysisOptions()
    if project_file:
        from shouldknow.ls_config.scheme import read_project_file

        options = read_project_file(project_file).analysis
    return options.model_copy(update={name: value for name, value in given.items() if value})
