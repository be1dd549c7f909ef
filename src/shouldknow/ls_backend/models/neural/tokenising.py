"""From a marked text to windows of pieces that fit an encoder."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from shouldknow.analysis.core.records import Instance, Span
from shouldknow.ls_backend.models.marking import MarkedText
from shouldknow.ls_backend.models.neural.pieces import Pieces

LONGEST_WINDOW = 512
"""Pieces. Attention's memory grows with the square of this, whatever an encoder says it can read."""


@dataclass(frozen=True)
class Tokenised:
    pieces: Pieces
    in_text: np.ndarray
    """False for the special tokens and the query, which every window repeats."""
    in_query: np.ndarray
    offsets: np.ndarray

    def within(self, span: Span) -> np.ndarray:
        return self.in_text & (self.offsets[:, 0] < span[1]) & (self.offsets[:, 1] > span[0])


def window_of(tokenizer: Any, config: Any) -> int:
    """Return the most pieces that the model is given at once."""
    positions = getattr(config, "max_position_embeddings", LONGEST_WINDOW)
    if positions < 1:
        positions = LONGEST_WINDOW
    elif tokenizer.model_max_length > positions:
        # RoBERTa and its kin reserve two positions, and only their tokenizer's limit says so.
        positions -= 2
    return min(positions, tokenizer.model_max_length, LONGEST_WINDOW)


class Splitter:
    """Tokenises as the model's own tokenizer does, and finds each piece's words by offset."""

    def __init__(self, tokenizer: Any, config: Any) -> None:
        # A copy, as tokenizer files may ask for padding and truncation, and we do both ourselves.
        self._tokenizer = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        special = (tokenizer.unk_token_id, tokenizer.mask_token_id, tokenizer.pad_token_id, 0)
        self.unknown: int = next(id for id in special if id is not None)
        self.window = window_of(tokenizer, config)

    def tokenise(self, marked: MarkedText, query: str | None) -> Tokenised:
        if query:
            asked = self._tokenizer.encode(query, add_special_tokens=False).offsets
            query = query[: asked[self.window // 2][0]] if len(asked) > self.window // 2 else query
        encoding = self._tokenizer.encode(query, marked.text) if query else self._tokenizer.encode(marked.text)
        sequences = np.array([-1 if number is None else number for number in encoding.sequence_ids])
        in_text = sequences == (1 if query else 0)
        in_query = (sequences == 0) & ~in_text
        offsets = np.array(encoding.offsets).reshape(-1, 2)
        words = np.array(marked.offsets)
        first = np.searchsorted(words[:, 1], offsets[:, 0], side="right")
        stop = np.searchsorted(words[:, 0], offsets[:, 1], side="left")
        owned = in_text & (stop > first)
        ids, segments = np.array(encoding.ids, np.int64), np.array(encoding.type_ids, np.int64)
        pieces = Pieces(ids, segments, first * owned, stop * owned, np.zeros(len(ids), np.int8))
        return Tokenised(pieces, in_text, in_query, offsets)

    def windows(self, instance: Instance, tokenised: Tokenised) -> list[Pieces]:
        return cut_windows(instance, tokenised.pieces, tokenised.in_text, self.window)

    def split(self, instance: Instance, marked: MarkedText) -> list[Pieces]:
        return self.windows(instance, self.tokenise(marked, instance.query))


class SlowSplitter:
    """For training with a tokenizer that gives no offsets: one window from the start, whose pieces know no words."""

    def __init__(self, tokenizer: Any, config: Any) -> None:
        self._tokenizer, self._window = tokenizer, window_of(tokenizer, config)
        self.unknown: int = tokenizer.unk_token_id or 0

    def split(self, instance: Instance, marked: MarkedText) -> list[Pieces]:
        parts = (instance.query, marked.text) if instance.query else (marked.text,)
        encoding = self._tokenizer(*parts, truncation=True, max_length=self._window)
        ids = np.array(encoding["input_ids"], np.int64)
        none = np.zeros_like(ids)
        return [Pieces(ids, np.array(encoding.get("token_type_ids", none)), none, none, none)]


def cut_windows(instance: Instance, pieces: Pieces, in_text: np.ndarray, window: int) -> list[Pieces]:
    """Return equal windows that cover the text or, if it has entities, one window around them."""
    if len(pieces) <= window:
        return [pieces]
    frame, body = np.flatnonzero(~in_text), np.flatnonzero(in_text)
    room = window - len(frame)
    if instance.entities:
        reached = np.maximum.accumulate(pieces.stop[body])
        starts = np.searchsorted(reached, [entity.start for entity in instance.entities], side="right")
        distance = np.abs(np.arange(len(body))[:, None] - starts).min(axis=1)
        stretches = [body[np.argsort(distance, kind="stable")[:room]]]
    else:
        stretches = np.array_split(body, -(-len(body) // room))
    return [pieces.take(np.union1d(frame, stretch)) for stretch in stretches]
