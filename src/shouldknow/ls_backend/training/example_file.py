"""A repair's examples as a file, for someone else's trainer."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from shouldknow.analysis.core.records import Dataset, Instance, Judgment
from shouldknow.analysis.io.files import write_json_lines, writing
from shouldknow.analysis.io.formats.datasets import write_data
from shouldknow.analysis.io.formats.jsonl.writing import record_of
from shouldknow.analysis.repair.examples import Example
from shouldknow.ls_backend.models.marking import Marking
from shouldknow.ls_backend.models.spec import Markers

_TABLES = ("csv", "tsv", "xlsx", "parquet")


def write_examples(examples: Sequence[Example], path: Path, markers: Markers) -> None:
    """Write a row for each example: a table if the name ends as one does, and otherwise our `jsonl`."""
    rows = list(_rows(examples, markers))
    if (format := path.suffix.lower().removeprefix(".")) in _TABLES:
        # Only a string gets a column of its own.
        instances = (replace(row, meta={name: str(value) for name, value in row.meta.items()}) for row in rows)
        write_data(Dataset(tuple(instances)), path, format=format)
        return
    marked = ((row, example.rationale) for row, example in zip(rows, examples, strict=True) if example.rationale)
    dataset = Dataset(tuple(rows), tuple(Judgment(row.id, "repair", str(row.label), words) for row, words in marked))
    with writing(path) as stream:
        write_json_lines(stream, ({**record_of(dataset, replace(row, meta={})), **row.meta} for row in rows))


def _rows(examples: Sequence[Example], markers: Markers) -> Iterator[Instance]:
    """Yield each example under an id of its own. A copy has its original's group, for splits."""
    marking, seen = Marking(markers), Counter[str]()
    groups: dict[str, str] = {}
    for example in examples:
        instance = example.instance
        id = instance.id
        while id in seen:
            seen[instance.id] += 1
            id = f"{instance.id}#{seen[instance.id]}"
        seen[id] = 1
        meta: dict[str, object] = {"kind": example.source.value, "weight": round(example.weight, 4)}
        if markers is not Markers.NONE:
            meta["marked_text"] = marking.apply(instance).text
        group = groups.setdefault(instance.group_key, instance.group or id)
        yield replace(instance, id=id, group=group, meta=meta, pretokenised=False)
