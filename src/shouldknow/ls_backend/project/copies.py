"""Getting a model to the machines that lack it, by its version and through the store."""

import logging
import socket
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from filelock import Timeout

from shouldknow.analysis.core.errors import InputError, ServiceError
from shouldknow.ls_backend.models import ModelSpec, describe_model, pin_model
from shouldknow.ls_backend.models.fetched import DamagedError, FetchedModel
from shouldknow.ls_backend.models.fingerprint import file_hash
from shouldknow.ls_backend.models.sources.registry import files_of, why_it_stays
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.store import Store
from shouldknow.ls_backend.store.copies import CopyRows, ModelCopy
from shouldknow.ls_backend.store.models import REGISTERED, REGISTERED_VERSIONS

_LOCK = "model-copies"
_UNTIL_USED = timedelta(hours=1)
_UPKEEP_SECONDS = 10

log = logging.getLogger(__name__)


def holds(spec: ModelSpec, version: str) -> bool:
    """Return whether this machine has the version at the spec's own path."""
    with suppress(InputError):
        return describe_model(spec).version == version
    return False


class ModelCopies:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store, self.rows = settings, store, CopyRows(store.engine)
        self._replaced: set[tuple[str, ...]] = set()
        """Versions, each with the hashes of other files at its path. Asking a pickle its version means loading it."""

    def is_shared(self) -> bool:
        """Return whether a path may mean something else to another process on the store."""
        if self._store.home is None:
            return False
        return self._settings.copy_models == "always" or self.rows.count_homes() > 1 or bool(self.rows.copies())

    def locate(self, spec: ModelSpec, version: str | None) -> ModelSpec:
        """Return a spec that loads the version here: from its own path, or else from a copy, which this fetches."""
        if version is None or not self.is_shared():
            return pin_model(spec, version)
        if holds(spec, version) or (_is_named(spec) and not why_it_stays(spec)):
            return pin_model(spec, version)
        if (copy := self.rows.copies().get(version)) is None:
            raise self._out_of_reach(spec, version)
        try:
            return FetchedModel(self._settings, spec, version, copy.entry).install(copy.files, self.rows.content)
        except DamagedError as error:
            with self._store.lock(_LOCK):
                if self.rows.copies().get(version) == copy:
                    self.rows.save_copy(copy.model_copy(update={"damaged": True}), {})
            raise ServiceError(
                f"The store's copy of model {version} is damaged: {error}. "
                f"Run `shouldknow sync` on the machine that has {spec.source}, which copies it again."
            ) from None

    def publish(self, spec: ModelSpec, version: str, *, kept: timedelta = _UNTIL_USED) -> None:
        """Copy a version that is here into the store, if other machines need that. Unused, it is `kept` so long."""
        if not self._are_wanted():
            return
        if not (files := files_of(spec)):
            if reason := why_it_stays(spec):
                log.warning("%s: %s", spec.source, reason)
            return
        source = Path(spec.resolved().source)
        folder = source if source.is_dir() else source.parent
        with self._store.lock(_LOCK):
            copies, until = self.rows.copies(), datetime.now(UTC) + kept
            if (known := copies.get(version)) and not known.damaged:
                self.rows.save_copy(known.model_copy(update={"kept_until": max(until, known.kept_until)}), {})
                return
            log.info("Copying model %s into the store, for the other machines.", version)
            damaged = {value for copy in copies.values() if copy.damaged for value in copy.files.values()}
            stored = {value for copy in copies.values() for value in copy.files.values()} - damaged
            try:
                hashes = {file: file_hash(file) for file in files}
                copy = ModelCopy(
                    version=version,
                    entry="" if source == folder else source.name,
                    files={file.relative_to(folder).as_posix(): value for file, value in hashes.items()},
                    kept_until=until,
                )
                self.rows.save_copy(copy, {value: file for file, value in hashes.items() if value not in stored})
            except OSError as error:
                raise InputError(f"cannot be read ({error.strerror}). Restore it.", path=error.filename) from None

    def catch_up(self, project_ids: Iterable[int]) -> None:
        """Publish what is here of the projects' versions and the registered models, as for a machine that is new."""
        if not self._are_wanted():
            return
        shared = self._store.shared
        registered, versions = shared.get(REGISTERED), shared.get(REGISTERED_VERSIONS)
        models = [(registered[name], version) for name, version in versions.items() if name in registered]
        models += [(model.spec, model.version) for id in project_ids for model in self._store.of(id).models()]
        whole = {version for version, copy in self.rows.copies().items() if not copy.damaged}
        for spec, version in models:
            with suppress(InputError, OSError):
                hashes = () if version in whole else tuple(map(file_hash, files_of(spec)))
                if hashes and (version, *hashes) not in self._replaced:
                    if holds(spec, version):
                        self.publish(spec, version, kept=timedelta())
                    else:
                        self._replaced.add((version, *hashes))

    def start_upkeep(self) -> None:
        """Catch up and drop what is unused now and then, for as long as this process lives."""

        def keep_up() -> None:
            trouble = ""
            while True:
                try:
                    self.catch_up(self._store.project_ids())
                    self.drop_unused(wait=False)
                    trouble = ""
                except Exception as error:
                    if str(error) != trouble:
                        log.warning("The store's copies of models cannot be kept up: %s", trouble := str(error))
                time.sleep(_UPKEEP_SECONDS)

        if self._store.home:
            threading.Thread(target=keep_up, daemon=True, name="copies").start()

    def drop_unused(self, *, wait: bool = True) -> None:
        """Free the store of the runs that have expired, and of the copies that nothing needs."""
        with suppress(Timeout), self._store.lock(_LOCK, wait=wait):
            self.rows.drop_unused()

    def _are_wanted(self) -> bool:
        return self._settings.copy_models != "never" and self.is_shared()

    def _out_of_reach(self, spec: ModelSpec, version: str) -> InputError:
        remedy = why_it_stays(spec) or (
            "The store has no copy yet. Run `shouldknow sync` on the machine that has it, "
            "if need be with SHOULDKNOW_COPY_MODELS=always."
        )
        try:
            found = f"it is version {describe_model(spec).version}"
        except InputError as error:
            found = error.cause.partition(". ")[0].rstrip(".")
        return InputError(f"{socket.gethostname()} lacks version {version}: {found}. {remedy}", path=spec.source)


def _is_named(spec: ModelSpec) -> bool:
    """Return whether the source is a name, as on the hub, and not a path."""
    return not Path(spec.source).is_absolute()
