"""Commands on data files alone."""

from pathlib import Path
from typing import Annotated

import typer

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.io.formats.datasets import DataReader, write_data
from shouldknow.analysis.io.formats.registry import WRITABLE
from shouldknow.ls_backend.cli.analysis_options import (
    AggregationOption,
    Expert,
    WinnersOnly,
    analysis_options,
)
from shouldknow.ls_backend.cli.options import (
    AsJson,
    Data,
    Judgments,
    Negatives,
    Patch,
    ProjectFileOption,
)
from shouldknow.ls_backend.cli.reading import reads_data

app = typer.Typer()


@app.command()
@reads_data
def convert(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")],
    to: Annotated[str, typer.Option(metavar="FORMAT", help=f"One of: {', '.join(WRITABLE)}.")] = "jsonl",
    judgments: Judgments = None,
    negatives: Negatives = False,
    patch: Patch = None,
    *,
    reader: DataReader,
) -> None:
    """Write a data file in another format."""
    dataset = reader.read(data, judgments=judgments, negatives=negatives, patch=patch)
    write_data(dataset, out, format=to)
    typer.echo(f"Wrote {len(dataset.instances)} instances to {out}.", err=True)


@app.command()
@reads_data
def agreement(
    data: Data,
    judgments: Judgments = None,
    project_file: ProjectFileOption = None,
    aggregation: AggregationOption = None,
    winners_only: WinnersOnly = False,
    expert: Expert = None,
    patch: Patch = None,
    as_json: AsJson = False,
    *,
    reader: DataReader,
) -> None:
    """Measure how far annotators agree, and how each of them works."""
    from shouldknow.analysis.crowd.agreement import measure_agreement
    from shouldknow.analysis.report.tables import as_json as to_json
    from shouldknow.ls_backend.cli.printing import print_agreement

    options = analysis_options(project_file, aggregation=aggregation, winners_only=winners_only, expert=expert)
    dataset = reader.read(data, judgments=judgments, patch=patch)
    if not dataset.judgments:
        raise InputError("holds no judgments. Give a file of them with --judgments.", path=data)
    figures = measure_agreement(dataset, options)
    if as_json:
        print(to_json(figures))
    else:
        print_agreement(figures)
