"""The position-aware LSTM of Zhang et al. (2017), the XCrowd paper's model without pre-training."""

from collections.abc import Sequence

import torch
from torch import nn

from shouldknow.ls_backend.models.card import Card
from shouldknow.ls_backend.models.neural.network import Batch
from shouldknow.ls_backend.models.neural.word_network import FIRST_ENTITY, WordNetwork

_HIDDEN, _FEATURE, _FARTHEST, _DROPOUT = 200, 30, 100, 0.5


class PositionAwareLstm(WordNetwork):
    def __init__(self, words: Sequence[str], vectors: torch.Tensor, card: Card) -> None:
        super().__init__(words, vectors, card)
        self.reserved = nn.Embedding(self._reserved, vectors.shape[1])
        nn.init.normal_(self.reserved.weight, std=0.4)
        self.tags = nn.Embedding(self._reserved, _FEATURE)
        self.distances = nn.Embedding(2 * _FARTHEST + 1, _FEATURE)
        self.lstm = nn.LSTM(vectors.shape[1] + _FEATURE, _HIDDEN, 2, batch_first=True, dropout=_DROPOUT)
        self.of_word = nn.Linear(_HIDDEN + 2 * _FEATURE, _HIDDEN)
        self.of_summary = nn.Linear(_HIDDEN, _HIDDEN, bias=False)
        self.relevance = nn.Linear(_HIDDEN, 1)
        self.dropout = nn.Dropout(_DROPOUT)
        self.head = nn.Linear(_HIDDEN, len(card.labels))

    def embed(self, ids: torch.Tensor) -> torch.Tensor:
        reserved = self.reserved(ids.clamp(max=self._reserved - 1))
        return reserved.where(ids[..., None] < self._reserved, self.vectors((ids - self._reserved).clamp(min=0)))

    def forward(self, batch: Batch, embeddings: torch.Tensor | None = None) -> torch.Tensor:
        states, attention = self.read(batch, embeddings)
        return self.head((attention[:, None] @ states)[:, 0])

    def attend(self, batch: Batch) -> torch.Tensor:
        return self.read(batch, None)[1]

    def read(self, batch: Batch, embeddings: torch.Tensor | None) -> tuple[torch.Tensor, torch.Tensor]:
        """Return each word's state, and the attention with which the classifier pools them."""
        words = self.embed(batch.ids) if embeddings is None else embeddings
        # The LSTM runs one way, so the padding after a row cannot reach its states.
        states = self.dropout(self.lstm(self.dropout(torch.cat([words, self.tags(batch.segments)], dim=2)))[0])
        summary = states.take_along_dim(batch.present.sum(dim=1)[:, None, None] - 1, dim=1)
        features = torch.cat([states, self._distance(batch, 0), self._distance(batch, 1)], dim=2)
        scores = self.relevance((self.of_word(features) + self.of_summary(summary)).tanh())[:, :, 0]
        return states, scores.masked_fill(batch.present == 0, -torch.inf).softmax(dim=1)

    def _distance(self, batch: Batch, second: int) -> torch.Tensor:
        """Return how far each word is before or after an entity: 0 inside it, and everywhere if there is none."""
        inside = (batch.segments >= FIRST_ENTITY) & (batch.segments % 2 == second)
        seen = inside.cumsum(dim=1)
        before, after = (seen == 0) & (seen[:, -1:] > 0), (seen > 0) & ~inside
        distance = after.cumsum(dim=1) - before.flip(1).cumsum(dim=1).flip(1)
        return self.distances(distance.clamp(-_FARTHEST, _FARTHEST) + _FARTHEST)
