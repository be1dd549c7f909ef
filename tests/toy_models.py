"""Models whose right explanation is known."""

import numpy as np
import torch

from shouldknow.ls_backend.models import ModelInfo
from shouldknow.ls_backend.models.base import EmbeddedWindow
from shouldknow.ls_backend.models.neural.inspectable import InspectableModel
from shouldknow.ls_backend.models.neural.network import Network
from shouldknow.ls_backend.models.neural.pieces import Pieces


class Formula:
    """Its log-odds for "yes" are any function of the mask. It keeps the masks that it was shown."""

    labels, version = ("no", "yes"), "formula"

    def __init__(self, log_odds):
        self.log_odds, self.masks = log_odds, []

    def predict(self, instances):
        return np.vstack([self._answer(np.ones((1, len(i.words)), bool)) for i in instances])

    def predict_masked(self, instance, keep, *, remove=False):
        self.masks += list(keep)
        return self._answer(keep)

    def unread(self, instance):
        return frozenset()

    def _answer(self, keep):
        odds = np.exp(self.log_odds(keep.astype(float)))
        return np.c_[1 / (1 + odds), odds / (1 + odds)]


class Hinted(Formula):
    """A formula whose gradient, right or wrong, is `hint` for each word."""

    def __init__(self, log_odds, hint):
        super().__init__(log_odds)
        self.hint = torch.tensor(np.array(hint))

    def embed(self, instance, *, bits=32):
        words = torch.ones(1, len(self.hint), 1, dtype=self.hint.dtype)
        slopes = torch.stack([0 * self.hint, self.hint], dim=1)
        yield EmbeddedWindow(words, 0 * words, lambda x: x[:, :, 0] @ slopes, np.asarray, len(self.hint))


class _OnePosition(Network):
    unknown = 0

    def __init__(self, position):
        super().__init__()
        self.position = position
        self.table = torch.nn.Embedding.from_pretrained(torch.tensor([[0.0, 0], [2, 0], [0, 2], [1, 1]]))

    def split(self, instance):
        ids = np.array([{"bad": 1, "good": 2}.get(word, 3) for word in instance.words])
        first = np.arange(len(ids))
        return [Pieces(ids, 0 * ids, first, first + 1, 0 * ids)]

    def embed(self, ids):
        return self.table(ids)

    def forward(self, batch, embeddings=None):
        return (self.embed(batch.ids) if embeddings is None else embeddings)[:, self.position]

    def attend(self, batch):
        return torch.eye(batch.ids.shape[1])[None, self.position]


def one_position_model(position):
    """A network that says "good" or "bad" from the word at `position`, and reads no other."""
    return InspectableModel(ModelInfo("one-position", ("bad", "good")), _OnePosition(position))
