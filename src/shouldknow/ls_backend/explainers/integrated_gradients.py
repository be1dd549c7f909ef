"""Integrated gradients, on Captum."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from shouldknow.analysis.records import Instance
from shouldknow.ls_backend.explainers.base import Attribution, Explainer
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.models.base import Differentiable


@dataclass(frozen=True, kw_only=True)
class IntegratedGradients(Explainer):
    name = "integrated-gradients"
    needs = Differentiable

    steps: int = 8

    def attribute(self, model: Model, instance: Instance, probabilities: np.ndarray) -> Attribution:
        import captum.attr

        label = int(probabilities.argmax())
        others = [n for n in range(len(probabilities)) if n != label]
        weights = np.zeros(len(instance.words))
        for window in cast(Differentiable, model).embed(instance):

            def log_odds(embeddings: Any, window: Any = window) -> Any:
                logits = window.logits(embeddings)
                return logits[:, label] - logits[:, others].logsumexp(dim=1)

            found = captum.attr.IntegratedGradients(log_odds).attribute(
                window.embeddings, window.baseline, n_steps=self.steps
            )
            weights += window.to_words(found[0].sum(dim=1).detach().cpu().numpy())
        return Attribution(weights)
