"""Our own classifier: any Hugging Face encoder, read at typed entity markers."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoConfig, AutoModel

from shouldknow.analysis.core.records import Instance
from shouldknow.ls_backend.models.card import Card
from shouldknow.ls_backend.models.marking import Marks, mark
from shouldknow.ls_backend.models.neural.layers import EncoderLayers, first_states, layers_of, stack_of
from shouldknow.ls_backend.models.neural.loading import load_tokenizer
from shouldknow.ls_backend.models.neural.network import Batch, Layered
from shouldknow.ls_backend.models.neural.pieces import Pieces
from shouldknow.ls_backend.models.neural.tokenising import Splitter

OUTSIDE, QUERY, BETWEEN, SUBJECT, OBJECT, FIRST_MARKER = range(6)
_MARKS = [Marks("@", "@"), Marks("#", "#")]


class MarkerNetwork(Layered):
    """A learnt vector is added to each piece for its role: in an entity, between them, or a typed marker.

    A marker thus costs one piece, and the encoder's vocabulary stays as it is.
    """

    def __init__(self, encoder: Any, tokenizer: Any, card: Card) -> None:
        super().__init__()
        self.encoder, self.tokenizer = encoder, tokenizer
        self._splitter = Splitter(tokenizer, encoder.config)
        self.unknown = self._splitter.unknown
        self.ignores_padding = layers_of(encoder) is not None
        self._types = {name: number for number, name in enumerate(card.entity_types, 1)}
        roles = FIRST_MARKER + 2 * (len(self._types) + 1)
        self.roles = torch.nn.Embedding(roles, encoder.get_input_embeddings().embedding_dim)
        width = encoder.config.hidden_size
        self.head = torch.nn.Sequential(
            torch.nn.Dropout(0.1),
            torch.nn.Linear(2 * width, width),
            torch.nn.GELU(),
            torch.nn.Linear(width, len(card.labels)),
        )

    @torch.no_grad()
    def start_roles(self) -> None:
        """Zero the roles, except that a marker starts as the name of its type."""
        self.roles.weight.zero_()
        for name, number in self._types.items():
            if ids := self.tokenizer.encode(name.replace("_", " ").lower(), add_special_tokens=False):
                row = FIRST_MARKER + 2 * number
                self.roles.weight[row : row + 2] = self.embed(torch.tensor(ids)).mean(dim=0)

    @classmethod
    def restore(cls, folder: Path, card: Card, *, allow_remote_code: bool) -> "MarkerNetwork":
        """Return the network that `save` described, still without its weights."""
        config = AutoConfig.from_pretrained(folder, trust_remote_code=allow_remote_code)
        encoder = AutoModel.from_config(
            config, dtype=torch.float32, trust_remote_code=allow_remote_code, attn_implementation="eager"
        )
        return cls(encoder, load_tokenizer(str(folder), allow_remote_code=allow_remote_code), card)

    def save(self, folder: Path) -> None:
        self.encoder.config.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def split(self, instance: Instance) -> list[Pieces]:
        marked = mark(instance, _MARKS[: len(instance.entities)])
        tokenised = self._splitter.tokenise(marked, instance.query)
        pieces = tokenised.pieces
        roles = np.where(tokenised.in_query, QUERY, OUTSIDE)
        if len(instance.entities) == 2:
            start, end = min(e.end for e in instance.entities), max(e.start for e in instance.entities)
            roles[pieces.of_words & (pieces.first >= start) & (pieces.first < end)] = BETWEEN
        for second, entity in enumerate(instance.entities):
            roles[(pieces.first < entity.end) & (pieces.stop > entity.start)] = SUBJECT + second
            opening = tokenised.within(marked.openings[second])
            markers = opening | tokenised.within(marked.closings[second])
            roles[markers] = FIRST_MARKER + 2 * self._types.get(entity.type, 0) + second
            pieces.anchor[np.flatnonzero(opening)[-1:]] = 1 + second
        return self._splitter.windows(instance, replace(tokenised, pieces=replace(pieces, segments=roles)))

    def embed(self, ids: torch.Tensor) -> torch.Tensor:
        return self.encoder.get_input_embeddings()(ids)

    def forward(self, batch: Batch, embeddings: torch.Tensor | None = None) -> torch.Tensor:
        states = self._encode(batch, embeddings).last_hidden_state
        return self.leave(states.take_along_dim(batch.anchors[:, :, None], dim=1))

    def attend(self, batch: Batch) -> torch.Tensor:
        last = self._encode(batch, None, output_attentions=True).attentions[-1].mean(dim=1)
        return last.take_along_dim(batch.anchors[:, :, None], dim=1).mean(dim=1)

    @property
    def body(self) -> Any:
        return self.encoder

    def stack(self) -> EncoderLayers | None:
        return stack_of(self.encoder)

    def enter(self, batch: Batch, embeddings: torch.Tensor | None = None) -> torch.Tensor:
        return first_states(self.encoder, inputs_embeds=self._with_roles(batch, embeddings))

    def leave(self, states: torch.Tensor) -> torch.Tensor:
        return self.head(states.flatten(1))

    def _encode(self, batch: Batch, embeddings: torch.Tensor | None, **outputs: bool) -> Any:
        inputs = self._with_roles(batch, embeddings)
        return self.encoder(inputs_embeds=inputs, attention_mask=batch.present, **outputs)

    def _with_roles(self, batch: Batch, embeddings: torch.Tensor | None) -> torch.Tensor:
        return (self.embed(batch.ids) if embeddings is None else embeddings) + self.roles(batch.segments)
