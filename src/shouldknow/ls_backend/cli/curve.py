"""The command that says whether highlights pay."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.leakage import is_evaluation
from shouldknow.analysis.io.formats.datasets import DataReader
from shouldknow.ls_backend.cli.analysis_options import AggregationOption, analysis_options, check_negative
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
    from shouldknow.analysis.learning.curve.run import learning_curve
    from shouldknow.analysis.learning.items import training_items
    from shouldknow.analysis.report.curve import write_curve
    from shouldknow.ls_backend.cli.printing import print_table
    from shouldknow.ls_backend.progress import track
    from shouldknow.ls_backend.training.curve import trainer_for
    from shouldknow.ls_backend.training.from_files import split_of
    from shouldknow.ls_backend.training.trainer import labelled

    analysis = analysis_options(project_file, negative_label=negative_label, aggregation=aggregation)
    dataset = reader.read(data, judgments=judgments, negatives=negatives)
    split = split_of(dataset, data, analysis)
    if not split.rationales:
        raise InputError("holds no highlights to learn from. Give a file of them with --judgments.", path=data)
    tested = split_of(reader.read_other(test, negatives=negatives), test, analysis) if test else None
    check_negative(negative_label, dataset)
    labels = sorted({instance.label for instance in split.instances if instance.label})
    if tested and not any(instance.label in labels for instance in tested.instances):
        raise InputError(f"has none of the data's labels ({', '.join(labels)}). Give it the same ones.", path=test)
    options = TrainingOptions(
        negative_label=analysis.negative_label,
        architecture=architecture,
        encoder=encoder,
        epochs=epochs,
        exhaustive=dataset.exhaustive,
        allow_pickle=allow_pickle,
        allow_remote_code=allow_remote_code,
    )
    found = learning_curve(
        training_items(split.instances, split.rationales),
        trainer_for(options),
        architecture=architecture,
        negative_label=analysis.negative_label,
        seed=seed,
        seeds=seeds or (None if architecture is Architecture.LINEAR else 3),
        test=labelled(tested.instances) if tested else (),
        evaluation=[*filter(is_evaluation, dataset.instances), *(tested.instances if tested else ())],
        sizes=items or (),
        judgments=dataset.judgments,
        # A network's training has bars of its own.
        track=partial(track, description="Training") if architecture is Architecture.LINEAR else iter,
    )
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
