"""Running edits on a model, which answers each distinct input once."""

from collections.abc import Iterable, Sequence

import numpy as np

from shouldknow.analysis.core.answers import NoPredictionError, answered
from shouldknow.analysis.core.errors import InputError, ShouldKnowError
from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.counterfactuals.edits import Names
from shouldknow.analysis.metrics.classification import most_probable

_MOST_CACHED = 20_000


class EditRunner:
    """A model behind a cache, with the entity names of `instances` to swap in."""

    def __init__(self, model: Classifier, instances: Iterable[Instance]) -> None:
        self.labels, self.names = model.labels, Names(instances)
        self._model = model
        self._answers: dict[str, np.ndarray] = {}

    def predict(self, instances: Sequence[Instance]) -> np.ndarray:
        """Return the probabilities as (instances, labels)."""
        if len(self._answers) > _MOST_CACHED:
            self._answers.clear()
        if new := {i.content_key: i for i in instances if i.content_key not in self._answers}:
            self._answers.update(zip(new, self._model.predict(list(new.values())), strict=True))
        return np.array([self._answers[i.content_key] for i in instances]).reshape(-1, len(self.labels))

    def attempt(self, instances: Sequence[Instance]) -> np.ndarray:
        """Return `predict`, with a row of NaN for each text that the model fails on."""
        try:
            return self.predict(instances)
        except Exception as error:
            # A user's model can raise anything. A service that is down, or a limit on calls, ends the run.
            if isinstance(error, ShouldKnowError) and not isinstance(error, InputError | NoPredictionError):
                raise
            if len(instances) == 1:
                return np.full((1, len(self.labels)), np.nan)
        half = len(instances) // 2
        return np.vstack([self.attempt(instances[:half]), self.attempt(instances[half:])])

    def answers(self, instances: Sequence[Instance]) -> dict[str, str]:
        """Return the model's label for each item, by id. One that it does not answer is left out."""
        rows = self.predict(instances)
        said = zip(instances, most_probable(self.labels, rows), answered(rows), strict=True)
        return {instance.id: label for instance, label, given in said if given}
