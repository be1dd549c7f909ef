"""A model that is described in a YAML file: an LLM behind an endpoint, or an NLI model with hypotheses."""

import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from shouldknow.analysis.core.records import ABSTENTIONS
from shouldknow.analysis.io.files import writing
from shouldknow.analysis.io.formats.base import Name
from shouldknow.analysis.io.yaml_documents import read_yaml

VERSION = 1
SUFFIXES = (".yaml", ".yml")
PLACEHOLDER = re.compile(r"\{(subject|object|query)\}")
_OURS = ("model", "messages", "stream", "n", "logprobs", "top_logprobs")
"""The fields of a request that `parameters` may not set."""


def _check_url(url: str) -> str:
    # No message repeats the address, which may hold a key.
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or re.search(r"\s", url):
        raise ValueError("give an address that starts with http:// or https://, such as http://127.0.0.1:8080/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("an address may hold no password or query. Name the key's variable in 'api_key_env'")
    return url.rstrip("/").removesuffix("/chat/completions")


def _typed(value: Any) -> Any:
    """Return YAML's scalars, which were all read as text, as the numbers and booleans that JSON would make of them."""
    if isinstance(value, dict):
        return {key: _typed(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_typed(inner) for inner in value]
    is_literal = isinstance(value, str) and re.fullmatch(r"true|false|-?(0|[1-9]\d*)(\.\d+)?([eE]-?\d+)?", value)
    return json.loads(value) if is_literal else value


_Url = Annotated[str, AfterValidator(_check_url)]
_Texts = Annotated[tuple[Name, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value or ())]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


class _ModelFile(_Section):
    shouldknow: int = Field(default=VERSION, le=VERSION)
    kind: Literal["llm", "zero-shot"]
    model: str = Field(min_length=1)
    revision: str | None = None
    """For the hub, a commit. For an endpoint, any text: change it when another model answers to the same name."""
    labels: dict[Name, str | None] = Field(min_length=2)

    @field_validator("labels", mode="before")
    @classmethod
    def _a_list_has_no_definitions(cls, labels: Any) -> Any:
        names = isinstance(labels, list) and all(isinstance(name, str) for name in labels)
        return dict.fromkeys(labels) if names else labels

    @field_validator("labels")
    @classmethod
    def _labels_differ(cls, labels: dict[str, str | None]) -> dict[str, str | None]:
        if len({name.casefold() for name in labels} - {""}) < len(labels):
            raise ValueError("each label needs a name that differs from the others by more than its case")
        if reserved := sorted(ABSTENTIONS & labels.keys()):
            raise ValueError(f"{reserved[0]!r} is an answer for annotators only. Remove it")
        return {name: (text or "").strip() or None for name, text in labels.items()}

    def _check_used(self, used: list[str]) -> None:
        if unknown := sorted(set(used) - self.labels.keys()):
            raise ValueError(f"{unknown[0]!r} is used, but is not in 'labels'; add it there")


class PromptExample(_Section):
    """An item with the reply that the LLM should give."""

    text: str = Field(min_length=1)
    query: str | None = None
    subject: str | None = None
    object: str | None = None
    label: Name
    evidence: _Texts | None = None
    """None where it is not known, which is not the same as there being none."""

    @model_validator(mode="after")
    def _quotes_the_text(self) -> Self:
        for quote in self.evidence or ():
            if quote not in self.text:
                raise ValueError(f"{quote!r} does not occur in the example's text")
        return self


class LlmFile(_ModelFile):
    kind: Literal["llm"] = "llm"
    url: _Url
    api_key_env: str | None = None
    instructions: str = ""
    examples: tuple[PromptExample, ...] = ()
    max_quotes: int = Field(default=5, ge=1, le=100)
    """Without a limit, a small model repeats one quote until its reply is cut off."""
    parameters: Annotated[dict[str, Any], BeforeValidator(_typed)] = {}
    """Further fields of each request. One without a value is not sent."""
    top_logprobs: int = Field(default=20, ge=0, le=20)
    """The candidates to ask for at each token. With 0, log-probabilities are not asked for."""
    concurrency: int = Field(default=8, ge=1, le=256)
    timeout: float = Field(default=120, gt=0, le=3600)
    """Seconds."""
    retries: int = Field(default=8, ge=0, le=100)
    max_calls: int | None = Field(default=None, ge=0)
    """The most requests that one run sends, retries included."""
    probe_calls: int = Field(default=500, ge=0)
    """The most changed texts that one run asks about to test findings."""
    cache: str | None = None
    """A folder, from where the file lies. By default `cache` in the home folder."""
    proxy: _Url | None = None

    @model_validator(mode="before")
    @classmethod
    def _holds_no_key(cls, document: Any) -> Any:
        if isinstance(document, dict) and "api_key" in document:
            raise ValueError("a key does not belong in a file. Put it in a variable, and name that in 'api_key_env'")
        return document

    @field_validator("api_key_env")
    @classmethod
    def _names_a_variable(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise ValueError("give the name of an environment variable, such as OPENAI_API_KEY, and not the key")
        return name

    @field_validator("parameters")
    @classmethod
    def _leaves_ours(cls, parameters: dict[str, Any]) -> dict[str, Any]:
        if taken := [name for name in _OURS if name in parameters]:
            raise ValueError(f"{taken[0]!r} is set by shouldknow. Remove it")
        return parameters

    @model_validator(mode="after")
    def _labels_are_known(self) -> Self:
        self._check_used([example.label for example in self.examples])
        return self


class TypeGroup(_Section):
    """The labels that fit some entity types, as in a project file."""

    subject: _Texts
    object: _Texts
    labels: _Texts


class ZeroShotFile(_ModelFile):
    kind: Literal["zero-shot"] = "zero-shot"
    threshold: float = Field(default=0.5, gt=0, lt=1)
    """The chance of entailment that a hypothesis needs to beat the label that has none."""
    groups: tuple[TypeGroup, ...] = ()

    @field_validator("labels")
    @classmethod
    def _hypotheses_can_be_filled(cls, labels: dict[str, str | None]) -> dict[str, str | None]:
        if list(labels.values()).count(None) > 1:
            raise ValueError("only one label can be without a hypothesis. Give each of the others a sentence")
        for hypothesis in filter(None, labels.values()):
            if stray := re.search(r"\{\w*\}", PLACEHOLDER.sub("", hypothesis)):
                raise ValueError(f"{stray[0]} stands for nothing. Use {{subject}}, {{object}} or {{query}}")
        return labels

    @model_validator(mode="after")
    def _labels_are_known(self) -> Self:
        self._check_used([label for group in self.groups for label in group.labels])
        return self


class _Kind(BaseModel):
    kind: Literal["llm", "zero-shot"]


def is_model_file(source: Path | str) -> bool:
    """Return whether a path is named as a model file is."""
    return Path(source).suffix.lower() in SUFFIXES


def read_model_file(path: Path | str) -> LlmFile | ZeroShotFile:
    """Return the file's content, or raise `InputError` with the line that is wrong."""

    def validate(document: Any) -> LlmFile | ZeroShotFile:
        return (LlmFile if _Kind.model_validate(document).kind == "llm" else ZeroShotFile).model_validate(document)

    return read_yaml(path, validate, kind="a model file")


def write_model_file(file: LlmFile | ZeroShotFile, path: Path | str, *, comment: str) -> None:
    """Write the keys that differ from their defaults, the long ones last, under a comment."""
    given = file.model_dump(mode="json", exclude_defaults=True)
    short = {key: value for key, value in given.items() if not isinstance(value, dict | list)}
    with writing(path) as stream:
        stream.writelines(f"# {line}\n" for line in re.sub(r"[\x00-\t\x0b-\x1f\x7f-\x9f]", " ", comment).splitlines())
        document = {"shouldknow": VERSION, "kind": file.kind} | short | given
        yaml.safe_dump(document, stream, sort_keys=False, allow_unicode=True, width=120)
