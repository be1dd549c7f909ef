"""The `lime` and `shap` libraries as their tutorials call them: strings through a batched PyTorch model.

They study the same function as ours do, the log-odds with [UNK] for a hidden word and each entity as one
word, and they weigh every word rather than their default ten.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import shap
from lime.lime_text import LimeTextExplainer

from shouldknow.analysis.core.answers import log_odds
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.metrics.faithfulness import units_of
from shouldknow.ls_backend.explainers.base import Attribution, Explainer
from shouldknow.ls_backend.models import Model

_UNKNOWN, _JOIN = "[UNK]", "‿"


class _Strings:
    """An instance as a string of units, and the model as a function of such strings."""

    def __init__(self, model: Model, instance: Instance, label: int) -> None:
        self._model, self._instance, self._label = model, instance, label
        self._units = units_of(instance)
        self.tokens = [_JOIN.join(instance.words[position] for position in unit) for unit in self._units]
        self.text = " ".join(self.tokens)
        self.calls = 0

    def scores(self, texts: Iterable[str]) -> np.ndarray:
        instances = [self._parse(text) for text in texts]
        self.calls += len(instances)
        return log_odds(self._model.predict(instances), self._label)

    def attribution(self, values: Iterable[float]) -> Attribution:
        return Attribution(np.repeat(list(values), [len(unit) for unit in self._units]), {"calls": self.calls})

    def _parse(self, text: str) -> Instance:
        words = []
        for token, unit in zip(text.replace(_UNKNOWN, f" {_UNKNOWN} ").split(), self._units, strict=True):
            words += [_UNKNOWN] * len(unit) if token == _UNKNOWN else token.split(_JOIN)
        parsed = Instance.from_words(self._instance.id, words)
        return replace(parsed, subject=self._instance.subject, object=self._instance.object)


@dataclass(frozen=True, kw_only=True)
class StockLime(Explainer):
    name = "LimeTextExplainer"

    samples: int = 5000

    def attribute(self, model: Model, instance: Instance, probabilities: np.ndarray) -> Attribution:
        strings = _Strings(model, instance, int(probabilities.argmax()))
        explainer = LimeTextExplainer(
            bow=False, split_expression=str.split, mask_string=_UNKNOWN, random_state=self.seed
        )
        found = explainer.explain_instance(
            strings.text,
            lambda texts: strings.scores(texts)[:, None],
            labels=[0],
            num_features=len(strings.tokens),
            num_samples=self.samples,
        )
        return strings.attribution(weight for _, weight in sorted(found.as_map()[0]))


@dataclass(frozen=True, kw_only=True)
class StockKernel(Explainer):
    name = "KernelExplainer"

    samples: int | str = "auto"

    def attribute(self, model: Model, instance: Instance, probabilities: np.ndarray) -> Attribution:
        strings = _Strings(model, instance, int(probabilities.argmax()))

        def scores(rows: np.ndarray) -> np.ndarray:
            return strings.scores(" ".join(np.where(row > 0, strings.tokens, _UNKNOWN)) for row in rows)

        np.random.seed(self.seed)
        explainer = shap.KernelExplainer(scores, np.zeros((1, len(strings.tokens))))
        return strings.attribution(explainer.shap_values(np.ones(len(strings.tokens)), nsamples=self.samples, l1_reg=0))


class StockPartition(Explainer):
    name = "shap.Explainer"

    def attribute(self, model: Model, instance: Instance, probabilities: np.ndarray) -> Attribution:
        strings = _Strings(model, instance, int(probabilities.argmax()))
        masker = shap.maskers.Text(r"\s+", mask_token=_UNKNOWN, collapse_mask_token=False)
        return strings.attribution(shap.Explainer(strings.scores, masker)([strings.text], silent=True).values[0])
