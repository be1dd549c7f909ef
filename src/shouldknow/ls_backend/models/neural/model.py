"""A network as a model: windows, masking, and a faster copy for as long as it agrees."""

import logging
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np
from scipy.special import softmax

from shouldknow.analysis.core.answers import log_odds
from shouldknow.analysis.core.records import Instance
from shouldknow.ls_backend.models.base import Masker, ModelInfo
from shouldknow.ls_backend.models.neural.accelerated.runtimes import FasterRuntimes, Runner, run_original
from shouldknow.ls_backend.models.neural.network import Network, best_device

log = logging.getLogger(__name__)
_INSTANCES_AT_ONCE = 2048
_TOLERANCE = 0.5
"""Log-odds. A copy further than this from the original on an instance is not used for that instance."""


class NeuralModel:
    """The logits of a text are the mean of its windows' logits."""

    reads_in_windows = True
    """A mask costs only the windows that it changes."""

    def __init__(self, info: ModelInfo, network: Network) -> None:
        self.labels, self.version, self.training_texts = info.labels, info.version, info.training_texts
        self.network = network.to(best_device()).eval().requires_grad_(False)
        self.shares_cores = self.network.device.type == "cpu"
        self.windows = lru_cache(maxsize=32)(network.split)
        self._unchanged: Callable[[Runner, Instance], dict[int, np.ndarray]] = lru_cache(maxsize=32)(lambda *_: {})
        self._original = partial(run_original, self.network)
        self._faster = FasterRuntimes(self.network)
        self._reported: set[int] = set()

    def predict(self, instances: Sequence[Instance]) -> np.ndarray:
        probabilities = np.empty((len(instances), len(self.labels)))
        for start in range(0, len(instances), _INSTANCES_AT_ONCE):
            split = [self.windows(instance) for instance in instances[start : start + _INSTANCES_AT_ONCE]]
            logits = self._original([window.row() for windows in split for window in windows])
            counts = np.array([len(windows) for windows in split])
            means = np.add.reduceat(logits, np.cumsum(counts) - counts) / counts[:, None]
            probabilities[start : start + len(split)] = softmax(means, axis=1)
        return probabilities

    def predict_masked(self, instance: Instance, keep: np.ndarray, *, remove: bool = False) -> np.ndarray:
        return self._masked(self._original, instance, keep, remove=remove)

    def unread(self, instance: Instance) -> frozenset[int]:
        read = sum(window.covers(len(instance.words)) for window in self.windows(instance))
        return frozenset(np.flatnonzero(read == 0).tolist())

    def masker(self, instance: Instance, probabilities: np.ndarray, *, least_bits: int = 8) -> Masker:
        # Each instance has its own check, so its weights never depend on what was explained before it.
        label, whole = int(probabilities.argmax()), np.ones((1, len(instance.words)), bool)
        for runtime in self._faster:
            if runtime.bits < least_bits:
                continue
            masker = Masker(partial(self._masked, runtime.run, instance), runtime.bits)
            gap = abs(log_odds(masker.predict(whole), label) - log_odds(probabilities, label)).item()
            if gap <= _TOLERANCE:
                return masker
            if runtime.bits not in self._reported:
                self._reported.add(runtime.bits)
                log.warning(
                    "The faster %d-bit copy of the model disagrees with the original on %r (by %.2f in "
                    "log-odds). It is dropped for each item where that happens, which only costs time.",
                    *(runtime.bits, instance.id, gap),
                )
        return Masker(partial(self.predict_masked, instance))

    def _masked(self, run: Runner, instance: Instance, keep: np.ndarray, *, remove: bool = False) -> np.ndarray:
        windows = self.windows(instance)
        logits = np.zeros((len(keep), len(self.labels)))
        unchanged, always = self._unchanged(run, instance), np.asarray(keep.all(axis=0))
        for number, window in enumerate(windows if len(keep) else ()):
            if always[window.span].all():
                if number not in unchanged:
                    unchanged[number] = run([window.row()])
                logits += unchanged[number]
                continue
            # Most masks of a long text leave most windows as they were, and each distinct input runs once.
            seen = keep[:, window.covers(keep.shape[1])]
            _, distinct, copies = np.unique(seen, axis=0, return_index=True, return_inverse=True)
            logits += run(list(window.masked(keep[distinct], self.network.unknown, remove=remove)))[copies.ravel()]
        return softmax(logits / len(windows), axis=1)
