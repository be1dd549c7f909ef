"""Any Hugging Face sequence classifier, fed as its own tokenizer would feed it."""

from inspect import signature
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Instance
from shouldknow.ls_backend.models.marking import Marking
from shouldknow.ls_backend.models.neural.layers import EncoderLayers, first_states, layers_of, stack_of
from shouldknow.ls_backend.models.neural.network import Batch, Layered
from shouldknow.ls_backend.models.neural.pieces import Pieces
from shouldknow.ls_backend.models.neural.tokenising import SlowSplitter, Splitter
from shouldknow.ls_backend.models.spec import Markers, ModelSpec


def load_classifier(folder: str, spec: ModelSpec) -> Any:
    """Return the transformers model, or refuse one whose weights do not fit its configuration."""
    classifier, report = AutoModelForSequenceClassification.from_pretrained(
        folder,
        use_safetensors=None if spec.allow_pickle else True,
        trust_remote_code=spec.allow_remote_code,
        dtype=torch.float32,
        attn_implementation="eager",
        output_loading_info=True,
        ignore_mismatched_sizes=True,
    )
    if report["missing_keys"]:
        cause = f"has no weights for {min(report['missing_keys'])}. Save the whole classifier again."
        raise InputError(cause, path=spec.source)
    for name, saved, wanted in sorted(report["mismatched_keys"]):
        cause = f"{name} has the shape {tuple(saved)}, and config.json asks for {tuple(wanted)}."
        raise InputError(f'{cause} Check that "id2label" names each output once.', path=spec.source)
    return classifier


class ClassifierNetwork(Layered):
    def __init__(self, classifier: Any, tokenizer: Any, markers: Markers) -> None:
        super().__init__()
        self.classifier, self._tokenizer = classifier, tokenizer
        self._splitter = (Splitter if tokenizer.is_fast else SlowSplitter)(tokenizer, classifier.config)
        self._marking = Marking(markers)
        takes_segments = "token_type_ids" in signature(self.classifier.forward).parameters
        self._has_segments = takes_segments and "token_type_ids" in tokenizer.model_input_names
        self._summary_token = tokenizer.cls_token_id
        self.unknown = self._splitter.unknown
        self.padding = getattr(classifier.config.get_text_config(), "pad_token_id", None)
        self.ignores_padding = layers_of(self.classifier.base_model) is not None

    def split(self, instance: Instance) -> list[Pieces]:
        return self._splitter.split(instance, self._marking.apply(instance))

    def embed(self, ids: torch.Tensor) -> torch.Tensor:
        return self.classifier.get_input_embeddings()(ids)

    def forward(self, batch: Batch, embeddings: torch.Tensor | None = None) -> torch.Tensor:
        return self.classifier(**self._inputs(batch, embeddings), attention_mask=batch.present).logits

    def attend(self, batch: Batch) -> torch.Tensor:
        outputs = self.classifier(**self._inputs(batch), attention_mask=batch.present, output_attentions=True)
        paid, ids = outputs.attentions[-1].mean(dim=1), batch.ids[0].tolist()
        # A decoder decides at its last piece, as the first sees no other. XLNet's token for the whole text is last.
        is_causal = not paid[:, 0, 1:].any()
        return paid[:, -1 if is_causal or self._summary_token not in ids else ids.index(self._summary_token)]

    def save(self, folder: Path) -> None:
        self.classifier.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)

    @property
    def body(self) -> Any:
        return self.classifier.base_model

    def stack(self) -> EncoderLayers | None:
        return stack_of(self.classifier.base_model)

    def enter(self, batch: Batch, embeddings: torch.Tensor | None = None) -> torch.Tensor:
        return first_states(self.classifier.base_model, **self._inputs(batch, embeddings))

    def leave(self, states: torch.Tensor) -> torch.Tensor:
        model = self.classifier
        if model.config.model_type == "bert":
            states = model.base_model.pooler(states)
        elif model.config.model_type == "distilbert":
            states = model.pre_classifier(states[:, 0]).relu()
        return model.classifier(states)

    def _inputs(self, batch: Batch, embeddings: torch.Tensor | None = None) -> dict[str, Any]:
        inputs = {"input_ids": batch.ids} if embeddings is None else {"inputs_embeds": embeddings}
        return inputs | {"token_type_ids": batch.segments} if self._has_segments else inputs
