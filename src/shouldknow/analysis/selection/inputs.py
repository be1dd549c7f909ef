"""What `select` learns from files: the items labelled so far, and those flagged."""

import csv
import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Dataset, FlagKind, Instance
from shouldknow.analysis.io.files import TextFile

log = logging.getLogger(__name__)
_UNKNOWNS = {FlagKind.MODEL_DISAGREES.value, FlagKind.WRONG_REASONS.value}


def read_labelled(pool: Dataset, paths: Sequence[Path], read: Callable[[Path], Dataset]) -> Dataset:
    """Return the items in `paths`, with those of the pool that have an answer. Of two copies, the later one counts.

    A pool whose every item has a gold label is a benchmark, and there only judgments count as answers.
    """
    benchmark = all(instance.label is not None for instance in pool.instances)
    if benchmark:
        log.warning("Every item of the pool has a gold label. They play no part in the choice.")
    owners: dict[str, tuple[Instance, Dataset]] = {
        instance.id: (instance, pool)
        for instance in pool.instances
        if pool.judgments_of(instance.id) or pool.verdicts_of(instance.id) or (instance.label and not benchmark)
    }
    for path in paths:
        dataset = read(path)
        for instance in dataset.instances:
            if instance.id in owners and owners[instance.id][0].text_key != instance.text_key:
                cause = f"the id {instance.id!r} stands for another labelled text too. Give each item an id of its own."
                raise InputError(cause, path=path)
            owners[instance.id] = instance, dataset
    return Dataset(
        tuple(instance for instance, _ in owners.values()),
        tuple(judgment for id, (_, dataset) in owners.items() for judgment in dataset.judgments_of(id)),
        tuple(verdict for id, (_, dataset) in owners.items() for verdict in dataset.verdicts_of(id)),
    )


def read_unknowns(path: Path) -> set[str]:
    """Return the ids in a report's `flags.csv` where the model was wrong, or right for the wrong reasons."""
    remedy = "Give the flags.csv that `diagnose` writes."
    with TextFile.read(path).open() as stream:
        rows = csv.DictReader(stream)
        try:
            if not {"id", "kind"} <= set(rows.fieldnames or ()):
                raise InputError(f'has no "id" and "kind" columns. {remedy}', path=path)
            ids = {row["id"] or "" for row in rows if row["kind"] in _UNKNOWNS}
        except csv.Error as error:
            raise InputError(f"is not a table ({error}). {remedy}", path=path, place=f"line {rows.line_num}") from None
    # The report puts an apostrophe before whatever a spreadsheet would take for a formula.
    return ids | {id.removeprefix("'") for id in ids}
