"""The command that trains a model."""

import json
import logging
import math
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import NO_RELATION, Dataset, Instance
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.analysis.metrics.classification import micro_scores, most_probable, unseen_in
from shouldknow.ls_backend.cli.model_options import AllowPickle, AllowRemoteCode
from shouldknow.ls_backend.cli.options import (
    AsJson,
    Columns,
    Data,
    Judgments,
    Negatives,
    Patch,
    Seed,
    Sheet,
    named_columns,
)
from shouldknow.ls_backend.models import ModelSpec, load_model
from shouldknow.ls_backend.models.card import Architecture
from shouldknow.ls_backend.training import trainer
from shouldknow.ls_backend.training.options import DEFAULT_ENCODER, TrainingOptions

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command()
def train(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The folder to write.")],
    dev: Annotated[Path | None, typer.Option(metavar="DATA", help="Chooses the best epoch.")] = None,
    test: Annotated[Path | None, typer.Option(metavar="DATA", help="Scored once, at the end.")] = None,
    architecture: Annotated[Architecture, typer.Option(help="The network.")] = Architecture.ENCODER,
    encoder: Annotated[str, typer.Option(help="A Hugging Face name or folder.")] = DEFAULT_ENCODER,
    vectors: Annotated[Path | None, typer.Option(metavar="FILE", help="GloVe vectors for pa-lstm and lei.")] = None,
    judgments: Judgments = None,
    rationales: Annotated[
        bool | None, typer.Option(help="Also learn from people's highlights. By default, only lei and pipeline do.")
    ] = None,
    share: Annotated[float | None, typer.Option(help="How much of a text lei and pipeline select.")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Passes over the data.")] = None,
    learning_rate: Annotated[float | None, typer.Option(help="By default, suited to the network.")] = None,
    batch_size: Annotated[int, typer.Option(min=1, help="Items in each step.")] = 16,
    negatives: Negatives = True,
    column: Columns = None,
    sheet: Sheet = None,
    patch: Patch = None,
    seed: Seed = 0,
    allow_pickle: AllowPickle = False,
    allow_remote_code: AllowRemoteCode = False,
    as_json: AsJson = False,
) -> None:
    """Train a classifier, and write it as a self-contained folder."""
    if learning_rate is not None and not 0 < learning_rate < math.inf:
        raise InputError("--learning-rate must be a number above 0. Try 0.0001.")
    read = partial(read_data, negatives=negatives, columns=named_columns(column))
    dataset = read(data, judgments=judgments, sheet=sheet, patch=patch)
    options = TrainingOptions(
        architecture=architecture,
        encoder=encoder,
        vectors=vectors,
        epochs=epochs,
        learning_rate=learning_rate,
        batch_size=batch_size,
        share=share,
        exhaustive=dataset.exhaustive,
        seed=seed,
        allow_pickle=allow_pickle,
        allow_remote_code=allow_remote_code,
    )
    instances = _labelled(dataset, data)
    held_out = {name: _held_out(read(path), path, instances) for name, path in (("dev", dev), ("test", test)) if path}
    marked = _rationales(dataset, data, wanted=rationales, architecture=architecture)
    trainer.train(instances, out, dev=held_out.get("dev", ()), options=options, rationales=marked)
    model = load_model(ModelSpec(source=str(out), allow_remote_code=allow_remote_code))
    scores = {
        name: micro_scores(
            [i.label for i in split], most_probable(model.labels, model.predict(split)), negative_label=NO_RELATION
        )
        for name, split in held_out.items()
    }
    if as_json:
        print(json.dumps({"model": str(out), "version": model.version} | {n: asdict(s) for n, s in scores.items()}))
    else:
        print(f"Wrote {out}, version {model.version}.", *(f"{n}: {s}" for n, s in scores.items()), sep="\n")


def _rationales(
    dataset: Dataset, path: Path, *, wanted: bool | None, architecture: Architecture
) -> dict[str, frozenset[int]]:
    from shouldknow.analysis.repair.feedback import from_people

    if not (architecture.selects if wanted is None else wanted):
        return {}
    marked = {e.instance.id: e.rationale for e in from_people(dataset, AnalysisOptions()) if e.rationale}
    if wanted and not marked:
        raise InputError("holds no highlights to learn from. Give a file of them with --judgments.", path=path)
    return marked


def _labelled(dataset: Dataset, path: Path) -> list[Instance]:
    instances = trainer.labelled(dataset.instances)
    if not instances:
        raise InputError('no item has a gold label. Give each a "label".', path=path)
    return instances


def _held_out(dataset: Dataset, path: Path, trained_on: Sequence[Instance]) -> list[Instance]:
    instances = _labelled(dataset, path)
    unseen = unseen_in(trained_on, instances)
    if not unseen:
        raise InputError("every text also occurs in the training data. Give texts held out from it.", path=path)
    if len(unseen) < len(instances):
        log.warning("%s: left out %d items whose text is in the training data.", path, len(instances) - len(unseen))
    return unseen
