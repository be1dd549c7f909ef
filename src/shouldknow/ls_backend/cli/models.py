"""The command that explains a model."""

from collections.abc import Iterator
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Explanation, Instance
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.io.formats.datasets import DataReader
from shouldknow.analysis.io.formats.explanations import write_explanations
from shouldknow.analysis.io.label_matching import label_counts
from shouldknow.analysis.metrics.eraser.erasing import RANDOM_ORDERS, check_fit, evidence_share, result_of
from shouldknow.analysis.metrics.eraser.results import Result, write_results
from shouldknow.ls_backend.cli.model_options import (
    EXPLAINER_HELP,
    AllowPickle,
    AllowRemoteCode,
    MarkerScheme,
    ModelSource,
    Rename,
    model_spec,
)
from shouldknow.ls_backend.cli.options import Data, Home, Negatives, Patch, Queue, Seed
from shouldknow.ls_backend.cli.reading import reads_data
from shouldknow.ls_backend.distributed import workers_for
from shouldknow.ls_backend.explainers import default_explainer, explain_all, get_explainer
from shouldknow.ls_backend.explainers.selection import selected_words
from shouldknow.ls_backend.models import Markers, Model, load_model, match_model
from shouldknow.ls_backend.progress import track_words

app = typer.Typer()
_ERASER = "With --to eraser"


class Output(StrEnum):
    JSONL = "jsonl"
    ERASER = "eraser"


@app.command()
@reads_data
def explain(
    data: Data,
    model: ModelSource,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write, one JSON line an item.")],
    explainer: Annotated[str | None, typer.Option(metavar="NAME", help=EXPLAINER_HELP)] = None,
    samples: Annotated[
        int | None,
        typer.Option(min=2, max=100_000, help="Most model calls for a sampler; steps for integrated-gradients."),
    ] = None,
    accuracy: Annotated[
        float | None, typer.Option(help="The correlation with converged weights at which lime and shap stop.")
    ] = None,
    tuned: Annotated[
        bool, typer.Option(help="Off runs only the original model and the libraries' own estimators.")
    ] = True,
    entity_words: Annotated[
        bool, typer.Option("--entity-words", help="Draw a name's words one by one, and hide it all with any of them.")
    ] = False,
    hide_types: Annotated[bool, typer.Option("--hide-types", help="Take a hidden entity's type away too.")] = False,
    to: Annotated[Output, typer.Option(help="eraser writes the results that `score` reads.")] = Output.JSONL,
    share: Annotated[
        float | None,
        typer.Option(help="Of the words, in a hard rationale. By default what people marked.", rich_help_panel=_ERASER),
    ] = None,
    random_orders: Annotated[
        int, typer.Option(min=0, max=100, help="Orders of the words for the random baseline.", rich_help_panel=_ERASER)
    ] = RANDOM_ORDERS,
    negatives: Negatives = False,
    patch: Patch = None,
    seed: Seed = 0,
    markers: MarkerScheme = Markers.NONE,
    rename: Rename = None,
    allow_pickle: AllowPickle = False,
    allow_remote_code: AllowRemoteCode = False,
    queue: Queue = False,
    home: Home = None,
    *,
    reader: DataReader,
) -> None:
    """Predict each item, and weigh each of its words."""
    named = partial(
        get_explainer,
        seed=seed,
        samples=samples,
        accuracy=accuracy,
        tuned=tuned,
        entity_words=entity_words,
        hide_types=hide_types,
    )
    method = None if explainer is None else named(explainer)
    spec = model_spec(model, markers, rename, allow_pickle, allow_remote_code)
    dataset = reader.read(data, negatives=negatives, patch=patch)
    instances = dataset.instances
    if share is not None and not 0 < share <= 1:
        raise InputError("--share must be above 0 and at most 1. Try 0.1.")

    answered: list[str] = []

    # Generators, so that a place that cannot be written is refused before the model loads.
    def explained(loaded: Model | None = None) -> Iterator[tuple[Instance, Explanation]]:
        loaded = loaded or load_model(spec)
        sampling = samples is not None or accuracy is not None or entity_words or hide_types
        run = workers.explain_all if workers else explain_all
        explanations = run(loaded, method or named(default_explainer(loaded, sampling=sampling)), instances)
        for explanation in track_words(explanations, "Explaining", instances, lambda e: e.instance_id):
            answered.append(explanation.instance_id)
            yield dataset.by_id[explanation.instance_id], explanation

    def results() -> Iterator[Result]:
        check_fit(dataset)
        loaded = load_model(match_model(spec, label_counts(dataset), negative_label=None))
        size = share or evidence_share(dataset)
        for instance, found in explained(loaded):
            own = selected_words(found)
            yield result_of(loaded, instance, found, share=size, rationale=own, random_orders=random_orders, seed=seed)

    with workers_for(spec if queue else None, home) as workers:
        if to is Output.ERASER:
            write_results(out, results())
        else:
            write_explanations(out, explained())
    missing = len(instances) - len(answered)
    print(f"Wrote {counted(len(answered), 'explanation')} to {out}." + f" No prediction: {missing}." * bool(missing))
