"""The layers of BERT and its close kin, lifted out of transformers as plain arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Affine:
    weight: np.ndarray
    bias: np.ndarray

    @classmethod
    def of(cls, module: Any) -> "Affine":
        return cls(module.weight.detach().cpu().numpy(), module.bias.detach().cpu().numpy())

    @classmethod
    def joined(cls, *parts: "Affine") -> "Affine":
        return cls(np.concatenate([p.weight for p in parts]), np.concatenate([p.bias for p in parts]))


@dataclass(frozen=True)
class Layer:
    query: Affine
    key: Affine
    value: Affine
    mix: Affine
    attention_norm: Affine
    widen: Affine
    narrow: Affine
    output_norm: Affine


@dataclass(frozen=True)
class EncoderLayers:
    layers: tuple[Layer, ...]
    heads: int
    epsilon: float


_BERT = (
    "attention.self.query",
    "attention.self.key",
    "attention.self.value",
    "attention.output.dense",
    "attention.output.LayerNorm",
    "intermediate.dense",
    "output.dense",
    "output.LayerNorm",
)
_DISTILBERT = (
    "attention.q_lin",
    "attention.k_lin",
    "attention.v_lin",
    "attention.out_lin",
    "sa_layer_norm",
    "ffn.lin1",
    "ffn.lin2",
    "output_layer_norm",
)


def stack_of(encoder: Any) -> EncoderLayers | None:
    """Return the encoder's layers as arrays, or None where `layers_of` does."""
    if not (layers := layers_of(encoder)):
        return None
    lifted = tuple(Layer(*map(Affine.of, layer)) for layer in layers)
    return EncoderLayers(lifted, encoder.config.num_attention_heads, layers[0][-1].eps)


def layers_of(encoder: Any) -> list[list[Any]] | None:
    """Return each layer's modules in the order of `Layer`, or None for an encoder that works in another way."""
    config = encoder.config
    if config.model_type == "distilbert" and config.activation == "gelu":
        layers, parts = encoder.transformer.layer, _DISTILBERT
    elif config.model_type in {"bert", "roberta", "xlm-roberta", "camembert", "electra"}:
        if config.hidden_act != "gelu" or config.is_decoder:
            return None
        layers, parts = encoder.encoder.layer, _BERT
    else:
        return None
    return [[layer.get_submodule(part) for part in parts] for layer in layers]


def first_states(encoder: Any, **inputs: Any) -> Any:
    """Return what enters the first layer."""
    states = encoder.embeddings(**{"input_ids": None} | inputs)
    return encoder.embeddings_project(states) if hasattr(encoder, "embeddings_project") else states
