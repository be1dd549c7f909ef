"""The public names for deploying with `label-studio-ml`, which needs the `ml` extra."""

from shouldknow.ls_backend.serving.ml_base import ShouldKnowModel, create_app

__all__ = ["ShouldKnowModel", "create_app"]
