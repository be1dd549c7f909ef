"""OpenNRE's lines, each a sentence with its entities in `h` and `t`."""

from typing import IO, Any

from pydantic import BaseModel, ConfigDict

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import NO_RELATION, Dataset, Entity, Instance, Span
from shouldknow.analysis.core.text import instance_from_text, instance_from_words
from shouldknow.analysis.io.files import write_json_lines
from shouldknow.analysis.io.formats.base import Format, Name, check_pair, each_record, has_keys, text_writer

_NEGATIVES = ("NA", "Other")
LINKS = ("subject_id", "object_id")
"""The keys in `meta` for the entities' ids in a knowledge base."""


class _Mention(BaseModel):
    pos: Span
    type: Name = ""
    id: Name | None = None


class _Line(BaseModel):
    model_config = ConfigDict(extra="allow")

    id: Name = ""
    group: Name = ""
    token: list[str] | None = None
    text: str | None = None
    h: _Mention
    t: _Mention
    relation: Name | None = None

    def instance(self, default_id: str) -> Instance:
        links = {key: mention.id for key, mention in zip(LINKS, (self.h, self.t), strict=True) if mention.id}
        label = NO_RELATION if self.relation in _NEGATIVES else self.relation or None
        fields: dict[str, Any] = {"label": label, "group": self.group, "meta": (self.model_extra or {}) | links}
        id, head, tail = self.id or default_id, (*self.h.pos, self.h.type), (*self.t.pos, self.t.type)
        if self.token is not None:
            return instance_from_words(id, self.token, subject=Entity(*head), object=Entity(*tail), **fields)
        if self.text is None:
            raise InputError('there is no "token" or "text". Add one of them.')
        return instance_from_text(id, self.text, subject=head, object=tail, **fields)


def _record(instance: Instance) -> dict[str, Any]:
    record: dict[str, Any] = {"token": instance.words} if instance.pretokenised else {"text": instance.text}
    for key, link, entity in zip("ht", LINKS, check_pair(instance).entities, strict=True):
        span = (entity.start, entity.end) if instance.pretokenised else instance.characters(entity.start, entity.end)
        mention = {"name": instance.name(entity), "pos": span, "type": entity.type, "id": instance.meta.get(link)}
        record[key] = {name: value for name, value in mention.items() if value}
    label = _NEGATIVES[0] if instance.label == NO_RELATION else instance.label
    known = {
        key: value for key, value in (("relation", label), ("id", instance.id), ("group", instance.group)) if value
    }
    return record | known | {k: v for k, v in instance.meta.items() if k not in (*_Line.model_fields, *LINKS)}


def write(dataset: Dataset, stream: IO[str]) -> None:
    """Write one line for each pair."""
    write_json_lines(stream, map(_record, dataset.instances))


OPENNRE = Format(
    "opennre",
    has_keys("h", "t"),
    each_record(_Line, _Line.instance),
    text_writer(write),
    roles={"subject": "h", "object": "t", "label": "relation"},
)
