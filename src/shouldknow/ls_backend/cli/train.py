"""The command that trains a model."""

import json
import math
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.io.formats.datasets import DataReader
from shouldknow.analysis.io.label_matching import check_negative
from shouldknow.ls_backend.cli.analysis_options import NegativeLabel, analysis_options
from shouldknow.ls_backend.cli.model_options import AllowPickle, AllowRemoteCode, model_spec
from shouldknow.ls_backend.cli.options import (
    AsJson,
    Data,
    Judgments,
    Negatives,
    Patch,
    ProjectFileOption,
    Seed,
)
from shouldknow.ls_backend.cli.reading import reads_data
from shouldknow.ls_backend.models.card import Architecture
from shouldknow.ls_backend.training.options import DEFAULT_ENCODER, TrainingOptions

app = typer.Typer()


@app.command()
@reads_data
def train(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The folder to write.")],
    dev: Annotated[Path | None, typer.Option(metavar="DATA", help="Chooses the best epoch.")] = None,
    test: Annotated[Path | None, typer.Option(metavar="DATA", help="Scored once, at the end.")] = None,
    architecture: Annotated[
        Architecture, typer.Option(help="The kind of model. linear trains in seconds.")
    ] = Architecture.ENCODER,
    encoder: Annotated[str, typer.Option(help="A Hugging Face name or folder.")] = DEFAULT_ENCODER,
    vectors: Annotated[Path | None, typer.Option(metavar="FILE", help="GloVe vectors for pa-lstm and lei.")] = None,
    judgments: Judgments = None,
    teacher: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Labels the unlabelled items. An LLM gives its evidence too.")
    ] = None,
    rationales: Annotated[
        bool | None, typer.Option(help="Learn from highlights too, if they validate. lei and pipeline always do.")
    ] = None,
    share: Annotated[float | None, typer.Option(help="How much of a text lei and pipeline select.")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Passes over the data.")] = None,
    learning_rate: Annotated[float | None, typer.Option(help="By default, suited to the network.")] = None,
    batch_size: Annotated[int, typer.Option(min=1, help="Items in each step.")] = 16,
    negative_label: NegativeLabel = None,
    project_file: ProjectFileOption = None,
    negatives: Negatives = True,
    patch: Patch = None,
    seed: Seed = 0,
    allow_pickle: AllowPickle = False,
    allow_remote_code: AllowRemoteCode = False,
    as_json: AsJson = False,
    *,
    reader: DataReader,
) -> None:
    """Train a classifier, and write it as a self-contained folder."""
    from shouldknow.ls_backend.training.from_files import split_of, train_and_score
    from shouldknow.ls_backend.training.teaching import taught_split

    analysis = analysis_options(project_file, negative_label=negative_label)
    if learning_rate is not None and not 0 < learning_rate < math.inf:
        raise InputError("--learning-rate must be a number above 0. Try 0.0001.")
    read = partial(reader.read_other, negatives=negatives)
    dataset = reader.read(data, judgments=judgments, negatives=negatives, patch=patch)
    options = TrainingOptions(
        negative_label=analysis.negative_label,
        architecture=architecture,
        encoder=encoder,
        vectors=vectors,
        epochs=epochs,
        learning_rate=learning_rate,
        batch_size=batch_size,
        share=share,
        seed=seed,
        allow_pickle=allow_pickle,
        allow_remote_code=allow_remote_code,
    )
    spec = (
        None if teacher is None else model_spec(teacher, allow_pickle=allow_pickle, allow_remote_code=allow_remote_code)
    )
    check_negative(negative_label, dataset)
    held_out = {name: split_of(read(path), path, analysis) for name, path in (("dev", dev), ("test", test)) if path}
    split = taught_split(dataset, data, spec, analysis)
    trained = train_and_score(split, held_out, out, options, rationales=rationales)
    if as_json:
        print(json.dumps({name: value for name, value in asdict(trained).items() if value is not None}))
    else:
        if trained.model_labelled:
            print(trained.model_labelled)
        if trained.recipe:
            hint = ["Add --rationales to try the data's."] * (rationales is None and bool(split.rationales))
            print(trained.recipe, *hint)
        print(f"Wrote {out}, version {trained.version}.", *(f"{n}: {s}" for n, s in trained.scores.items()), sep="\n")
