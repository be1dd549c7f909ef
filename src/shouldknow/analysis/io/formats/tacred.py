"""TACRED's JSON, which TACREV and Re-TACRED share, and the patch files that correct its labels."""

from dataclasses import replace
from typing import IO, Any

from pydantic import BaseModel, ConfigDict, TypeAdapter

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Dataset, Entity, Instance
from shouldknow.analysis.core.text import instance_from_words
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.io.files import TextFile, json_text
from shouldknow.analysis.io.formats.base import Format, Name, check_pair, each_record, has_keys, text_writer

_TAGS = {f"stanford_{name}": name for name in ("pos", "ner", "head", "deprel")}
"""One for each word. In `meta` they lose the tagger's name, so that tags from any source serve as features."""


class _Item(BaseModel):
    model_config = ConfigDict(extra="allow")

    id: Name = ""
    docid: Name = ""
    relation: Name | None = None
    token: list[str]
    subj_start: int
    subj_end: int
    obj_start: int
    obj_end: int
    subj_type: Name = ""
    obj_type: Name = ""

    def instance(self, default_id: str) -> Instance:
        for role, start, end in (("subj", self.subj_start, self.subj_end), ("obj", self.obj_start, self.obj_end)):
            if not 0 <= start <= end < len(self.token):
                raise InputError(
                    f"{role}_start and {role}_end are {start} and {end}, in a sentence of {len(self.token)} words.\n"
                    "They count words from 0, and the end is the entity's last word."
                )
        meta = {_TAGS.get(key, key): value for key, value in (self.model_extra or {}).items()}
        for key, name in _TAGS.items():
            if name in meta and not (isinstance(meta[name], list) and len(meta[name]) == len(self.token)):
                raise InputError(f'"{key}" does not have one tag for each word. Correct it or remove it.')
        return instance_from_words(
            self.id or default_id,
            self.token,
            subject=Entity(self.subj_start, self.subj_end + 1, self.subj_type),
            object=Entity(self.obj_start, self.obj_end + 1, self.obj_type),
            label=self.relation or None,
            group=self.docid,
            meta=meta,
        )


def _record(instance: Instance) -> dict[str, Any]:
    record: dict[str, Any] = {"id": instance.id, "docid": instance.group, "relation": instance.label}
    record = {key: value for key, value in record.items() if value} | {"token": instance.words}
    for role, entity in zip(("subj", "obj"), check_pair(instance).entities, strict=True):
        record |= {f"{role}_start": entity.start, f"{role}_end": entity.end - 1, f"{role}_type": entity.type}
    keys = {name: key for key, name in _TAGS.items() if isinstance(instance.meta.get(name), list)}
    kept = {name: value for name, value in instance.meta.items() if name in keys or name not in _TAGS.values()}
    return record | {keys.get(name, name): value for name, value in kept.items() if name not in _Item.model_fields}


def write(dataset: Dataset, stream: IO[str]) -> None:
    """Write the pairs as one JSON array."""
    stream.write("[")
    for number, instance in enumerate(dataset.instances):
        stream.write(",\n" * bool(number) + json_text(_record(instance)))
    stream.write("]\n")


class _Correction(BaseModel):
    id: Name
    relation: Name


def patched(dataset: Dataset, patch: TextFile) -> Dataset:
    """Return the data set with a patch's labels: TACREV's list of ids and relations, or Re-TACRED's map."""
    if "id" in patch.first_record or not patch.first_record:
        labels = {line.id: line.relation for _, line in patch.records(_Correction)}
    else:
        with patch.at(None):
            labels = TypeAdapter(dict[str, Name]).validate_python(patch.first_record)
    strays = labels.keys() - dataset.by_id.keys()
    if len(strays) == len(labels):
        raise InputError("names no instance of the data. Check that it is this split's patch.", path=patch.path)
    patch.account.leave_out("label", "whose id matches no instance", place=min(strays, default=""), count=len(strays))
    patch.log_read("a patch", counted(len(labels) - len(strays), "label"))
    instances = (replace(i, label=labels[i.id]) if i.id in labels else i for i in dataset.instances)
    return replace(dataset, instances=tuple(instances))


TACRED = Format(
    "tacred",
    has_keys("token", "subj_start"),
    each_record(_Item, _Item.instance),
    text_writer(write),
    roles={"text": "token", "label": "relation"},
)
