"""A rationale model's own explanation."""

from typing import cast

import numpy as np

from shouldknow.analysis.core.records import Explanation, Instance
from shouldknow.ls_backend.explainers.base import Attribution, Explainer
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.models.base import SupportsRationale


class Selection(Explainer):
    """The words that the classifier was given, by how sure the selector was. It says nothing of for or against."""

    name = "selection"
    needs = SupportsRationale

    def attribute(self, model: Model, instance: Instance, probabilities: np.ndarray) -> Attribution:
        return Attribution(cast(SupportsRationale, model).selection(instance))


def selected_words(explanation: Explanation) -> frozenset[int] | None:
    """Return the hard rationale of a model that explained itself, and None for any other explanation."""
    return frozenset(np.flatnonzero(explanation.weights).tolist()) if explanation.explainer == Selection.name else None
