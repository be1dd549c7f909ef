"""Joins a file of judgments to a data set by id."""

from collections.abc import Collection
from dataclasses import replace

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Dataset, Judgment
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats import jsonl, xcrowd
from shouldknow.analysis.io.formats.base import LooseJudgments, ReadOptions
from shouldknow.analysis.io.formats.repeats import without_repeats
from shouldknow.analysis.io.formats.tables import reading as tables


def with_judgments(dataset: Dataset, source: TextFile, options: ReadOptions, own: Collection[str]) -> Dataset:
    """Return the data set with the judgments in `source`. `own` are the roles named for that file alone."""
    format, loose = _read(source, options, own)
    if not loose:
        raise InputError("holds no judgments. Check that this is the right file.", path=source.path)
    if not any(entry.instance_id in dataset.by_id for entry in loose):
        raise InputError(
            f"no judgment matches an instance: this one is for {loose[0].instance_id!r}, and the data's ids "
            f"look like {dataset.instances[0].id!r}. Check that the two files belong together.",
            path=source.path,
            place=loose[0].place,
        )
    joined: list[Judgment] = []
    for entry in loose:
        if entry.instance_id in dataset.by_id:
            with source.at(entry.place):
                joined += entry.join(dataset.by_id[entry.instance_id])
        else:
            place = f"{entry.instance_id!r}, {entry.place}"
            source.account.leave_out("judgment", "whose id matches no instance", place=place, count=entry.count)
    held = set(dataset.judgments)
    new = without_repeats(joined, source.account)
    judgments = without_repeats((*dataset.judgments, *(j for j in new if j not in held)), source.account)
    items, labels = {j.instance_id for j in new}, {j.label.casefold() for j in new}
    counts = (counted(len(items), "item"), counted(len(new), "judgment"), counted(len(labels), "label"))
    source.log_read(format, ", ".join(counts))
    return replace(dataset, judgments=judgments)


def _read(source: TextFile, options: ReadOptions, own: Collection[str]) -> tuple[str, list[LooseJudgments]]:
    first = source.first_record.keys()
    is_ours = "id" in first and ("judgments" in first or {"annotator", "label"} <= first) and not own
    if not is_ours and (table := xcrowd.judgments_table(source)):
        source.account.note_roles({"id": "id", "annotator": "worker", "label": "class_label", "highlights": "label"})
        return "xcrowd", xcrowd.read_judgments(table)
    if not is_ours and (table := tables.judgments_table(source, options)):
        return "", list(tables.read_judgments(table, options.columns, own))
    if source.is_json:
        source.account.note_roles({key: key for key in ("id", "judgments", "annotator", "label") if key in first})
        return "jsonl", list(jsonl.read_judgments(source))
    raise InputError(
        "is not a file of judgments. Give jsonl, XCrowd's raw table, or a table with id, annotator and label. "
        "--column ROLE=NAME names its columns.",
        path=source.path,
    )
