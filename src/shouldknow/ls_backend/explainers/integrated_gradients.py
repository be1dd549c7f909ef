"""Integrated gradients, on Captum, along the line from unknown tokens to the words."""

import logging
from dataclasses import dataclass
from functools import cache
from typing import cast

import numpy as np

from shouldknow.analysis.core.records import Instance
from shouldknow.ls_backend.explainers.base import Attribution, Explainer
from shouldknow.ls_backend.explainers.gradients import contrast, margin_of, windows_of
from shouldknow.ls_backend.explainers.value_function import masker_for
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.models.base import Differentiable

log = logging.getLogger(__name__)
_PIECES_AT_ONCE = 768
_LARGE_RESIDUAL = 0.5
"""As a share of what the weights should add up to, or of 1 in log-odds if that is less."""


@dataclass(frozen=True, kw_only=True)
class IntegratedGradients(Explainer):
    name = "integrated-gradients"
    version = 2
    needs = Differentiable

    samples: int = 4
    """Steps along the line."""
    tuned: bool = True
    """Use a faster copy of the model where one agrees with it."""

    def attribute(self, model: Model, instance: Instance, probabilities: np.ndarray) -> Attribution:
        from captum import attr

        bits = masker_for(model, instance, probabilities, tuned=self.tuned).bits
        weights, baseline = np.zeros(len(instance.words)), 0.0
        for window in windows_of(cast(Differentiable, model), instance, bits=bits):
            margin = margin_of(window, probabilities)
            pieces = attr.IntegratedGradients(margin).attribute(
                window.embeddings,
                window.baseline,
                n_steps=self.samples,
                internal_batch_size=max(1, _PIECES_AT_ONCE // window.embeddings.shape[1]),
            )
            weights += window.to_words(pieces[0].sum(dim=1).detach().cpu().numpy())
            baseline += margin(window.baseline).item()
        # Log-probabilities differ from logits by a constant, which the contrast cancels.
        score = np.log(np.maximum(probabilities, np.finfo(float).tiny)) @ contrast(probabilities)
        residual = weights.sum() - (score - baseline)
        if abs(residual) > _LARGE_RESIDUAL * max(abs(score - baseline), 1):
            _warn_once(model.version, self.samples)
        return Attribution(weights, {"score": score, "baseline": baseline, "residual": residual, "bits": bits})


@cache
def _warn_once(model: str, steps: int) -> None:
    log.warning(
        "With %d steps, integrated gradients leave a large residual on some items of model %s, so their "
        'weights are rough. Each explanation keeps its "residual". `explain --samples` takes more steps.',
        *(steps, model),
    )
