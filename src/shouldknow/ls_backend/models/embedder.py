"""Sentence embeddings: the mean of an encoder's last states. The encoder loads when it is first needed."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from shouldknow.analysis.core.protocols import Embed

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
_TEXTS_AT_ONCE = 64
_LONGEST = 256
"""Pieces. The default encoder was not trained on longer texts."""


def load_embedder(source: str = DEFAULT_EMBEDDER) -> Embed:
    """Return a function from texts to unit vectors."""
    return partial(_embed, source)


@cache
def _encoder(source: str) -> tuple[Any, Any]:
    from transformers import AutoModel

    from shouldknow.ls_backend.models.neural.loading import load_tokenizer, loading
    from shouldknow.ls_backend.models.neural.network import best_device

    with loading(source, remedy="Give the folder or name of a Hugging Face encoder with safetensors weights."):
        encoder = AutoModel.from_pretrained(source, use_safetensors=True, trust_remote_code=False)
        return encoder.to(best_device()).eval(), load_tokenizer(source, allow_remote_code=False)


def _embed(source: str, texts: Sequence[str]) -> np.ndarray:
    import torch

    encoder, tokenizer = _encoder(source)
    # Each text runs once, among others of its length.
    distinct = sorted(set(texts), key=lambda text: (len(text), text))
    longest = min(_LONGEST, tokenizer.model_max_length)
    rows: dict[str, np.ndarray] = {}
    for start in range(0, len(distinct), _TEXTS_AT_ONCE):
        batch = distinct[start : start + _TEXTS_AT_ONCE]
        inputs = tokenizer(batch, padding=True, truncation=True, max_length=longest, return_tensors="pt")
        with torch.inference_mode():
            states = encoder(**inputs.to(encoder.device)).last_hidden_state
            sums = (states * inputs["attention_mask"][:, :, None]).sum(dim=1)
            rows.update(zip(batch, torch.nn.functional.normalize(sums.float(), dim=1).cpu().numpy(), strict=True))
    return np.array([rows[text] for text in texts], np.float32).reshape(len(texts), encoder.config.hidden_size)
