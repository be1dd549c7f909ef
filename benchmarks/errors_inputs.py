"""What the error benchmark needs from the model and the embedder, kept on disk between runs."""

import pickle
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import conll04
from shouldknow.analysis.core.records import Explanation, Instance
from shouldknow.ls_backend.explainers import default_explainer, explain_all, get_explainer
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.models.card import Architecture
from shouldknow.ls_backend.models.embedder import load_embedder


class Remembered:
    """A CoNLL04 model, its explanations and the embedder. Nothing is computed twice."""

    def __init__(self, load: Callable[[], Model], answers: dict[Hashable, Any]) -> None:
        self._load, self._answers = load, answers

    @property
    def labels(self) -> tuple[str, ...]:
        return self._recall(["labels"], [None], lambda _: [self._model.labels])[0]

    @cached_property
    def _model(self) -> Model:
        return self._load()

    def predict(self, instances: Sequence[Instance]) -> np.ndarray:
        return np.array(
            self._recall([i.content_key for i in instances], instances, lambda new: self._model.predict(new))
        )

    def explain(self, instances: Sequence[Instance]) -> list[Explanation]:
        def run(new: list[Instance]) -> Iterator[Explanation]:
            return explain_all(self._model, get_explainer(default_explainer(self._model)), new)

        return self._recall([("explained", i.id, i.content_key) for i in instances], instances, run)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        return np.array(self._recall([("embedded", text) for text in texts], texts, load_embedder()))

    def _recall(
        self, keys: Sequence[Hashable], inputs: Sequence[Any], compute: Callable[[list[Any]], Any]
    ) -> list[Any]:
        new = {key: value for key, value in zip(keys, inputs, strict=True) if key not in self._answers}
        if new:
            self._answers.update(zip(new, compute(list(new.values())), strict=True))
        return [self._answers[key] for key in keys]


@contextmanager
def remembered(
    data: Path, steps: int | None, architecture: Architecture = Architecture.ENCODER
) -> Iterator[Remembered]:
    file = conll04.CACHE / f"errors-{architecture}-{steps}.pickle"
    answers = pickle.loads(file.read_bytes()) if file.exists() else {}
    held = len(answers)
    try:
        yield Remembered(partial(conll04.model, data, architecture, steps), answers)
    finally:
        if len(answers) > held:
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(pickle.dumps(answers))
