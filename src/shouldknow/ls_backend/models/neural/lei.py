"""End-to-end selection after Lei, Barzilay and Jaakkola (2016): one LSTM selects words, and another reads those."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from shouldknow.analysis.core.records import Instance
from shouldknow.ls_backend.models.base import LEAST_SELECTED
from shouldknow.ls_backend.models.card import Card
from shouldknow.ls_backend.models.neural.model import NeuralModel
from shouldknow.ls_backend.models.neural.network import Batch
from shouldknow.ls_backend.models.neural.word_network import OUTSIDE, WordNetwork

_HIDDEN, _DROPOUT = 64, 0.2


class _Reader(nn.Module):
    """An LSTM in each direction. Packed sequences would do the same several times slower on a CPU."""

    def __init__(self) -> None:
        super().__init__()
        self.onwards, self.backwards = (nn.LSTM(_HIDDEN, _HIDDEN, batch_first=True) for _ in range(2))

    def forward(self, words: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        places = torch.arange(words.shape[1], device=words.device)
        # Each row is reversed within its own length, so that padding comes last either way.
        mirror = ((present.sum(dim=1, keepdim=True) - 1 - places) % len(places))[:, :, None].expand(-1, -1, _HIDDEN)
        backwards = self.backwards(words.gather(1, mirror))[0].gather(1, mirror)
        return torch.cat([words, self.onwards(words)[0], backwards], dim=2)


class LeiNetwork(WordNetwork):
    """The selector keeps a fixed share of each window. The query and the entities are always kept."""

    def __init__(self, words: Sequence[str], vectors: torch.Tensor, card: Card) -> None:
        super().__init__(words, vectors, card)
        self._share = card.share or 1.0
        # Each reader has its own half of these two.
        self.narrow = nn.Linear(vectors.shape[1], 2 * _HIDDEN, bias=False)
        self.roles = nn.Embedding(self._reserved, 2 * _HIDDEN)
        nn.init.normal_(self.roles.weight, std=0.1)
        self.selector, self.classifier = _Reader(), _Reader()
        self.relevance = nn.Linear(3 * _HIDDEN, 1)
        self.head = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(3 * _HIDDEN, len(card.labels)))

    def forward(self, batch: Batch, embeddings: torch.Tensor | None = None) -> torch.Tensor:
        return self.judge(batch)[0]

    def judge(self, batch: Batch) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Return the logits, the selector's score for each word, and which words it was free to drop."""
        words, scores, free = self._score(batch)
        kept = self._keep(batch, scores, free).float()
        if self.training:
            # The choice is hard, and its gradient is that of the probabilities.
            kept = kept + (scores.sigmoid() - scores.sigmoid().detach()) * free
        states = self.classifier(words * kept[:, :, None], batch.present)
        return self.head((kept[:, None] @ states)[:, 0] / kept.detach().sum(dim=1, keepdim=True)), scores, free

    def attend(self, batch: Batch) -> torch.Tensor:
        _, scores, free = self._score(batch)
        return scores.sigmoid().clamp(min=LEAST_SELECTED).where(free, 1) * self._keep(batch, scores, free)

    def _score(self, batch: Batch) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        distinct, places = batch.ids.unique(return_inverse=True)
        known = (
            self.narrow(self.vectors((distinct - self._reserved).clamp(min=0))) * (distinct >= self._reserved)[:, None]
        )
        for_selector, words = (nn.functional.embedding(places, known) + self.roles(batch.segments)).chunk(2, dim=2)
        free = (batch.segments == OUTSIDE) & (batch.present > 0)
        return words, self.relevance(self.selector(for_selector, batch.present))[:, :, 0], free

    def _keep(self, batch: Batch, scores: torch.Tensor, free: torch.Tensor) -> torch.Tensor:
        if self.training:
            # Gumbel noise makes the top words a sample, so that the selector gets to try others.
            scores = scores - torch.empty_like(scores).exponential_().log()
        ranks = scores.masked_fill(~free, -torch.inf).argsort(dim=1, descending=True, stable=True).argsort(dim=1)
        return (ranks < self._share * free.sum(dim=1, keepdim=True)).where(free, batch.present > 0)


class LeiModel(NeuralModel):
    @torch.inference_mode()
    def selection(self, instance: Instance) -> np.ndarray:
        weights = np.zeros(len(instance.words))
        for window in self.windows(instance):
            chosen = self.network.attend(self.network.batch([window.row()]))[0]
            weights += window.to_words(chosen.cpu().numpy(), len(weights))
        return weights
