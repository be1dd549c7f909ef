"""A project as a file: every judgment and verdict, and what they add up to."""

from collections.abc import Iterator
from typing import Any

from shouldknow.analysis.io.formats.jsonl import record_of, spans_in_file
from shouldknow.analysis.report.tables import item_record
from shouldknow.ls_backend.project.dataset import dataset_of
from shouldknow.ls_backend.project.flags import assess_dataset
from shouldknow.ls_backend.project.workspace import OpenProject


def export_records(project: OpenProject) -> Iterator[dict[str, Any]]:
    dataset = dataset_of(project.workspace, project.record, project.store.work())
    for item, flags in assess_dataset(project, dataset):
        record, outcome = record_of(dataset, item.instance), item_record(item, flags)
        if label := dataset.known_label(item.instance.id):
            record["label"] = label
        record["aggregate"] = {
            "label": item.consensus.label,
            "votes": item.consensus.votes,
            "highlights": spans_in_file(item.instance, item.consensus.rationale),
            **{key: outcome[key] for key in ("tie", "gold", "predicted", "f1", "context_f1", "flags", "verdict")},
        }
        yield record
