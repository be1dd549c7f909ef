"""A linear model's own explanation."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from shouldknow.analysis.core.records import Explanation, Instance
from shouldknow.ls_backend.explainers.base import Attribution, Explainer
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.models.base import Additive


class Coefficients(Explainer):
    """Each term's value times its coefficient, shared among the words that the term is read from."""

    name = "coefficients"
    needs = Additive

    def attribute(self, model: Model, instance: Instance, probabilities: np.ndarray) -> Attribution:
        (weights,) = cast(Additive, model).contributions([instance], [int(probabilities.argmax())])
        return Attribution(weights)

    def explain_together(self, model: Model, instances: Sequence[Instance]) -> list[Explanation]:
        """Return `explain` of each, from one call for the predictions and one for the weights."""
        rows = model.predict(instances)
        weights = cast(Additive, model).contributions(instances, rows.argmax(axis=1).tolist())
        found = zip(instances, rows, map(Attribution, weights), strict=True)
        return [self._record(model, *parts) for parts in found]
