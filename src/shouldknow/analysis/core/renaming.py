"""Reading records through a scheme whose labels were renamed or merged."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np

from shouldknow.analysis.core.answers import probe_budget
from shouldknow.analysis.core.leakage import training_texts_of
from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.core.records import Dataset, Explanation, Instance, Verdict


class _Labelled(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def label(self) -> str | None: ...


Labelled = TypeVar("Labelled", bound=_Labelled)


@dataclass(frozen=True)
class Renaming:
    names: Mapping[str, str]
    """From earlier labels to today's."""

    def label(self, name: str) -> str:
        return self.names.get(name, name)

    def of(self, record: Labelled) -> Labelled:
        return replace(record, label=self.names[name]) if (name := record.label or "") in self.names else record

    def verdict(self, verdict: Verdict) -> Verdict:
        return replace(self.of(verdict), model_label=verdict.model_label and self.label(verdict.model_label))

    def explanation(self, explanation: Explanation) -> Explanation:
        """Merged labels add up their probabilities. The weights stay those of the label that was predicted."""
        if not self.names:
            return explanation
        probabilities: dict[str, float] = defaultdict(float)
        for name, probability in explanation.probabilities.items():
            probabilities[self.label(name)] += probability
        return replace(self.of(explanation), probabilities=dict(probabilities))

    def dataset(self, dataset: Dataset) -> Dataset:
        if not self.names:
            return dataset
        return replace(
            dataset,
            instances=tuple(self.of(instance) for instance in dataset.instances),
            judgments=tuple(self.of(judgment) for judgment in dataset.judgments),
            verdicts=tuple(map(self.verdict, dataset.verdicts)),
        )


class _Model(Classifier, Protocol):
    version: str

    def unread(self, instance: Instance) -> frozenset[int]: ...


class RenamedModel:
    """A model under today's labels. It keeps its predictions, and no longer shows its gradients."""

    def __init__(self, classifier: _Model, renaming: Renaming) -> None:
        self.version, self.training_texts = classifier.version, training_texts_of(classifier)
        self.probe_calls = probe_budget(classifier)
        renamed = [renaming.label(name) for name in classifier.labels]
        self.labels = tuple(dict.fromkeys(renamed))
        self._classifier, self._merge = classifier, np.equal.outer(renamed, self.labels).astype(float)
        if self.probe_calls is not None:
            self._pass_on_quotes(classifier)

    def _pass_on_quotes(self, llm: Any) -> None:
        """Keep an LLM's own explanation, without which it would be asked about every word in turn."""

        def answer(instance: Instance) -> Any:
            given = llm.answer(instance)
            return replace(given, probabilities=given.probabilities @ self._merge)

        self.answer, self.knows, self.announce, self.concurrently = answer, llm.knows, llm.announce, llm.concurrently

    def unread(self, instance: Instance) -> frozenset[int]:
        return self._classifier.unread(instance)

    def predict(self, instances: Sequence[Instance]) -> np.ndarray:
        return self._classifier.predict(instances) @ self._merge

    def predict_masked(self, instance: Instance, keep: np.ndarray, *, remove: bool = False) -> np.ndarray:
        return self._classifier.predict_masked(instance, keep, remove=remove) @ self._merge
