"""Commands that train and explain models."""

import json
import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from shouldknow.analysis.errors import InputError
from shouldknow.analysis.formats import read_data
from shouldknow.analysis.formats.explanations import write_explanations
from shouldknow.analysis.records import Explanation, Instance
from shouldknow.analysis.task_scores import task_scores, unseen_in
from shouldknow.ls_backend.cli.model_options import (
    EXPLAINER_HELP,
    AllowPickle,
    AllowRemoteCode,
    MarkerScheme,
    ModelSource,
    Rename,
    model_spec,
)
from shouldknow.ls_backend.cli.options import AsJson, Data, Negatives, Seed
from shouldknow.ls_backend.explainers import default_explainer, explain_all, get_explainer
from shouldknow.ls_backend.models import Markers, ModelSpec, load_model, training
from shouldknow.ls_backend.progress import track

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command()
def train(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The folder to write.")],
    dev: Annotated[Path | None, typer.Option(metavar="DATA", help="Chooses the best epoch.")] = None,
    test: Annotated[Path | None, typer.Option(metavar="DATA", help="Scored once, at the end.")] = None,
    architecture: Annotated[training.Architecture, typer.Option(help="The network.")] = training.Architecture.ENCODER,
    encoder: Annotated[str, typer.Option(help="A Hugging Face name or folder.")] = training.DEFAULT_ENCODER,
    vectors: Annotated[Path | None, typer.Option(metavar="FILE", help="GloVe vectors for pa-lstm.")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Passes over the data.")] = None,
    learning_rate: Annotated[float | None, typer.Option(help="By default, suited to the network.")] = None,
    batch_size: Annotated[int, typer.Option(min=1, help="Items in each step.")] = 16,
    negatives: Negatives = True,
    seed: Seed = 0,
    allow_pickle: AllowPickle = False,
    allow_remote_code: AllowRemoteCode = False,
    as_json: AsJson = False,
) -> None:
    """Train a classifier, and write it as a self-contained folder."""
    if learning_rate is not None and not 0 < learning_rate < math.inf:
        raise InputError("--learning-rate must be a number above 0. Try 0.0001.")
    options = training.TrainingOptions(
        architecture=architecture,
        encoder=encoder,
        vectors=vectors,
        epochs=epochs,
        learning_rate=learning_rate,
        batch_size=batch_size,
        seed=seed,
        allow_pickle=allow_pickle,
        allow_remote_code=allow_remote_code,
    )
    instances = _labelled(data, negatives)
    held_out = {name: _held_out(path, instances, negatives) for name, path in (("dev", dev), ("test", test)) if path}
    training.train(instances, out, dev=held_out.get("dev", ()), options=options)
    model = load_model(ModelSpec(source=str(out), allow_remote_code=allow_remote_code))
    scores = {name: task_scores(split, model.labels, model.predict(split)) for name, split in held_out.items()}
    if as_json:
        print(json.dumps({"model": str(out), "version": model.version} | {n: asdict(s) for n, s in scores.items()}))
    else:
        print(f"Wrote {out}, version {model.version}.", *(f"{n}: {s}" for n, s in scores.items()), sep="\n")


def _labelled(path: Path, negatives: bool) -> list[Instance]:
    instances = training.labelled(read_data(path, negatives=negatives).instances)
    if not instances:
        raise InputError('no item has a gold label. Give each a "label".', path=path)
    return instances


def _held_out(path: Path, trained_on: Sequence[Instance], negatives: bool) -> list[Instance]:
    instances = _labelled(path, negatives)
    unseen = unseen_in(trained_on, instances)
    if not unseen:
        raise InputError("every text also occurs in the training data. Give texts held out from it.", path=path)
    if len(unseen) < len(instances):
        log.warning("%s: left out %d items whose text is in the training data.", path, len(instances) - len(unseen))
    return unseen


@app.command()
def explain(
    data: Data,
    model: ModelSource,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write, one JSON line an item.")],
    explainer: Annotated[str | None, typer.Option(metavar="NAME", help=EXPLAINER_HELP)] = None,
    samples: Annotated[
        int | None,
        typer.Option(min=2, max=100_000, help="Most model calls for lime and shap; steps for integrated-gradients."),
    ] = None,
    accuracy: Annotated[
        float | None, typer.Option(help="The correlation with converged weights at which lime and shap stop.")
    ] = None,
    tuned: Annotated[
        bool, typer.Option(help="Off runs only the original model and the libraries' own estimators.")
    ] = True,
    negatives: Negatives = False,
    seed: Seed = 0,
    markers: MarkerScheme = Markers.NONE,
    rename: Rename = None,
    allow_pickle: AllowPickle = False,
    allow_remote_code: AllowRemoteCode = False,
) -> None:
    """Predict each item, and weigh each of its words."""
    named = partial(get_explainer, seed=seed, samples=samples, accuracy=accuracy, tuned=tuned)
    method = None if explainer is None else named(explainer)
    spec = model_spec(model, markers, rename, allow_pickle, allow_remote_code)
    instances = read_data(data, negatives=negatives).instances

    # A generator, so that a place that cannot be written is refused before the model loads.
    def explained() -> Iterator[tuple[Instance, Explanation]]:
        loaded = load_model(spec)
        explanations = explain_all(loaded, method or named(default_explainer(loaded)), instances)
        yield from zip(instances, track(explanations, "Explaining", total=len(instances)), strict=True)

    write_explanations(out, explained())
    print(f"Wrote {len(instances)} explanations to {out}.")
