"""The attention that the classifier pays to each word."""

from typing import cast

import numpy as np

from shouldknow.analysis.core.records import Instance
from shouldknow.ls_backend.explainers.base import Attribution, Explainer
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.models.base import SupportsAttention


class Attention(Explainer):
    """Cheap, but never negative and the same for every class."""

    name = "attention"
    needs = SupportsAttention

    def attribute(self, model: Model, instance: Instance, probabilities: np.ndarray) -> Attribution:
        return Attribution(cast(SupportsAttention, model).attention(instance))
