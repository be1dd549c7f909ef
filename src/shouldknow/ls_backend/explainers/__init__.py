"""Explainers: from a model and an instance to a weight for each word. Importing this does not import torch."""

from shouldknow.ls_backend.explainers.base import Explainer
from shouldknow.ls_backend.explainers.bulk import explain_all
from shouldknow.ls_backend.explainers.registry import (
    DEFAULT_EXPLAINER,
    EXPLAINERS,
    default_explainer,
    get_explainer,
    prefill_explainer,
)

__all__ = [
    "DEFAULT_EXPLAINER",
    "EXPLAINERS",
    "Explainer",
    "default_explainer",
    "explain_all",
    "get_explainer",
    "prefill_explainer",
]
