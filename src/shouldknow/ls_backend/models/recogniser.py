"""Entity recognisers: a Hugging Face token classifier, or a Python function."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import index
from typing import Any

from shouldknow.analysis.candidates.mentions import Mention, Recogniser
from shouldknow.analysis.core.errors import InputError
from shouldknow.ls_backend.models.failures import blaming
from shouldknow.ls_backend.models.sources import function

DEFAULT_RECOGNISER = "dslim/bert-base-NER"
_TYPE_KEYS = ("type", "label", "entity_group")
_SENTENCES_AT_ONCE = 16
_LONGEST = 512


def load_recogniser(source: str, *, allow_pickle: bool = False, allow_remote_code: bool = False) -> Recogniser:
    """Return a function from sentences to their entity mentions."""
    if not function.recognises(source):
        return partial(_recognise, source, _token_classifier(source, allow_pickle, allow_remote_code))
    where, _, name = source.rpartition(":")
    with blaming(source, remedy="Check that Python can import the module, and the function's name."):
        return partial(_recognise, source, getattr(function.import_from(where), name))


def _token_classifier(source: str, allow_pickle: bool, allow_remote_code: bool) -> Callable[[list[str]], Any]:
    from transformers import AutoConfig, AutoModelForTokenClassification, pipeline

    from shouldknow.ls_backend.models.neural.loading import load_tokenizer, loading
    from shouldknow.ls_backend.models.neural.network import best_device

    remedy = (
        "Give a token classifier's folder or name. If it has only pickled weights that you trust, add --allow-pickle."
    )
    with loading(source, remedy=remedy):
        config = AutoConfig.from_pretrained(source, trust_remote_code=allow_remote_code)
        if not any(name.endswith("ForTokenClassification") for name in config.architectures or ()):
            raise InputError(f"is not a token classifier. Try {DEFAULT_RECOGNISER}.", path=source)
        model = AutoModelForTokenClassification.from_pretrained(
            source, use_safetensors=None if allow_pickle else True, trust_remote_code=allow_remote_code
        )
        tokenizer = load_tokenizer(source, allow_remote_code=allow_remote_code)
        tokenizer.model_max_length = min(tokenizer.model_max_length, _LONGEST)
        # "first" gives all the pieces of a word one type. The stride reads a long sentence in overlapping windows.
        settings = {"aggregation_strategy": "first", "stride": tokenizer.model_max_length // 4}
        classify = pipeline("token-classification", model=model, tokenizer=tokenizer, device=best_device(), **settings)

    def by_length(sentences: list[str]) -> list[Any]:
        ordered = sorted(set(sentences), key=lambda sentence: (len(sentence), sentence))
        found = dict(zip(ordered, classify(ordered, batch_size=_SENTENCES_AT_ONCE), strict=True))
        return [found[sentence] for sentence in sentences]

    return by_length


def _recognise(source: str, find: Callable[[list[str]], Any], sentences: Sequence[str]) -> list[list[Mention]]:
    remedy = "For each sentence it must give a list of (start, end, type), counted in characters."
    with blaming(source, failure="did not give entities", remedy=remedy):
        found = zip(sentences, find(list(sentences)), strict=True)
        return [[m for entity in entities if (m := _mention(entity, sentence))] for sentence, entities in found]


def _mention(entity: Any, sentence: str) -> Mention | None:
    if isinstance(entity, Mapping):
        entity = entity["start"], entity["end"], entity[next((key for key in _TYPE_KEYS if key in entity), "type")]
    start, end, kind = entity
    if not 0 <= index(start) <= index(end) <= len(sentence):
        raise ValueError(f"{start}–{end} is not within a sentence of {len(sentence)} characters")
    name = sentence[start:end]
    start = index(start) + len(name) - len(name.lstrip())
    return Mention(start, start + len(name.strip()), str(kind)) if name.strip() else None
