"""Random weights: what any explainer has to beat."""

import numpy as np

from shouldknow.analysis.core.records import Instance
from shouldknow.ls_backend.explainers.base import Attribution, Explainer
from shouldknow.ls_backend.models import Model


class Random(Explainer):
    name = "random"

    def attribute(self, model: Model, instance: Instance, probabilities: np.ndarray) -> Attribution:
        return Attribution(self.generator(instance).random(len(instance.words)))
