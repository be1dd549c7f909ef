"""The store, the Label Studio and the loaded models that one home folder works with."""

import os
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from shouldknow.analysis.core.errors import InputError, ServiceError
from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.renaming import RenamedModel
from shouldknow.analysis.io.formats.label_studio.controls import find_controls
from shouldknow.ls_backend.models import Model, ModelSpec, load_model
from shouldknow.ls_backend.project.copies import ModelCopies
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.store import ProjectStore, Store
from shouldknow.ls_backend.store.locks import Turn, fair_lock
from shouldknow.ls_backend.store.models import ModelRecord
from shouldknow.ls_backend.store.projects import ProjectRecord
from shouldknow.ls_backend.store.tasks import Role
from shouldknow.ls_config.client import Studio
from shouldknow.ls_config.editor.codec import Codec
from shouldknow.ls_config.payloads import StudioProject
from shouldknow.ls_config.people import People
from shouldknow.ls_config.scheme import ProjectFile
from shouldknow.ls_config.tabs import FlagColumns

_KEPT = 3
_TRUSTED_SECONDS = 30
"""How long a look at a project in Label Studio serves the jobs that follow each submit."""


class WarmModels:
    def __init__(self, locate: Callable[[ModelSpec, str | None], ModelSpec]) -> None:
        self._locate = locate
        self._loaded: OrderedDict[str, Model] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, record: ProjectRecord) -> Model:
        """Return the project's model, loaded once."""
        assert record.model is not None
        return self.load(record.model, record.model_version)

    def load(self, spec: ModelSpec, version: str | None) -> Model:
        """Return this version of a model, loaded once."""
        key = digest(spec.model_dump_json(), version)
        with self._lock:
            if key not in self._loaded:
                # Torch reads this when it is first imported. Its threads otherwise spin while they wait for each
                # other, which is many times slower when Label Studio and a worker want the same cores.
                os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
                model = load_model(self._locate(spec, version))
                if model.version != version:
                    cause = f"has changed since version {version}. A sync takes up a change to a project's model."
                    raise InputError(cause, path=spec.source)
                self._loaded[key] = model
                if len(self._loaded) > _KEPT:
                    self._loaded.popitem(last=False)
            self._loaded.move_to_end(key)
            return self._loaded[key]


