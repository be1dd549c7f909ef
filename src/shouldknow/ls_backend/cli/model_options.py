"""The options that describe a model and an explainer, for every command that takes one."""

from typing import Annotated

import typer

from shouldknow.analysis.core.errors import InputError
from shouldknow.ls_backend.explainers import DEFAULT_EXPLAINER, EXPLAINERS
from shouldknow.ls_backend.models import Markers, ModelSpec

_PANEL = "Model"
_MODEL = typer.Option(
    "--model",
    metavar="MODEL",
    help="A folder from `train`, a Hugging Face classifier, a scikit-learn file, module:function, "
    "or a YAML file that describes an LLM or a zero-shot model.",
    rich_help_panel=_PANEL,
)
ModelSource = Annotated[str, _MODEL]
OptionalModelSource = Annotated[str | None, _MODEL]
MarkerScheme = Annotated[
    Markers,
    typer.Option("--markers", help="How a model of your own expects entities to be marked.", rich_help_panel=_PANEL),
]
Rename = Annotated[
    list[str] | None,
    typer.Option(
        "--rename",
        metavar="OLD=NEW",
        help="Give a model's label the data's name. Repeatable.",
        rich_help_panel=_PANEL,
    ),
]
AllowPickle = Annotated[
    bool,
    typer.Option("--allow-pickle", help="Load pickled files, which can run any code.", rich_help_panel=_PANEL),
]
AllowRemoteCode = Annotated[
    bool,
    typer.Option("--allow-remote-code", help="Run the code that comes with a model.", rich_help_panel=_PANEL),
]
EXPLAINER_HELP = (
    f"One of: {', '.join(EXPLAINERS)}. "
    f"By default {DEFAULT_EXPLAINER}; shap without gradients; selection for a rationale model; "
    "coefficients for a linear one; quotes for an LLM; occlusion for a zero-shot model."
)


def renames(entries: list[str] | None) -> dict[str, str]:
    """Return the values of --rename, from the model's labels to the data's."""
    pairs = [entry.partition("=") for entry in entries or ()]
    for old, equals, new in pairs:
        if not (old and new):
            raise InputError(f"--rename {old + equals + new!r} is not a pair. Write it as in LABEL_0=negative.")
    return {old: new for old, _, new in pairs}


def model_spec(
    source: str,
    markers: Markers = Markers.NONE,
    rename: list[str] | None = None,
    allow_pickle: bool = False,
    allow_remote_code: bool = False,
) -> ModelSpec:
    """Return the values of the options above as a spec that works from any working directory."""
    if not source.strip():
        raise InputError("--model is empty. Give a model's folder or name.")
    return ModelSpec(
        source=source,
        markers=markers,
        rename=renames(rename),
        allow_pickle=allow_pickle,
        allow_remote_code=allow_remote_code,
    ).resolved()
