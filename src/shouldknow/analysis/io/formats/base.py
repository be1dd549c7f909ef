"""What a format is, and the checks that all readers share."""

import gc
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Annotated, Any

from pydantic import BaseModel, BeforeValidator, ValidationInfo, model_validator

from shouldknow.analysis.core import limits
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Dataset, Instance, Judgment
from shouldknow.analysis.io.decoding import AUTO
from shouldknow.analysis.io.files import Parsed, TextFile, writing

OUR_OWN = "written by shouldknow"
"""The validation context of a record that we wrote. Its names read back whatever their length."""


@dataclass(frozen=True)
class ReadOptions:
    negatives: bool = False
    """Add a `no_relation` instance for each unrelated pair, where the format lists all entities."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """From a role, such as `text`, to the name of its column in a table."""
    sheet: str | None = None
    labeling_config: Path | str | None = None
    """The XML file of the Label Studio project that an export is of."""
    encoding: str = AUTO
    format: str | None = None
    """A name in the registry, in place of detection."""


class NotInFile(InputError):
    """The file lacks the column that the user named for `role` or, with no role, the named sheet."""

    role: str | None = None

    def of(self, role: str) -> "NotInFile":
        self.role = role
        return self


@dataclass(frozen=True)
class Format:
    name: str
    recognises: Callable[[TextFile, ReadOptions], bool]
    read: Callable[[TextFile, ReadOptions], Dataset]
    write: Callable[[Dataset, Path], None] | None = None
    holds_judgments: bool = False
    is_table: bool = False
    roles: Mapping[str, str] = field(default_factory=dict)
    """The field for each role, where the format fixes them."""


@contextmanager
def uncollected() -> Iterator[None]:
    """Pause the garbage collector, which would walk all the records read so far again and again."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def has_keys(*keys: str) -> Callable[[TextFile, ReadOptions], bool]:
    """Return a test for JSON whose first record has all of `keys`."""
    return lambda source, _: set(keys) <= source.first_record.keys()


def each_record(
    model: type[Parsed], make: Callable[[Parsed, str], Instance]
) -> Callable[[TextFile, ReadOptions], Dataset]:
    """Return a reader of JSON with one instance a record. `make` is also given a default id."""

    def read(source: TextFile, options: ReadOptions) -> Dataset:
        instances, seen = [], SeenIds()
        for number, (place, record) in enumerate(source.records(model), 1):
            with source.at(place):
                instances.append(check_entities(make(record, str(number))))
                seen.add(instances[-1].id, place)
        return Dataset(tuple(instances))

    return read


def text_writer(write: Callable[[Dataset, IO[str]], None]) -> Callable[[Dataset, Path], None]:
    """Return a writer to a path, from one that writes to a text stream."""

    def to_path(dataset: Dataset, path: Path) -> None:
        with writing(path) as stream:
            write(dataset, stream)

    return to_path


@dataclass(frozen=True)
class LooseJudgments:
    """The judgments that a separate file holds for one id, before they meet their instance."""

    instance_id: str
    place: str
    join: Callable[[Instance], Iterable[Judgment]]
    count: int = 1


def _as_name(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, str):
        if len(value := value.strip()) > limits.NAME_CHARACTERS and info.context != OUR_OWN:
            raise ValueError(f"an id or a label has at most {limits.NAME_CHARACTERS} characters")
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value) if isinstance(value, int | float) else value


Name = Annotated[str, BeforeValidator(_as_name)]
"""An id or a label. People also write them as numbers and booleans: 0 and "0" are one name."""


def whole_number(value: object) -> int | None:
    """Return 12 for 12, "12", 12.0, "12,0" or "1.2E+01", and None for the ambiguous "1,000"."""
    if isinstance(value, str):
        try:
            value = None if re.search(r"[.,]\d{3}$", value) else float(value.replace(",", "."))
        except ValueError:
            return None
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, int) else None


class Record(BaseModel):
    """A JSON object in which null means the same as a key left out."""

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, value: Any) -> Any:
        if isinstance(value, dict) and None in value.values():
            return {key: part for key, part in value.items() if part is not None}
        return value


class SeenIds:
    def __init__(self) -> None:
        self._places: dict[str, str] = {}

    def add(self, id: str, place: str) -> None:
        if id in self._places:
            raise InputError(f"the id {id!r} is repeated from {self._places[id]}. Give each item its own id.")
        self._places[id] = place


def check_entities(instance: Instance) -> Instance:
    """Return the instance, or raise if its object has no subject or is the same words."""
    if instance.object and not instance.subject:
        raise InputError("there is an object but no subject. Add the subject.")
    if instance.subject and instance.object and instance.subject.positions == instance.object.positions:
        raise InputError("the subject and the object are the same words. Correct one of them.")
    return instance


def check_pair(instance: Instance) -> Instance:
    """Return the instance, or raise if it is not a pair of entities."""
    if instance.types is None:
        raise InputError(f"this format holds only pairs of entities, and {instance.id!r} is not one. Use jsonl.")
    return check_entities(instance)


def check_pairable(entities: int) -> None:
    """Raise if there are too many entities to pair."""
    if entities > limits.ENTITIES:
        raise InputError(
            f"there are {entities:,} entities to pair, and the limit is {limits.ENTITIES:,}. Split the text."
        )


def check_names(names: Iterable[str]) -> None:
    """Raise if an id or a label is too long."""
    for name in names:
        if len(name) > limits.NAME_CHARACTERS:
            cause = f"{name[:40]!r}… has over {limits.NAME_CHARACTERS:,} characters, too many for an id or a label"
            raise InputError(f"{cause}. Check that it is in the right place.")
