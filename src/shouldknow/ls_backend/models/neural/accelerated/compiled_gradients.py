"""An encoder's layers for torch to differentiate, with each matrix product done in 8 bits, both ways."""

from typing import Any

import numpy as np
import torch
from torch.nn import functional

from shouldknow.ls_backend.models.neural.accelerated.compiled import compile_product
from shouldknow.ls_backend.models.neural.layers import Affine, EncoderLayers, Layer


class _Linear:
    def __init__(self, *parts: Affine) -> None:
        joined = Affine.joined(*parts)
        self.forward = compile_product(joined)
        self.backward = compile_product(Affine(joined.weight.T, np.zeros(joined.weight.shape[1], np.float32)))

    def __call__(self, states: torch.Tensor) -> torch.Tensor:
        return _Product.apply(states, self)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, states: torch.Tensor, linear: _Linear) -> torch.Tensor:
        context.linear = linear
        return torch.from_numpy(linear.forward(states.detach().numpy()))

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return torch.from_numpy(context.linear.backward(gradient.numpy())), None


class _Layer:
    def __init__(self, layer: Layer, stack: EncoderLayers) -> None:
        self._layer, self._stack = layer, stack
        self._ask, self._offer = _Linear(layer.query), _Linear(layer.key, layer.value)
        self._mix, self._widen, self._narrow = _Linear(layer.mix), _Linear(layer.widen), _Linear(layer.narrow)

    def __call__(self, states: torch.Tensor, asking: torch.Tensor) -> torch.Tensor:
        """Return the next states of the pieces in `asking`, which attend to all of `states`."""
        parts = (self._ask(asking), *self._offer(states).chunk(2, dim=2))
        by_head = (part.unflatten(2, (self._stack.heads, -1)).transpose(1, 2) for part in parts)
        heard = functional.scaled_dot_product_attention(*by_head).transpose(1, 2).flatten(2)
        states = self._norm(self._mix(heard) + asking, self._layer.attention_norm)
        return self._norm(self._narrow(functional.gelu(self._widen(states))) + states, self._layer.output_norm)

    def _norm(self, states: torch.Tensor, norm: Affine) -> torch.Tensor:
        weight, bias = torch.from_numpy(norm.weight), torch.from_numpy(norm.bias)
        return functional.layer_norm(states, bias.shape, weight, bias, self._stack.epsilon)


class DifferentiableStack:
    def __init__(self, stack: EncoderLayers) -> None:
        self._layers = [_Layer(layer, stack) for layer in stack.layers]

    def __call__(self, states: torch.Tensor, anchors: torch.Tensor) -> torch.Tensor:
        """Return the last states at `anchors`."""
        for layer in self._layers[:-1]:
            states = layer(states, states)
        return self._layers[-1](states, states.take_along_dim(anchors[:, :, None], dim=1))
