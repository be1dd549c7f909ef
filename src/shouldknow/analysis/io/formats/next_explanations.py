"""NExT's written explanations: a sentence with its entities masked, a label, and why."""

import re

from pydantic import BaseModel

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import ENTITIES_MASKED, NO_RELATION, Dataset, Entity, Instance, Judgment
from shouldknow.analysis.core.text import instance_from_words
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats.base import Format, Name, ReadOptions, has_keys
from shouldknow.analysis.io.formats.semeval2014 import POLARITIES

_TERM = "$T$"
_MASK = re.compile(r"\b(SUBJ|OBJ)(?:ECT)?(?:-([A-Z_]+))?\b")


class _Record(BaseModel):
    sent: str | list[str]
    exp: str
    rel: Name = ""
    label: Name = ""
    term: str = ""


def _aspect(id: str, sentence: str, record: _Record) -> Instance:
    before, _, after = sentence.partition(_TERM)
    left, term = before.split(), record.term.split() or [_TERM]
    words = [*left, *term, *after.replace(_TERM, record.term).split()]
    label = POLARITIES.get(record.label, record.label)
    return instance_from_words(id, words, subject=Entity(len(left), len(left) + len(term)), label=label or None)


def _relation(id: str, sentence: str, record: _Record) -> Instance:
    words = _MASK.sub(r" \g<0> ", sentence).split()
    entities: dict[str, Entity] = {}
    for position, word in enumerate(words):
        if mask := _MASK.fullmatch(word):
            # "O" is a tagger's way of saying that it found no type. A mask may be repeated for each word.
            type = "" if mask[2] in (None, "O") else mask[2]
            entity = entities.setdefault(mask[1], Entity(position, position, type))
            if entity.end == position:
                entities[mask[1]] = Entity(entity.start, position + 1, entity.type)
    subject = entities.get("SUBJ")
    label = record.rel or record.label
    return instance_from_words(
        id,
        words,
        subject=subject,
        object=entities.get("OBJ") if subject else None,
        label=NO_RELATION if label == "Other" else label or None,
        meta={ENTITIES_MASKED: True},
    )


def read(source: TextFile, options: ReadOptions) -> Dataset:
    """Read each record as an instance with one written explanation."""
    instances: list[Instance] = []
    judgments = []
    for place, entry in source.json_records():
        with source.at(place):
            record = _Record.model_validate(entry)
            sentence = record.sent if isinstance(record.sent, str) else " ".join(record.sent)
            instance = (_aspect if _TERM in sentence else _relation)(str(len(instances) + 1), sentence, record)
            if instance.label is None:
                raise InputError('there is no "rel" or "label". Add the label that the explanation is for.')
        instances.append(instance)
        judgments.append(Judgment(instance.id, "next", instance.label, why=record.exp))
    return Dataset(tuple(instances), tuple(judgments))


NEXT = Format("next", has_keys("sent", "exp"), read, roles={"text": "sent", "why": "exp"})
