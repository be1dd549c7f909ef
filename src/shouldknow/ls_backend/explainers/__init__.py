"""Explainers. A new one is one module and one entry in `_KINDS`. Importing this does not import torch."""

from collections.abc import Iterable, Iterator

from shouldknow.analysis.errors import unknown_name
from shouldknow.analysis.records import Explanation, Instance
from shouldknow.ls_backend.explainers.base import Explainer
from shouldknow.ls_backend.explainers.between import Between
from shouldknow.ls_backend.explainers.integrated_gradients import IntegratedGradients
from shouldknow.ls_backend.models import Model

__all__ = [
    "DEFAULT_EXPLAINER",
    "EXPLAINERS",
    "Explainer",
    "explain_all",
    "get_explainer",
    "prefill_explainer",
]

_KINDS: dict[str, type[Explainer]] = {kind.name: kind for kind in (Between, IntegratedGradients)}
EXPLAINERS = tuple(_KINDS)
DEFAULT_EXPLAINER = IntegratedGradients.name


def get_explainer(name: str, *, seed: int = 0) -> Explainer:
    if name not in _KINDS:
        raise unknown_name("explainer", name, EXPLAINERS)
    return _KINDS[name](seed=seed)


def explain_all(model: Model, explainer: Explainer, instances: Iterable[Instance]) -> Iterator[Explanation]:
    return (explainer.explain(model, instance) for instance in instances)


def prefill_explainer(model: Model) -> Explainer:
    """An explainer that `model` supports and that is cheap enough for someone to wait on."""
    return IntegratedGradients(steps=3)
