"""FewRel's JSON: one object that lists the sentences of each relation."""

import json
from collections import defaultdict
from typing import IO, Annotated, Any

from pydantic import BaseModel, Field

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Dataset, Entity, Instance
from shouldknow.analysis.core.text import instance_from_words
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats.base import Format, Name, ReadOptions, check_entities, check_pair, text_writer
from shouldknow.analysis.io.formats.opennre import LINKS

_Mentions = Annotated[list[Annotated[list[int], Field(min_length=1)]], Field(min_length=1)]


class _Item(BaseModel):
    tokens: list[str]
    h: tuple[str, Name, _Mentions]
    t: tuple[str, Name, _Mentions]

    def instance(self, id: str, label: str) -> Instance:
        # An entity may be mentioned several times. FewRel's own models read the first mention.
        subject, object = (Entity(min(mentions[0]), max(mentions[0]) + 1) for _, _, mentions in (self.h, self.t))
        links = {key: link for key, (_, link, _) in zip(LINKS, (self.h, self.t), strict=True) if link}
        return instance_from_words(id, self.tokens, subject=subject, object=object, label=label, meta=links)


def read(source: TextFile, options: ReadOptions) -> Dataset:
    """Read the sentences of every relation as labelled pairs."""
    instances = []
    for label, items in source.first_record.items():
        for number, item in enumerate(items if isinstance(items, list) else [None]):
            with source.at(f"{label}, item {number + 1}"):
                instances.append(check_entities(_Item.model_validate(item).instance(f"{label}:{number}", label)))
    return Dataset(tuple(instances))


def write(dataset: Dataset, stream: IO[str]) -> None:
    """Write labelled pairs, listed by relation."""
    relations: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for instance in dataset.instances:
        if instance.label is None:
            raise InputError(f"fewrel lists sentences by their relation, and {instance.id!r} has none. Use jsonl.")
        mentions = {
            key: [instance.name(entity).lower(), instance.meta.get(link, ""), [list(entity.positions)]]
            for key, link, entity in zip("ht", LINKS, check_pair(instance).entities, strict=True)
        }
        relations[instance.label].append({"tokens": instance.words, **mentions})
    json.dump(relations, stream, ensure_ascii=False)


def _recognises(source: TextFile, options: ReadOptions) -> bool:
    items = next(filter(None, source.first_record.values()), None)
    return isinstance(items, list) and isinstance(items[0], dict) and {"tokens", "h", "t"} <= items[0].keys()


FEWREL = Format(
    "fewrel", _recognises, read, text_writer(write), roles={"text": "tokens", "subject": "h", "object": "t"}
)
