"""The command that runs the whole analysis on files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
    EXPLAINER_HELP,
    AllowPickle,
    AllowRemoteCode,
    MarkerScheme,
    OptionalModelSource,
    Rename,
    model_spec,
)
from shouldknow.ls_backend.cli.options import Data, Judgments, Negatives, OutFolder, ProjectFileOption, Seed
from shouldknow.ls_backend.explainers import default_explainer, explain_all, get_explainer
from shouldknow.ls_backend.models import Markers, load_model
from shouldknow.ls_backend.progress import track

if TYPE_CHECKING:
    from shouldknow.analysis.explainer_choice import Comparison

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
    explainer: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"{EXPLAINER_HELP} Several, as a,b,c, are compared.")
    ] = None,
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
    from shouldknow.ls_backend.explainers.comparison import compare_explainers

    if (model is None) == (explanations is None):
        raise InputError("Give either --model or --explanations.")
    if explanations is not None and explainer is not None:
        raise InputError("--explanations are already explained. Leave out --explainer, or give --model instead.")
    names = () if explainer is None else dict.fromkeys(name.strip() for name in explainer.split(","))
    methods = [get_explainer(name, seed=seed) for name in names]
    options = analysis_options(project_file, aggregation=aggregation, winners_only=winners_only, cut=cut, expert=expert)
    dataset = read_data(data, judgments=judgments, negatives=negatives)
    if not dataset.judgments:
        raise InputError("holds no judgments to compare with. Give a file of them with --judgments.", path=data)
    comparison = None
    if model is not None:
        loaded = load_model(model_spec(model, markers, rename, allow_pickle, allow_remote_code))
        if len(methods) > 1:
            comparison, by_id = compare_explainers(loaded, methods, dataset, options)
        else:
            method = methods[0] if methods else get_explainer(default_explainer(loaded), seed=seed)
            explained = explain_all(loaded, method, dataset.instances)
            by_id = {e.instance_id: e for e in track(explained, "Explaining", total=len(dataset.instances))}
    elif explanations is not None:
        by_id = read_explanations(explanations, dataset)
    result = diagnosis.diagnose(dataset, by_id, options)
    write_report(result, out, title=data.name, comparison=comparison)
    if comparison:
        _print_comparison(comparison)
    print_summary(result.summary)
    print(f"Report: {out / 'report.html'}")


def _print_comparison(comparison: "Comparison") -> None:
    from shouldknow.analysis.report.page import number
    from shouldknow.ls_backend.cli.printing import print_table

    rows = []
    for row in comparison.explainers:
        agreement = row.alignment.context_f1, row.alignment.floor.context_f1
        faithfulness = row.faithfulness.comprehensiveness, row.faithfulness.sufficiency
        rows.append((row.name, *map(number, (*agreement, *faithfulness, row.seconds))))
    print_table(("Explainer", "Context F1", "floor", "Comprehensiveness", "Sufficiency", "Seconds"), rows)
    print(f"Recommended: {comparison.recommended}. {comparison.reason}")
