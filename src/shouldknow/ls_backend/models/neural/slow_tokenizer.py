"""A Hugging Face classifier whose tokenizer gives no offsets, so that words are hidden in the text itself."""

from bisect import bisect_left
from typing import Any

import numpy as np
import torch

from shouldknow.analysis.core.records import Instance
from shouldknow.ls_backend.models.base import ModelInfo
from shouldknow.ls_backend.models.neural.network import best_device
from shouldknow.ls_backend.models.neural.tokenising import window_of
from shouldknow.ls_backend.models.spec import ModelSpec
from shouldknow.ls_backend.models.text_model import TextModel


class SlowTokenizerModel(TextModel):
    """It reads one window from the start of a text, as transformers does when it truncates."""

    def __init__(self, info: ModelInfo, spec: ModelSpec, classifier: Any, tokenizer: Any) -> None:
        super().__init__(info, spec, lambda inputs: [self._row(parts) for parts in inputs])
        self._classifier, self._tokenizer = classifier.to(best_device()).eval(), tokenizer
        self._window = window_of(tokenizer, classifier.config)
        self._unknown = tokenizer.unk_token or self._unknown
        tokenizer.truncation_side = "right"

    def unread(self, instance: Instance) -> frozenset[int]:
        marked, words = self._marking.apply(instance), range(len(instance.words))

        def is_beyond(word: int) -> bool:
            before = marked.text[: marked.offsets[word][0]]
            return len(self._tokenizer(*self._parts(instance, before))["input_ids"]) >= self._window

        return frozenset(words[bisect_left(words, True, key=is_beyond) :])

    def _input(self, instance: Instance, words: list[str] | None = None) -> tuple[str, ...]:
        return self._parts(instance, self._marking.apply(instance, words).text)

    def _parts(self, instance: Instance, text: str) -> tuple[str, ...]:
        if not instance.query:
            return (text,)
        query = instance.query
        if len(pieces := self._tokenizer.tokenize(query)) > (half := self._window // 2 - 4):
            query = self._tokenizer.convert_tokens_to_string(pieces[:half])
        return query, text

    @torch.inference_mode()
    def _row(self, parts: tuple[str, ...]) -> np.ndarray:
        inputs = self._tokenizer(*parts, truncation=True, max_length=self._window, return_tensors="pt")
        return self._classifier(**inputs.to(self._classifier.device)).logits[0].double().softmax(dim=0).cpu().numpy()
