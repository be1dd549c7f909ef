"""Models, from wherever the user has them. Torch is imported only when one that needs it is loaded."""

from shouldknow.ls_backend.models.base import Model, ModelInfo
from shouldknow.ls_backend.models.sources.registry import describe_model, load_model, match_model, pin_model
from shouldknow.ls_backend.models.spec import Markers, ModelSpec

__all__ = ["Markers", "Model", "ModelInfo", "ModelSpec", "describe_model", "load_model", "match_model", "pin_model"]
