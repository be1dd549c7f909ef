"""The command that explains a model."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from shouldknow.analysis.formats import read_data
from shouldknow.analysis.formats.explanations import write_explanations
from shouldknow.analysis.records import Explanation, Instance
from shouldknow.ls_backend.cli.model_options import (
    EXPLAINER_HELP,
    AllowPickle,
    AllowRemoteCode,
    MarkerScheme,
    ModelSource,
    Rename,
    model_spec,
)
from shouldknow.ls_backend.cli.options import Data, Negatives, Seed
from shouldknow.ls_backend.explainers import default_explainer, explain_all, get_explainer
from shouldknow.ls_backend.models import Markers, load_model
from shouldknow.ls_backend.progress import track

app = typer.Typer()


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
