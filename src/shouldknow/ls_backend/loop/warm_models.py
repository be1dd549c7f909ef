"""Models that stay loaded between jobs and requests."""

import os
import threading
from collections import OrderedDict

from shouldknow.analysis.errors import InputError
from shouldknow.analysis.records import digest
from shouldknow.ls_backend.models import Model, load_model
from shouldknow.ls_backend.store.records import ProjectRecord

_KEPT = 3


class WarmModels:
    def __init__(self) -> None:
        self._loaded: OrderedDict[str, Model] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, record: ProjectRecord) -> Model:
        """The project's model, loaded once."""
        assert record.model is not None
        key = digest(record.model.model_dump_json(), record.model_version)
        with self._lock:
            if key not in self._loaded:
                # Torch reads this when it is first imported. Its threads otherwise spin while they wait for each
                # other, which is many times slower when Label Studio and a worker want the same cores.
                os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
                model = load_model(record.model)
                if model.version != record.model_version:
                    cause = "has changed since the project last saw it. The next sync takes up the new version."
                    raise InputError(cause, path=record.model.source)
                self._loaded[key] = model
                if len(self._loaded) > _KEPT:
                    self._loaded.popitem(last=False)
            self._loaded.move_to_end(key)
            return self._loaded[key]
