"""Files from the manager's page, as they were read. A project's uploads are the pool that its rounds come from."""

import zlib
from datetime import datetime

from pydantic import BaseModel, TypeAdapter

from shouldknow.analysis.core.records import Dataset, Instance
from shouldknow.ls_backend.store import tables
from shouldknow.ls_backend.store.rows import Rows

_DATASET = TypeAdapter(Dataset)


class Upload(BaseModel):
    key: str
    """A digest of what was read."""
    name: str
    at: datetime
    notes: list[str]
    """How it was read, and what was left out."""
    items: int
    labels: list[str]
    first: list[Instance]


class UploadRows(Rows):
    def uploads(self) -> list[Upload]:
        """Return the uploads, oldest first."""
        return sorted(self._load(tables.uploads, Upload), key=lambda upload: upload.at)

    def upload(self, key: str) -> Upload | None:
        return next(iter(self._load(tables.uploads, Upload, tables.uploads.c.key == key)), None)

    def uploaded_data(self, key: str) -> Dataset:
        query = self._select(tables.uploads, tables.uploads.c.content).where(tables.uploads.c.key == key)
        return _DATASET.validate_json(zlib.decompress(self._values(query)[0]))

    def save_upload(self, upload: Upload, dataset: Dataset) -> None:
        content = zlib.compress(_DATASET.dump_json(dataset), level=1)
        self._save(tables.uploads, [(upload, {"key": upload.key, "content": content})])

    def delete_upload(self, key: str) -> None:
        self._delete(tables.uploads, tables.uploads.c.key == key)
