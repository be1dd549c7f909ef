"""What all explainers share: the prediction, the seed, the cache key and the record."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar

import numpy as np

from shouldknow.analysis.core.answers import chances_of
from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.leakage import training_texts_of
from shouldknow.analysis.core.records import Explanation, Instance
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.models.base import SupportsQuotes, prediction_for


@dataclass(frozen=True)
class Attribution:
    weights: np.ndarray
    diagnostics: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Explainer(ABC):
    """A method of weighing words. Its fields are its settings."""

    name: ClassVar[str]
    version: ClassVar[int] = 1
    """Raised whenever the same settings would give other weights."""
    needs: ClassVar[type] = object
    """What a model must offer, beyond predictions."""

    seed: int = 0

    @property
    def settings(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def key(self) -> str:
        """Equal for explainers that give the same explanation of the same model and instance."""
        settings = json.dumps(self.settings, sort_keys=True, separators=(",", ":"))
        return f"{self.name}/{self.version}/{settings}"

    def supports(self, model: Model) -> bool:
        return isinstance(model, self.needs)

    def calls(self, model: SupportsQuotes, instances: Sequence[Instance]) -> int | None:
        """Return the most calls that explaining `instances` still costs an endpoint. None if that is not known."""
        return sum(not model.knows(instance) for instance in instances)

    def announce(self, model: Model, instances: Sequence[Instance], *, more: int = 0, probing: bool = False) -> None:
        """Log the calls that explaining `instances` will take, and `more`, if the model is behind an endpoint."""
        if isinstance(model, SupportsQuotes):
            calls = self.calls(model, instances)
            model.announce(calls and calls + more, probing=probing)

    def explain(self, model: Model, instance: Instance) -> Explanation:
        """Predict `instance`, and weigh each word for the class predicted. Raises `NoPredictionError`."""
        probabilities = prediction_for(model, instance)
        return self._record(model, instance, probabilities, self.attribute(model, instance, probabilities))

    def _record(self, model: Model, instance: Instance, probabilities: np.ndarray, found: Attribution) -> Explanation:
        unread = model.unread(instance)
        return Explanation(
            instance.id,
            model.labels[probabilities.argmax()],
            # Rounded, so that words which tie but for the last bits of arithmetic do tie.
            tuple(0.0 if n in unread else round(float(weight), 7) + 0.0 for n, weight in enumerate(found.weights)),
            chances_of(model, probabilities),
            model.version,
            self.name,
            self.settings,
            unread,
            {name: float(value) for name, value in found.diagnostics.items()},
            training_texts_of(model).has_seen(instance),
        )

    @abstractmethod
    def attribute(self, model: Model, instance: Instance, probabilities: np.ndarray) -> Attribution:
        """Return one weight for each word, positive where it supports the most probable class."""

    def generator(self, instance: Instance) -> np.random.Generator:
        """Seeded by content, so that the order of the work and the process doing it make no difference."""
        return np.random.default_rng(int(digest(self.seed, instance.content_key), 16))