class Workspace:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.models = WarmModels(lambda spec, version: self.copies.locate(spec, version))
        self._seen: dict[tuple[int, str], tuple[StudioProject, float]] = {}

    @cached_property
    def store(self) -> Store:
        return Store(self.settings)

    @cached_property
    def copies(self) -> ModelCopies:
        return ModelCopies(self.settings, self.store)

    @cached_property
    def studio(self) -> Studio:
        if self.settings.url is None:
            raise InputError("No Label Studio is known. Start one with `shouldknow up`, or give --url and --token.")
        if self.settings.token is None:
            raise InputError(
                f"There is no token for {self.settings.url}. Copy one from its Account & Settings page into "
                "--token or LABEL_STUDIO_API_KEY."
            )
        return Studio(
            self.settings.url, self.settings.token.get_secret_value(), public_url=self.settings.studio_public_url
        )

    @cached_property
    def people(self) -> People:
        return People(self.studio, self.store)

    def model_of(self, record: ProjectRecord) -> Model | None:
        """Return the project's model, answering in today's labels."""
        if record.model is None:
            return None
        model, renaming = self.models.get(record), record.file.renaming
        return RenamedModel(model, renaming) if renaming.names.keys() & model.labels else model

    def spec_of(self, record: ProjectRecord) -> ModelSpec | None:
        """Return a spec that loads the project's version on this machine."""
        return record.model and self.copies.locate(record.model, record.model_version)

    def version_of(self, record: ProjectRecord, version: ModelRecord) -> Model:
        """Return `model_of` for any of the project's versions."""
        model = self.model_of(record.using(version.spec, version.version))
        assert model is not None
        return model

    def find(self, project_id: int | None) -> ProjectRecord:
        """Return the project with this number, or the only one there is."""
        if project_id is not None and (record := self.store.owner_of(project_id)):
            return record
        known = self.store.projects()
        if project_id is None and len(known) == 1:
            return known[0]
        listing = ", ".join(f"{record.id} ({record.file.title})" for record in known)
        if project_id is None and known:
            raise InputError(f"There are several projects. Choose one with --project: {listing}.")
        if project_id is None:
            self.studio.check()
            raise InputError("There is no project yet. Make one with `shouldknow project create`.")
        self.studio.project(project_id)
        raise InputError(
            f"Project {project_id} is not one of shouldknow's in {self.settings.home}. "
            f"Check --home, or add it with `shouldknow project attach {project_id}`."
        )

    @contextmanager
    def open(self, project_id: int, *, afresh: bool = True) -> Iterator["OpenProject"]:
        """Lock the project, and yield its current record and labeling config.

        Without `afresh`, a recent look at the project in Label Studio will do, unless we have changed its config since.
        Raises `ServiceError` if this is another Label Studio.
        """
        with self.locked(project_id) as record:
            key = record.id, record.config_digest
            if afresh or key not in self._seen or time.monotonic() - self._seen[key][1] > _TRUSTED_SECONDS:
                self._seen[key] = self.studio.project(record.id), time.monotonic()
            found = self._seen[key][0]
            if found.created_at != record.created_at:
                raise other_server(self, record.id)
            yield OpenProject(self, record, found.label_config)

    @contextmanager
    def locked(self, project_id: int) -> Iterator[ProjectRecord]:
        """Lock the project, and yield its current record. Unlike `open`, this needs no Label Studio."""
        with fair_lock(self.store, f"project-{project_id}"):
            yield self.find(project_id)


def other_server(workspace: Workspace, project_id: int) -> ServiceError:
    """Return the error for a project that only shares its number with ours."""
    return ServiceError(
        f"Project {project_id} at {workspace.studio.url} is not the one that {workspace.settings.home} knows. "
        "Each Label Studio needs a home folder of its own: give another with --home."
    )


def codec_for(record: ProjectRecord, config: str) -> Codec:
    """Return the codec for the project's annotations under this labeling config."""
    names = record.attachment.controls if record.attachment else None
    return Codec(find_controls(config, names), record.file.negative)


@dataclass
class OpenProject:
    workspace: Workspace
    record: ProjectRecord
    config: str

    @property
    def file(self) -> ProjectFile:
        return self.record.file

    @property
    def studio(self) -> Studio:
        return self.workspace.studio

    @cached_property
    def store(self) -> ProjectStore:
        return self.workspace.store.of(self.record.id)

    @cached_property
    def codec(self) -> Codec:
        return codec_for(self.record, self.config)

    @property
    def columns(self) -> FlagColumns:
        return FlagColumns(own=self.record.attachment is None)

    @property
    def writes_flags(self) -> bool:
        """Whether flags go into the data of the annotators' tasks, besides the review project."""
        return self.file.flags_in_tasks and (self.record.attachment is None or self.record.attachment.flags)

    def turn(self) -> Turn:
        """Begin a stretch of work that can stop for a job which waits for the project's lock."""
        return Turn(self.workspace.store, f"project-{self.record.id}")

    def home_of(self, role: Role) -> int | None:
        """Return the Label Studio project that holds the tasks with this role."""
        return self.record.training_id if role in (Role.TRAINING, Role.RESULT, Role.HINT) else self.record.id

    def update(self, **changes: Any) -> None:
        """Store these fields of the configuration, and read `record` again."""
        self.store.update_project(**changes)
        self.reload()

    def reload(self) -> None:
        """Read `record` again, after a change to the state or the annotators."""
        self.record = self.workspace.find(self.record.id)
