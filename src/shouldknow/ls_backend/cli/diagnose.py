"""The command that runs the whole analysis on files."""

from pathlib import Path
from typing import Annotated

import typer

from shouldknow.analysis.errors import InputError
from shouldknow.analysis.formats import read_data
from shouldknow.analysis.formats.explanations import read_explanations
from shouldknow.ls_backend.cli.analysis_options import (
    AggregationOption,
    CutOption,
    Expert,
    WinnersOnly,
    analysis_options,
)
from shouldknow.ls_backend.cli.model_options import (
    AllowPickle,
    AllowRemoteCode,
    ExplainerName,
    MarkerScheme,
    OptionalModelSource,
    Rename,
    model_spec,
)
from shouldknow.ls_backend.cli.options import Data, Judgments, Negatives, OutFolder, ProjectFileOption, Seed
from shouldknow.ls_backend.explainers import DEFAULT_EXPLAINER, explain_all, get_explainer
from shouldknow.ls_backend.models import Markers, load_model
from shouldknow.ls_backend.progress import track

app = typer.Typer()


@app.command()
def diagnose(
    data: Data,
    out: OutFolder,
    judgments: Judgments = None,
    model: OptionalModelSource = None,
    explanations: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Any model's output, as `explain` writes it.")
    ] = None,
    explainer: ExplainerName = DEFAULT_EXPLAINER,
    negatives: Negatives = False,
    seed: Seed = 0,
    project_file: ProjectFileOption = None,
    aggregation: AggregationOption = None,
    winners_only: WinnersOnly = False,
    cut: CutOption = None,
    expert: Expert = None,
    markers: MarkerScheme = Markers.NONE,
    rename: Rename = None,
    allow_pickle: AllowPickle = False,
    allow_remote_code: AllowRemoteCode = False,
) -> None:
    """Compare a model's reasons with people's, and write a report. Needs no server."""
    from shouldknow.analysis import diagnosis
    from shouldknow.analysis.report import write_report
    from shouldknow.ls_backend.cli.printing import print_summary

    if (model is None) == (explanations is None):
        raise InputError("Give either --model or --explanations.")
    options = analysis_options(project_file, aggregation=aggregation, winners_only=winners_only, cut=cut, expert=expert)
    dataset = read_data(data, judgments=judgments, negatives=negatives)
    if not dataset.judgments:
        raise InputError("holds no judgments to compare with. Give a file of them with --judgments.", path=data)
    if model is not None:
        method = get_explainer(explainer, seed=seed)
        loaded = load_model(model_spec(model, markers, rename, allow_pickle, allow_remote_code))
        explained = track(explain_all(loaded, method, dataset.instances), "Explaining", total=len(dataset.instances))
        by_id = {explanation.instance_id: explanation for explanation in explained}
    elif explanations is not None:
        by_id = read_explanations(explanations, dataset)
    result = diagnosis.diagnose(dataset, by_id, options)
    write_report(result, out, title=data.name)
    print_summary(result.summary)
    print(f"Report: {out / 'report.html'}")
