"""The command that says whether highlights pay."""

from pathlib import Path
from typing import Annotated

import typer

from shouldknow.analysis.io.formats.datasets import DataReader
from shouldknow.analysis.io.label_matching import check_negative
from shouldknow.ls_backend.cli.analysis_options import AggregationOption, analysis_options
from shouldknow.ls_backend.cli.model_options import AllowPickle, AllowRemoteCode
from shouldknow.ls_backend.cli.options import AsJson, Data, Judgments, Negatives, ProjectFileOption, Seed
from shouldknow.ls_backend.cli.reading import reads_data
from shouldknow.ls_backend.models.card import Architecture
from shouldknow.ls_backend.training.options import DEFAULT_ENCODER, TrainingOptions

app = typer.Typer()


@app.command()
@reads_data
def curve(
    data: Data,
    test: Annotated[
        Path | None, typer.Option(metavar="DATA", help="By default the evaluation set, or else held-out folds.")
    ] = None,
    judgments: Judgments = None,
    architecture: Annotated[Architecture, typer.Option(help="Any but linear takes hours.")] = Architecture.LINEAR,
    items: Annotated[
        list[int] | None, typer.Option(min=2, help="A size to train on. Repeatable. By default 25, 50 and so on.")
    ] = None,
    seeds: Annotated[
        int | None, typer.Option(min=2, help="Draws of each size. By default 5 to 20, or 3 for a network.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write a chart and JSON here.")] = None,
    encoder: Annotated[str, typer.Option(help="For a network: a Hugging Face name or folder.")] = DEFAULT_ENCODER,
    epochs: Annotated[int | None, typer.Option(min=1, help="For a network: passes over the data.")] = None,
    negative_label: Annotated[
        str | None, typer.Option(metavar="LABEL", help="The class that means nothing was found (no_relation).")
    ] = None,
    project_file: ProjectFileOption = None,
    aggregation: AggregationOption = None,
    negatives: Negatives = True,
    seed: Seed = 0,
    allow_pickle: AllowPickle = False,
    allow_remote_code: AllowRemoteCode = False,
    as_json: AsJson = False,
    *,
    reader: DataReader,
) -> None:
    """Say whether highlights pay: train on more and more items with them, without them, and with random ones."""
    from shouldknow.analysis.learning.curve.records import COLUMNS
    from shouldknow.analysis.report.curve import write_curve
    from shouldknow.ls_backend.cli.table import print_table
    from shouldknow.ls_backend.training.curve import curve_of
    from shouldknow.ls_backend.training.from_files import split_of

    analysis = analysis_options(project_file, negative_label=negative_label, aggregation=aggregation)
    dataset = reader.read(data, judgments=judgments, negatives=negatives)
    tested = split_of(reader.read_other(test, negatives=negatives), test, analysis) if test else None
    check_negative(negative_label, dataset)
    options = TrainingOptions(
        negative_label=analysis.negative_label,
        architecture=architecture,
        encoder=encoder,
        epochs=epochs,
        allow_pickle=allow_pickle,
        allow_remote_code=allow_remote_code,
    )
    found = curve_of(dataset, data, tested, options, analysis, sizes=items or (), seeds=seeds, seed=seed)
    if out:
        write_curve(found, out, title=data.name)
    if as_json:
        print(found.model_dump_json())
        return
    print_table(COLUMNS, found.rows())
    left_out = (
        found.kept_out and f"Kept out of training, as test or evaluation items or their copies: {found.kept_out:,}."
    )
    lines = (found.method, left_out, out and f"Chart: {out / 'curve.html'}", found.conclusion, found.per_hour)
    print(*filter(None, lines), sep="\n")
