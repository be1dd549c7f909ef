"""A network as a model: windows, masking, batching, gradients and attention."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import groupby

import numpy as np
import torch
from scipy.special import softmax

from shouldknow.analysis.records import Instance
from shouldknow.ls_backend.models.base import EmbeddedWindow, ModelInfo
from shouldknow.ls_backend.models.neural.network import Network, best_device
from shouldknow.ls_backend.models.neural.pieces import Pieces, Row

Runner = Callable[[Sequence[Row]], np.ndarray]
"""From rows of one length to their logits."""

_PIECES_AT_ONCE = {"cpu": 1024, "cuda": 32768}
_INSTANCES_AT_ONCE = 2048


class NeuralModel:
    """The logits of a text are the mean of its windows' logits."""

    def __init__(self, info: ModelInfo, network: Network) -> None:
        self.labels, self.version = info.labels, info.version
        self.network = network.to(best_device()).eval().requires_grad_(False)
        self._windows = lru_cache(maxsize=32)(network.split)

    def predict(self, instances: Sequence[Instance]) -> np.ndarray:
        probabilities = np.empty((len(instances), len(self.labels)))
        for start in range(0, len(instances), _INSTANCES_AT_ONCE):
            split = [self._windows(instance) for instance in instances[start : start + _INSTANCES_AT_ONCE]]
            logits = self._logits([window.row() for windows in split for window in windows], self.run)
            counts = np.array([len(windows) for windows in split])
            means = np.add.reduceat(logits, np.cumsum(counts) - counts) / counts[:, None]
            probabilities[start : start + len(split)] = softmax(means, axis=1)
        return probabilities

    def predict_masked(
        self, instance: Instance, keep: np.ndarray, *, remove: bool = False, run: Runner | None = None
    ) -> np.ndarray:
        windows = self._windows(instance)
        logits = np.zeros((len(keep), len(self.labels)))
        for window in windows:
            # Most masks of a long text leave most windows as they were, and each distinct input runs once.
            read = window.to_words(np.ones(len(window)), keep.shape[1]) > 0
            _, distinct, copies = np.unique(keep[:, read], axis=0, return_index=True, return_inverse=True)
            rows = list(window.masked(keep[distinct], self.network.unknown, remove=remove))
            logits += self._logits(rows, run or self.run)[copies.ravel()]
        return softmax(logits / len(windows), axis=1)

    def unread(self, instance: Instance) -> frozenset[int]:
        read = sum(w.to_words(np.ones(len(w)), len(instance.words)) for w in self._windows(instance))
        return frozenset(np.flatnonzero(read == 0).tolist())

    def embed(self, instance: Instance) -> Iterator[EmbeddedWindow]:
        windows = self._windows(instance)
        for window in windows:
            ids = np.stack([window.ids, np.where(window.of_words, self.network.unknown, window.ids)])
            embeddings, baseline = self.network.embed(torch.from_numpy(ids).to(self.network.device)).split(1)
            to_words = partial(window.to_words, words=len(instance.words))
            yield EmbeddedWindow(embeddings, baseline, partial(self._term, window, len(windows)), to_words)

    @torch.inference_mode()
    def attention(self, instance: Instance) -> np.ndarray:
        windows = self._windows(instance)
        paid = [self.network.attend(self.network.batch([w.row()]))[0].cpu().numpy() for w in windows]
        return np.mean(
            [w.to_words(p, len(instance.words)) for w, p in zip(windows, paid, strict=True)], axis=0
        )

    @torch.inference_mode()
    def run(self, rows: Sequence[Row]) -> np.ndarray:
        return self.network(self.network.batch(rows)).float().cpu().numpy()

    def _term(self, window: Pieces, windows: int, embeddings: torch.Tensor) -> torch.Tensor:
        return self.network(self.network.batch([window.row()] * len(embeddings)), embeddings) / windows

    def _logits(self, rows: Sequence[Row], run: Runner) -> np.ndarray:
        """Rows run with others of their length, so no time goes to padding."""
        logits = np.empty((len(rows), len(self.labels)))
        by_length = sorted(range(len(rows)), key=lambda n: len(rows[n].ids))
        for length, group in groupby(by_length, key=lambda n: len(rows[n].ids)):
            numbers = list(group)
            size = max(1, _PIECES_AT_ONCE[self.network.device.type] // length)
            for start in range(0, len(numbers), size):
                logits[numbers[start : start + size]] = run([rows[n] for n in numbers[start : start + size]])
        return logits
