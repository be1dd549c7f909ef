"""A linear model's own explanation."""

from typing import cast

import numpy as np

from shouldknow.analysis.core.records import Instance
from shouldknow.ls_backend.explainers.base import Attribution, Explainer
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.models.base import Additive


class Coefficients(Explainer):
    """Each term's value times its coefficient, shared among the words that the term is read from."""

    name = "coefficients"
    needs = Additive

    def attribute(self, model: Model, instance: Instance, probabilities: np.ndarray) -> Attribution:
        return Attribution(cast(Additive, model).contributions(instance, int(probabilities.argmax())))
