"""What the networks that read whole words through fixed vectors share."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import nn

from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.core.text import split_words
from shouldknow.ls_backend.models.card import Card
from shouldknow.ls_backend.models.neural.network import Network
from shouldknow.ls_backend.models.neural.pieces import Pieces
from shouldknow.ls_backend.models.neural.tokenising import LONGEST_WINDOW, cut_windows

_VOCABULARY = "vocabulary.json"
OUTSIDE, QUERY, FIRST_ENTITY = range(3)


class WordNetwork(Network):
    """Each word of an entity is read as its role and type, so the network never sees a name.

    The first ids are those role-and-type tokens, numbered like the segments, and 0 is the unknown word.
    Only their vectors are learnt, so that words never seen in training stay comparable with the rest.
    """

    unknown = 0

    def __init__(self, words: Sequence[str], vectors: torch.Tensor, card: Card) -> None:
        super().__init__()
        self._types = {name: number for number, name in enumerate(card.entity_types, 1)}
        self._reserved = FIRST_ENTITY + 2 * (len(self._types) + 1)
        self._ids = {word: number for number, word in enumerate(words, self._reserved)}
        self.vectors = nn.Embedding.from_pretrained(vectors, freeze=True)

    @classmethod
    def restore(cls, folder: Path, card: Card) -> Self:
        """Return the network that `save` described, still without its weights."""
        saved = json.loads((folder / _VOCABULARY).read_bytes())
        return cls(saved["words"], torch.zeros(len(saved["words"]), saved["dimensions"]), card)

    def save(self, folder: Path) -> None:
        saved = {"dimensions": self.vectors.embedding_dim, "words": list(self._ids)}
        (folder / _VOCABULARY).write_text(json.dumps(saved))

    def split(self, instance: Instance) -> list[Pieces]:
        query = instance.query or ""
        asked = [query[start:end] for start, end in split_words(query)][: LONGEST_WINDOW // 2]
        ids = np.array([self._ids.get(w) or self._ids.get(w.lower(), 0) for w in (*asked, *instance.words)])
        positions = np.arange(len(ids)) - len(asked)
        in_text = positions >= 0
        segments, anchor = np.where(in_text, OUTSIDE, QUERY), np.zeros(len(ids), np.int8)
        for second, entity in enumerate(instance.entities):
            inside = slice(len(asked) + entity.start, len(asked) + entity.end)
            ids[inside] = segments[inside] = FIRST_ENTITY + 2 * self._types.get(entity.type, 0) + second
            anchor[inside.start] = 1 + second
        pieces = Pieces(ids, segments, positions * in_text, (positions + 1) * in_text, anchor)
        return cut_windows(instance, pieces, in_text, LONGEST_WINDOW)
