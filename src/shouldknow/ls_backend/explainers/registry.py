"""The explainers by name. A new one is one module and one entry in `_KINDS`."""

from dataclasses import fields
from typing import Any

from shouldknow.analysis.core.errors import InputError, unknown_name
from shouldknow.ls_backend.explainers.attention import Attention
from shouldknow.ls_backend.explainers.base import Explainer
from shouldknow.ls_backend.explainers.between import Between
from shouldknow.ls_backend.explainers.coefficients import Coefficients
from shouldknow.ls_backend.explainers.gradients import Gradient, GradientTimesInput
from shouldknow.ls_backend.explainers.guided_lime import GuidedLime
from shouldknow.ls_backend.explainers.integrated_gradients import IntegratedGradients
from shouldknow.ls_backend.explainers.lime import Lime
from shouldknow.ls_backend.explainers.occlusion import Occlusion
from shouldknow.ls_backend.explainers.quotes import Quotes
from shouldknow.ls_backend.explainers.random import Random
from shouldknow.ls_backend.explainers.selection import Selection
from shouldknow.ls_backend.explainers.shap import Shap
from shouldknow.ls_backend.models import Model

_KINDS: dict[str, type[Explainer]] = {
    kind.name: kind
    for kind in (
        Between,
        Lime,
        Shap,
        GuidedLime,
        IntegratedGradients,
        Gradient,
        GradientTimesInput,
        Attention,
        Occlusion,
        Random,
        Selection,
        Coefficients,
        Quotes,
    )
}
EXPLAINERS = tuple(_KINDS)
DEFAULT_EXPLAINER = GuidedLime.name


def get_explainer(
    name: str,
    *,
    seed: int = 0,
    samples: int | None = None,
    accuracy: float | None = None,
    tuned: bool = True,
    entity_words: bool = False,
    hide_types: bool = False,
) -> Explainer:
    """Return the named explainer. `samples` and `accuracy` buy precision; `tuned` allows faster copies.

    With `entity_words`, a name's words are drawn one by one. With `hide_types`, a hidden entity loses its type.
    """
    if name not in _KINDS:
        raise unknown_name("explainer", name, EXPLAINERS)
    settings: dict[str, Any] = {"tuned": tuned} if _has(name, "tuned") else {}
    given = {
        "samples": samples,
        "accuracy": accuracy,
        "entity_words": entity_words or None,
        "hide_types": hide_types or None,
    }
    for setting, value in given.items():
        if value is not None and not _has(name, setting):
            takers = ", ".join(other for other in EXPLAINERS if _has(other, setting))
            flag = setting.replace("_", "-")
            raise InputError(f"{name} takes no {flag}. Leave out --{flag}, or choose from: {takers}.")
        if value is not None:
            settings[setting] = value
    if accuracy is not None and not 0 < accuracy <= 1:
        raise InputError("--accuracy is a correlation, above 0 and up to 1. Try 0.99.")
    return _KINDS[name](seed=seed, **settings)


def check_explainer(explainer: Explainer, model: Model) -> None:
    """Refuse a model that the explainer cannot explain, and name the explainers that can."""
    if not explainer.supports(model):
        able = ", ".join(name for name, kind in _KINDS.items() if kind().supports(model))
        raise InputError(f"{explainer.name} needs to look inside the model, and cannot here. Choose from: {able}.")


def default_explainer(model: Model, *, sampling: bool = False) -> str:
    """Return the name of the first that suits: a model's own explanation, `DEFAULT_EXPLAINER`, one that masks.

    With `sampling`, the user has given settings for drawing samples, so coefficients do not suit.
    """
    masking = getattr(model, "usual_explainer", Shap.name)
    names = (Selection.name, *[Coefficients.name] * (not sampling), Quotes.name, DEFAULT_EXPLAINER, masking)
    return next(name for name in names if get_explainer(name).supports(model))


def prefill_explainer(model: Model) -> Explainer:
    """Return an explainer that `model` supports and that is cheap enough for someone to wait on."""
    cheapest = (Selection(), Coefficients(), Quotes(tested=False), Gradient(), Occlusion())
    return next(cheap for cheap in cheapest if cheap.supports(model))


def _has(name: str, setting: str) -> bool:
    return any(field.name == setting for field in fields(_KINDS[name]))
