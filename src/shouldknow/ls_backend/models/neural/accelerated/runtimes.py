"""The ways to run a network on many rows: as it is, or as a faster copy."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np
import torch

from shouldknow.ls_backend.models.cores import spread
from shouldknow.ls_backend.models.neural.network import Layered, Network
from shouldknow.ls_backend.models.neural.pieces import Row

Runner = Callable[[Sequence[Row]], np.ndarray]
"""From rows to their logits."""

log = logging.getLogger(__name__)
_PIECES_AT_ONCE = {"cpu": 1024, "cuda": 16384, "compiled": 320}
_PADS = {"cuda"}
"""Padding is wasted work on a CPU, while a GPU would idle on the few rows that share a length."""


@dataclass(frozen=True)
class Runtime:
    bits: int
    run: Runner


def _batches(rows: Sequence[Row], pieces: int, *, pad: bool) -> Iterator[list[int]]:
    """Yield the numbers of rows that can run together: of one length, or with `pad` of similar lengths."""
    lengths = [len(row.ids) for row in rows]
    longest_first = sorted(range(len(lengths)), key=lambda n: -lengths[n])
    for _, group in groupby(longest_first, key=lambda n: pad or lengths[n]):
        numbers, start = list(group), 0
        while start < len(numbers):
            size = max(1, pieces // lengths[numbers[start]])
            yield numbers[start : start + size]
            start += size


@torch.inference_mode()
def run_original(network: Network, rows: Sequence[Row]) -> np.ndarray:
    """Return the logits of `rows` from the network itself, in their order."""
    device = network.device.type
    pieces = 1 if network.padding is None else _PIECES_AT_ONCE[device]
    chosen = list(_batches(rows, pieces, pad=device in _PADS and network.ignores_padding))
    return _in_order(chosen, (network(network.batch([rows[n] for n in batch])) for batch in chosen))


def _run_half(network: Network, rows: Sequence[Row]) -> np.ndarray:
    with torch.autocast(network.device.type, torch.float16):
        return run_original(network, rows)


def _run_compiled(network: Layered, compiled: Callable[..., np.ndarray], rows: Sequence[Row]) -> np.ndarray:
    @torch.inference_mode()
    def run(numbers: list[int]) -> torch.Tensor:
        batch = network.batch([rows[n] for n in numbers])
        return network.leave(torch.from_numpy(compiled(network.enter(batch).numpy(), batch.anchors.numpy())))

    chosen = list(_batches(rows, _PIECES_AT_ONCE["compiled"], pad=False))
    return _in_order(chosen, spread(run, chosen))


def _in_order(batches: list[list[int]], logits: Iterable[torch.Tensor]) -> np.ndarray:
    return torch.cat(list(logits)).cpu().double().numpy()[np.argsort(np.concatenate(batches))]


class FasterRuntimes:
    """The faster copies of a network, fastest first. Each is built when it is first reached."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._built: dict[int, Runtime | None] = {}
        self._lock = threading.Lock()

    def __iter__(self) -> Iterator[Runtime]:
        for bits in (16,) if self._network.device.type == "cuda" else (8, 32):
            with self._lock:
                if bits not in self._built:
                    self._built[bits] = self._build(bits)
            if runtime := self._built[bits]:
                yield runtime

    def _build(self, bits: int) -> Runtime | None:
        network = self._network
        if bits == 16:
            return Runtime(bits, partial(_run_half, network))
        if not isinstance(network, Layered) or (stack := network.stack()) is None:
            return None
        from shouldknow.ls_backend.models.neural.accelerated.compiled import compile_stack

        try:
            compiled = compile_stack(stack, quantise=bits == 8)
        except Exception as error:
            # ONNX Runtime's errors share no base class. A graph over 2 GB is the likely cause.
            log.warning("Could not build a faster %d-bit copy of the model (%s). Going on without it.", bits, error)
            return None
        return Runtime(bits, partial(_run_compiled, network, compiled))
