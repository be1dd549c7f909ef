"""SpERT's JSON, in which CoNLL04 is usually shared: sentences with entities and relations."""

import json
import re
from collections.abc import Iterator
from itertools import permutations
from typing import IO, Any

from pydantic import BaseModel, Field

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import NO_RELATION, Dataset, Entity, Instance
from shouldknow.analysis.core.text import check_span, instance_from_words
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats.base import (
    Format,
    Name,
    ReadOptions,
    SeenIds,
    check_entities,
    check_pairable,
    has_keys,
    text_writer,
)


class _Relation(BaseModel):
    type: Name
    head: int
    tail: int


class _Sentence(BaseModel):
    tokens: list[str] = Field(min_length=1)
    entities: list[Entity]
    relations: list[_Relation] = []
    orig_id: Name = ""

    def check(self) -> None:
        for entity in self.entities:
            check_span((entity.start, entity.end), len(self.tokens), what="entity", unit="words")
        for index in (index for relation in self.relations for index in (relation.head, relation.tail)):
            if not 0 <= index < len(self.entities):
                raise InputError(
                    f"a relation points to entity {index}, but there are {len(self.entities)}. "
                    '"head" and "tail" count entities from 0.'
                )

    def types(self, head: int, tail: int) -> tuple[str, str]:
        return self.entities[head].type, self.entities[tail].type

    def instance(self, suffix: str, head: int, tail: int, label: str) -> Instance:
        subject, object = self.entities[head], self.entities[tail]
        id = f"{self.orig_id}:{suffix}"
        return instance_from_words(id, self.tokens, subject=subject, object=object, label=label, group=self.orig_id)

    def instances(self, negative_types: set[tuple[str, str]]) -> Iterator[Instance]:
        for number, relation in enumerate(self.relations):
            yield check_entities(self.instance(str(number), relation.head, relation.tail, relation.type))
        if not negative_types:
            return
        check_pairable(len(self.entities))
        related = {(relation.head, relation.tail) for relation in self.relations}
        for head, tail in permutations(range(len(self.entities)), 2):
            distinct = self.entities[head].positions != self.entities[tail].positions
            if distinct and (head, tail) not in related and self.types(head, tail) in negative_types:
                yield self.instance(f"{head}-{tail}", head, tail, NO_RELATION)


def read(source: TextFile, options: ReadOptions) -> Dataset:
    """Read each relation as an instance and, if asked, each unrelated pair."""
    sentences, seen = {}, SeenIds()
    for number, (place, record) in enumerate(source.json_records()):
        with source.at(place):
            sentence = _Sentence.model_validate(record)
            sentence.orig_id = sentence.orig_id or str(number)
            sentence.check()
            seen.add(sentence.orig_id, place)
        sentences[place] = sentence
    types = {s.types(r.head, r.tail) for s in sentences.values() for r in s.relations}
    instances: list[Instance] = []
    for place, sentence in sentences.items():
        with source.at(place):
            instances += sentence.instances(types if options.negatives else set())
    return Dataset(tuple(instances))


def write(dataset: Dataset, stream: IO[str]) -> None:
    """Write labelled pairs, gathered by sentence."""
    sentences: dict[tuple[str, tuple[str, ...]], dict[str, Any]] = {}
    used_ids: set[str] = set()
    for instance in dataset.instances:
        if instance.types is None or instance.label is None:
            raise InputError(f"spert holds only labelled pairs of entities, and {instance.id!r} is not one. Use jsonl.")
        key = instance.group, instance.words
        if key not in sentences:
            name = instance.group if instance.group and instance.group not in used_ids else instance.id
            used_ids.add(name)
            orig_id = int(name) if re.fullmatch(r"[1-9][0-9]{0,15}", name) else name
            sentences[key] = {"tokens": instance.words, "entities": [], "relations": [], "orig_id": orig_id}
        known = sentences[key]["entities"]
        pair = [{"type": e.type, "start": e.start, "end": e.end} for e in instance.entities]
        known += [entity for entity in pair if entity not in known]
        if instance.label != NO_RELATION:
            head, tail = map(known.index, pair)
            sentences[key]["relations"].append({"type": instance.label, "head": head, "tail": tail})
    json.dump(list(sentences.values()), stream, ensure_ascii=False)


def _recognises(source: TextFile, options: ReadOptions) -> bool:
    return has_keys("tokens", "entities")(source, options) and "text" not in source.first_record


SPERT = Format("spert", _recognises, read, text_writer(write), roles={"text": "tokens", "label": "relations"})
