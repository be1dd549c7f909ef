"""Explainers: from a model and an instance to a weight for each word. Importing this does not import torch."""

from shouldknow.ls_backend.explainers.base import Explainer
from shouldknow.ls_backend.explainers.bulk import explain_all, explain_by_id
from shouldknow.ls_backend.explainers.registry import (
    DEFAULT_EXPLAINER,
    EXPLAINERS,
    check_explainer,
    default_explainer,
    get_explainer,
    prefill_explainer,
)

__all__ = [
    "DEFAULT_EXPLAINER",
    "EXPLAINERS",
    "Explainer",
    "check_explainer",
    "default_explainer",
    "explain_all",
    "explain_by_id",
    "get_explainer",
    "prefill_explainer",
]
