"""Reading a file from the manager's page, and the pool that a project's uploads make."""

import re
import shutil
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.io.formats.base import ReadOptions
from shouldknow.analysis.io.formats.datasets import DataReader
from shouldknow.analysis.io.label_matching import label_counts
from shouldknow.ls_backend.project.scores import answers_key
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.store import ProjectStore
from shouldknow.ls_backend.store.uploads import Upload

_KEPT = timedelta(days=1)
"""How long an upload waits for someone to put it into a project."""
_FIRST = 5
_FIELDS = {
    r"--column text=\S*\w": "the field “Text column”",
    r"--column label=(\S*\w)?": "the field “Label column”",
    r"--encoding\b": "the field “Encoding”",
    r"--sheet\b": "the field “Sheet”",
}


def read_upload(workspace: Workspace, name: str, stream: IO[bytes], options: ReadOptions) -> Upload:
    """Read a file and keep its items, in no project yet. Raises `InputError`, and keeps nothing, if it is bad."""
    name, reader = re.sub(r"[^\w .()-]", "_", name)[-60:].strip(". ") or "upload", DataReader(options)
    with TemporaryDirectory(prefix="shouldknow-upload-") as folder:

        def for_the_page(message: str) -> str:
            message = message.replace(f"{folder}/", "").replace(folder, "The upload")
            for flag, field in _FIELDS.items():
                message = re.sub(flag, field, message)
            return message

        with (Path(folder) / name).open("wb") as copy:
            shutil.copyfileobj(stream, copy)
        try:
            dataset = reader.read(Path(folder) / name)
        except InputError as error:
            raise InputError(for_the_page(str(error))) from None
        notes = list(map(for_the_page, reader.notes))
    shared = workspace.store.shared
    for old in shared.uploads():
        if old.at < datetime.now(UTC) - _KEPT:
            shared.delete_upload(old.key)
    upload = describe_upload(name, dataset, notes)
    shared.save_upload(upload, dataset)
    return upload


def describe_upload(name: str, dataset: Dataset, notes: list[str]) -> Upload:
    """Return the record of a data set that is kept as an upload."""
    return Upload(
        key=digest([(i.id, i.content_key) for i in dataset.instances], answers_key(dataset))[:16],
        name=name,
        at=datetime.now(UTC),
        notes=notes,
        items=len(dataset.instances),
        labels=[label for label, _ in Counter(label_counts(dataset)).most_common()],
        first=list(dataset.instances[:_FIRST]),
    )


def with_free_ids(store: ProjectStore, upload: Upload, dataset: Dataset) -> Dataset:
    """Return the data with a prefix on each id that means another text in the project, as row numbers do."""
    known = (*pool_of(store).instances, *(task.instance for task in store.work(dataset.by_id)))
    taken = {i.id for i in known if i.id in dataset.by_id and dataset.by_id[i.id].content_key != i.content_key}
    ids = {id: f"{upload.key[:6]}-{id}" if id in taken else id for id in dataset.by_id}
    return replace(
        dataset,
        instances=tuple(replace(instance, id=ids[instance.id]) for instance in dataset.instances),
        judgments=tuple(replace(judgment, instance_id=ids[judgment.instance_id]) for judgment in dataset.judgments),
        verdicts=tuple(replace(verdict, instance_id=ids[verdict.instance_id]) for verdict in dataset.verdicts),
    )


def pool_of(store: ProjectStore) -> Dataset:
    """Return all of a project's uploads as one data set. Of an item that two hold, the later counts."""
    parts: list[Dataset] = []
    for upload in store.uploads():
        new = store.uploaded_data(upload.key)
        parts = [*(part.only(i for i in part.instances if i.id not in new.by_id) for part in parts), new]
    return Dataset(
        tuple(instance for part in parts for instance in part.instances),
        tuple(judgment for part in parts for judgment in part.judgments),
        tuple(verdict for part in parts for verdict in part.verdicts),
        exhaustive=all(part.exhaustive for part in parts),
    )
