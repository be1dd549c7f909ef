"""An NLI model as a classifier: the text is the premise, and each label has a hypothesis."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.special import logit, softmax

from shouldknow.analysis.core.answers import log_odds
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Instance
from shouldknow.ls_backend.models.base import ModelInfo
from shouldknow.ls_backend.models.marking import MarkedText, Marks, mark
from shouldknow.ls_backend.models.model_file import PLACEHOLDER, ZeroShotFile
from shouldknow.ls_backend.models.neural.classifier_network import load_classifier
from shouldknow.ls_backend.models.neural.loading import load_tokenizer, loading
from shouldknow.ls_backend.models.neural.network import best_device
from shouldknow.ls_backend.models.neural.tokenising import window_of
from shouldknow.ls_backend.models.spec import ModelSpec
from shouldknow.ls_backend.models.text_model import TextModel

_PAIRS_AT_ONCE = 16
_HIDDEN = "\ufdd0"
"""Stands for a hidden word until the text's own copies of special tokens are gone. Unicode keeps it for such uses."""


class _Question(NamedTuple):
    premise: str
    hypotheses: dict[int, str]
    """By the column of each label that fits the item."""


class ZeroShotModel(TextModel):
    """It reads one window from the start of a text. A hidden entity is hidden in the hypotheses too."""

    _unknown = _HIDDEN
    usual_explainer = "occlusion"
    """Each changed text costs a pass of a large model for every label, which puts sampling out of reach."""

    def __init__(self, info: ModelInfo, spec: ModelSpec, file: ZeroShotFile, nli: ModelSpec, folder: Path) -> None:
        super().__init__(info, spec, self._classify_all)
        with loading(nli.source, remedy="Name an NLI model, such as facebook/bart-large-mnli."):
            self._network = load_classifier(str(folder), nli).to(best_device()).eval()
            self._tokenizer = load_tokenizer(str(folder), allow_remote_code=nli.allow_remote_code)
        names = self._network.config.id2label
        entailing = [number for number, name in names.items() if name.lower().startswith("entail")]
        if len(entailing) != 1:
            cause = f"{file.model} is not an NLI model: none of its labels ({', '.join(names.values())}) is entailment."
            raise InputError(cause, path=spec.source)
        self._file, self._entailment = file, entailing[0]
        self._hypotheses = list(file.labels.values())
        self._fallback = self._hypotheses.index(None) if None in self._hypotheses else None
        self._asks_query = any("{query}" in hypothesis for hypothesis in filter(None, self._hypotheses))
        self._window = window_of(self._tokenizer, self._network.config)
        self._special = re.compile("|".join(map(re.escape, self._tokenizer.all_special_tokens)) or "(?!)")
        self._tokenizer.truncation_side = "right"

    def unread(self, instance: Instance) -> frozenset[int]:
        question = self._input(instance)
        with self._lock:
            encoded = self._encode([(question.premise, h) for h in question.hypotheses.values()])
        ends = (end for pair in encoded.encodings for _, (_, end) in _premise_pieces(pair))
        read = max(ends, default=0) - self._shift(instance)
        return frozenset(word for word, (start, _) in enumerate(instance.offsets) if start >= read)

    @torch.inference_mode()
    def attention(self, instance: Instance) -> np.ndarray:
        """Return the last layer's attention to each word, as the model weighs the likeliest hypothesis."""
        question, chances = self._input(instance), self.predict([instance])[0]
        hypothesis = question.hypotheses[max(question.hypotheses, key=chances.__getitem__)]
        with self._lock:
            encoded = self._encode([(question.premise, hypothesis)])
            outputs = self._network(**encoded, output_attentions=True)
        # An encoder decides at its first piece, and BART's decoder at its last.
        crossing = getattr(outputs, "cross_attentions", None)
        paid = (crossing[-1][0, :, -1] if crossing else outputs.attentions[-1][0, :, 0]).mean(dim=0).tolist()
        ends = np.array([end for _, end in instance.offsets]) + self._shift(instance)
        weights = np.zeros(len(ends) + 1)
        for piece, (_, end) in _premise_pieces(encoded.encodings[0]):
            weights[np.searchsorted(ends, end)] += paid[piece] * (end > self._shift(instance))
        return weights[:-1]

    def _input(self, instance: Instance, words: list[str] | None = None) -> _Question:
        marked = mark(instance, [Marks()] * len(instance.entities), words)
        premise = f"{instance.query}\n\n{marked.text}" if self._shift(instance) else marked.text
        hypotheses = {
            column: self._readable(PLACEHOLDER.sub(lambda found: self._fill(found[1], instance, marked), hypothesis))
            for column in self._fitting(instance)
            if (hypothesis := self._hypotheses[column])
        }
        return _Question(self._readable(premise), hypotheses)

    def _shift(self, instance: Instance) -> int:
        """Return where the text starts in the premise. A query that no hypothesis uses stands before it."""
        return len(instance.query) + 2 if instance.query and not self._asks_query else 0

    def _fill(self, role: str, instance: Instance, marked: MarkedText) -> str:
        if (part := getattr(instance, role)) is None:
            raise InputError(f"a hypothesis has {{{role}}}, and item {instance.id!r} has no {role}.", path=self._source)
        if role == "query":
            return part
        return marked.text[marked.offsets[part.start][0] : marked.offsets[part.end - 1][1]].strip() or _HIDDEN

    def _fitting(self, instance: Instance) -> list[int]:
        """Return the columns of the labels that fit the entity types. Types in no group get every label."""
        subject, object = instance.types or (None, None)
        own = {n for g in self._file.groups if subject in g.subject and object in g.object for n in g.labels}
        hidden = {name for group in self._file.groups for name in group.labels} - own
        typed = any(self._file.labels[name] for name in own)
        return [column for column, name in enumerate(self._file.labels) if not (typed and name in hidden)]

    def _readable(self, text: str) -> str:
        """Return the text with no special token of its own, and with the unknown token for each hidden word."""
        plain = self._special.sub(lambda found: f" {found[0][1:]}", text)
        return plain.replace(_HIDDEN, self._tokenizer.unk_token or "[UNK]")

    def _encode(self, pairs: list[tuple[str, str]]) -> Any:
        encoded = self._tokenizer(pairs, truncation=True, max_length=self._window, padding=True, return_tensors="pt")
        return encoded.to(self._network.device)

    @torch.inference_mode()
    def _classify_all(self, questions: list[_Question]) -> np.ndarray:
        """Return each question's probabilities.

        The hypotheses compete by their entailment logits, as in transformers' pipeline. Where a label has none,
        they compete by the log-odds of entailment, and that label has the threshold's.
        """
        cells = [(row, column) for row, question in enumerate(questions) for column in question.hypotheses]
        cells.sort(key=lambda cell: len(questions[cell[0]].premise))
        scores = np.full((len(questions), len(self.labels)), -np.inf)
        for start in range(0, len(cells), _PAIRS_AT_ONCE):
            batch = cells[start : start + _PAIRS_AT_ONCE]
            pairs = [(questions[row].premise, questions[row].hypotheses[column]) for row, column in batch]
            logits = self._network(**self._encode(pairs)).logits.double().cpu().numpy()
            odds = log_odds(softmax(logits, axis=1), self._entailment)
            scores[tuple(zip(*batch, strict=True))] = logits[:, self._entailment] if self._fallback is None else odds
        if self._fallback is not None:
            scores[:, self._fallback] = logit(self._file.threshold)
        return softmax(scores, axis=1)


def _premise_pieces(encoding: Any) -> list[tuple[int, tuple[int, int]]]:
    """Return the position and the characters of each piece of the premise that the model is given."""
    return [(piece, encoding.offsets[piece]) for piece, side in enumerate(encoding.sequence_ids) if side == 0]
