"""The paper's baseline: the entities and the words between them, whatever the model does."""

import numpy as np

from shouldknow.analysis.core.records import Instance
from shouldknow.ls_backend.explainers.base import Attribution, Explainer
from shouldknow.ls_backend.models import Model


class Between(Explainer):
    name = "between"

    def attribute(self, model: Model, instance: Instance, probabilities: np.ndarray) -> Attribution:
        weights = np.zeros(len(instance.words))
        if instance.entities:
            weights[min(instance.entity_words) : max(instance.entity_words) + 1] = 1
        return Attribution(weights)
