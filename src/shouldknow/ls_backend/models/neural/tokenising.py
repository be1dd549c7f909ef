"""From a marked text to windows of pieces that fit an encoder."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from shouldknow.analysis.records import Instance, Span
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


class Splitter:
    """Tokenises as the model's own tokenizer does, and finds each piece's words by offset."""

    def __init__(self, tokenizer: Any, config: Any) -> None:
        # A copy, as tokenizer files may ask for padding and truncation, and we do both ourselves.
        self._tokenizer = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        special = (tokenizer.unk_token_id, tokenizer.mask_token_id, tokenizer.pad_token_id, 0)
        self.unknown: int = next(id for id in special if id is not None)
        positions = getattr(config, "max_position_embeddings", LONGEST_WINDOW)
        if positions < 1:
            positions = LONGEST_WINDOW
        elif tokenizer.model_max_length > positions:
            # RoBERTa and its kin reserve two positions, and only their tokenizer's limit says so.
            positions -= 2
        self.window: int = min(positions, tokenizer.model_max_length, LONGEST_WINDOW)

    def tokenise(self, marked: MarkedText, query: str | None) -> Tokenised:
        parts = [self._tokenizer.encode(marked.text, add_special_tokens=False)]
        if query:
            parts.insert(0, self._tokenizer.encode(query, add_special_tokens=False))
            parts[0].truncate(self.window // 2 - 2)
        encoding = self._tokenizer.post_process(*parts)
        ordinary = np.flatnonzero(np.array(encoding.special_tokens_mask) == 0)
        asked = len(parts[0]) if query else 0
        in_query, in_text = np.zeros((2, len(encoding)), bool)
        in_query[ordinary[:asked]], in_text[ordinary[asked:]] = True, True
        offsets = np.zeros((len(encoding), 2), int)
        offsets[in_text] = np.array(parts[-1].offsets).reshape(-1, 2)
        words = np.array(marked.offsets)
        first = np.searchsorted(words[:, 1], offsets[:, 0], side="right")
        stop = np.searchsorted(words[:, 0], offsets[:, 1], side="left")
        owned = in_text & (stop > first)
        ids, segments = np.array(encoding.ids, np.int64), np.array(encoding.type_ids, np.int64)
        pieces = Pieces(ids, segments, first * owned, stop * owned, np.zeros(len(ids), np.int8))
        return Tokenised(pieces, in_text, in_query, offsets)

    def windows(self, instance: Instance, tokenised: Tokenised) -> list[Pieces]:
        """A long text is covered in equal windows. One with entities gets one window, around them."""
        pieces = tokenised.pieces
        if len(pieces) <= self.window:
            return [pieces]
        frame, body = np.flatnonzero(~tokenised.in_text), np.flatnonzero(tokenised.in_text)
        room = self.window - len(frame)
        if instance.entities:
            reached = np.maximum.accumulate(pieces.stop[body])
            starts = np.searchsorted(reached, [entity.start for entity in instance.entities], side="right")
            distance = np.abs(np.arange(len(body))[:, None] - starts).min(axis=1)
            stretches = [body[np.argsort(distance, kind="stable")[:room]]]
        else:
            stretches = np.array_split(body, -(-len(body) // room))
        return [pieces.take(np.union1d(frame, stretch)) for stretch in stretches]
