"""Running several explainers on the same instances, to learn which to trust."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from shouldknow.analysis.core.leakage import training_texts_of
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Explanation, Instance
from shouldknow.analysis.counterfactuals.edits import keep_words
from shouldknow.analysis.evaluation.explainers import ExplainerRanking, Trial, choose_explainer
from shouldknow.analysis.metrics.faithfulness import faithfulness
from shouldknow.ls_backend.explainers.base import Explainer
from shouldknow.ls_backend.explainers.bulk import for_each
from shouldknow.ls_backend.explainers.masking import MaskingExplainer
from shouldknow.ls_backend.explainers.random import Random
from shouldknow.ls_backend.explainers.registry import check_explainer
from shouldknow.ls_backend.explainers.value_function import masker_for
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.models.base import Masker, reads_in_windows
from shouldknow.ls_backend.models.cores import cores
from shouldknow.ls_backend.progress import part, track_words

_WARM_UP_WORDS = 64


def _clock() -> float:
    """Return seconds: on one core its CPU time, so that other work is not charged to an explainer."""
    return time.process_time() if cores() == 1 else time.perf_counter()


def trials_of(
    model: Model,
    explainers: Sequence[Explainer],
    instances: Sequence[Instance],
    instead: Callable[..., Iterator[list[Trial]]] | None = None,
) -> Iterator[list[Trial]]:
    """Yield for each instance a trial of each explainer, and last one of random weights. `instead` is a `try_all`."""
    tried = (instead or try_all)(model, [*explainers, Random()], instances)
    return track_words(tried, "Comparing explainers", instances, lambda row: row[0].explanation.instance_id)


def rank_explainers(
    explainers: Sequence[Explainer], tried: Iterable[Sequence[Trial]], dataset: Dataset, options: AnalysisOptions
) -> tuple[ExplainerRanking, dict[str, Explanation]]:
    """Return the ranking that `trials_of` comes to, and the recommended explainer's explanations by instance id."""
    *columns, chance = zip(*tried, strict=True)
    trials = {explainer.name: column for explainer, column in zip(explainers, columns, strict=True)}
    comparison = choose_explainer(dataset, trials, chance, options)
    return comparison, {t.explanation.instance_id: t.explanation for t in trials[comparison.recommended]}


def try_all(
    model: Model, explainers: Sequence[Explainer], instances: Sequence[Instance], *, warm: bool = False
) -> Iterator[list[Trial]]:
    """Yield a trial of each explainer for each instance. They are `warm` if they have run on this model before."""
    # Imports and faster copies are paid for once, and would otherwise be charged to the first instance.
    for explainer in () if warm else explainers:
        check_explainer(explainer, model)
        explainer.explain(model, _opening(instances[0]))
    return for_each(model, partial(_try, model, explainers), instances)


def _opening(instance: Instance) -> Instance:
    edit = keep_words(instance, set(range(_WARM_UP_WORDS))) if len(instance.words) > _WARM_UP_WORDS else None
    return edit.instance if edit else instance


def _try(model: Model, explainers: Sequence[Explainer], instance: Instance) -> list[Trial]:
    shared, trials = _SharedCalls(model, instance), []
    for number, explainer in enumerate(explainers):
        started = _clock() + shared.seconds_saved
        with part(number, len(explainers)):
            explanation = explainer.explain(shared if isinstance(explainer, MaskingExplainer) else model, instance)
        seconds = _clock() + shared.seconds_saved - started
        trials.append(Trial(explanation, faithfulness(instance, explanation, shared.confidence), seconds))
    return trials


class _SharedCalls:
    """A model for one instance that runs each mask once, whichever explainer or score asks for it.

    It counts the time this saves, so that each explainer can be charged what it would cost alone.
    """

    shares_cores = False

    def __init__(self, model: Model, instance: Instance) -> None:
        self.labels, self.version, self.training_texts = model.labels, model.version, training_texts_of(model)
        self.reads_in_windows = reads_in_windows(model)
        self._model, self._instance = model, instance
        probabilities = model.predict([instance])[0]
        self._label = probabilities.argmax()
        self._masker = masker_for(model, instance, probabilities, tuned=True)
        self._known: dict[bytes, tuple[np.ndarray, float]] = {}
        self.seconds_saved = 0.0

    def predict(self, instances: Sequence[Instance]) -> np.ndarray:
        return self._model.predict(instances)

    def predict_masked(self, instance: Instance, keep: np.ndarray, *, remove: bool = False) -> np.ndarray:
        return self._model.predict_masked(instance, keep, remove=remove)

    def unread(self, instance: Instance) -> frozenset[int]:
        return self._model.unread(instance)

    def masker(self, instance: Instance, probabilities: np.ndarray, *, least_bits: int = 8) -> Masker:
        if least_bits > self._masker.bits or instance != self._instance:
            return masker_for(self._model, instance, probabilities, tuned=True, least_bits=least_bits)
        return Masker(self._recall, self._masker.bits)

    def confidence(self, keep: np.ndarray) -> np.ndarray:
        return self._recall(keep)[:, self._label]

    def _recall(self, keep: np.ndarray) -> np.ndarray:
        keys = [row.tobytes() for row in keep]
        self.seconds_saved += sum(self._known[key][1] for key in keys if key in self._known)
        if new := [n for n, key in enumerate(keys) if key not in self._known]:
            started = _clock()
            found = self._masker.predict(keep[new])
            each = (_clock() - started) / len(new)
            self._known.update({keys[n]: (row, each) for n, row in zip(new, found, strict=True)})
        return np.array([self._known[key][0] for key in keys])
