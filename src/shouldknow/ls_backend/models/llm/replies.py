"""Reading a chat completion: one of the labels with its quotes, or the reason that it is no prediction."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from shouldknow.analysis.core.answers import NoPredictionError
from shouldknow.analysis.io.formats.base import Name
from shouldknow.ls_backend.models.llm.confidence import Token, label_probabilities

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)


class Reply(BaseModel):
    label: str
    """As the model file names it."""
    quotes: tuple[str, ...]
    probabilities: tuple[float, ...] | None
    """In the order of the file's labels. None where confidence is not measured."""


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None
    logprobs: Any = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class _Content(BaseModel):
    label: Name
    evidence: tuple[str, ...] | None = None


class _Logprobs(BaseModel):
    content: list[Token]


def read_reply(body: bytes, labels: Sequence[str]) -> Reply:
    """Return the answer in a response's body. `NoPredictionError` says why there is none, and quotes nothing of it."""
    try:
        choice = _Completion.model_validate_json(body).choices[0]
    except ValidationError:
        raise NoPredictionError("the response is not a chat completion") from None
    if choice.message.refusal or choice.finish_reason == "content_filter":
        raise NoPredictionError("the model refused")
    if choice.finish_reason == "length":
        raise NoPredictionError("the reply was cut off (see max_tokens under 'parameters')")
    text = (choice.message.content or "").strip()
    try:
        # A server that ignores the schema lets a chat model set its JSON as Markdown.
        content = _Content.model_validate_json(fenced[1] if (fenced := _FENCED.fullmatch(text)) else text)
    except ValidationError:
        raise NoPredictionError("the reply is not the JSON that was asked for") from None
    label = next((label for label in labels if label.casefold() == content.label.strip().casefold()), None)
    if label is None:
        raise NoPredictionError("the reply is none of the labels")
    try:
        chances = label_probabilities(_Logprobs.model_validate(choice.logprobs).content, labels, label)
    except ValidationError:
        chances = None
    return Reply(label=label, quotes=content.evidence or (), probabilities=tuple(chances) if chances else None)
