"""A model's files from another machine: checked against their hashes and its version, then installed in one step."""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from shouldknow.analysis.core.errors import InputError, ServiceError
from shouldknow.analysis.io.files import writing_folder
from shouldknow.ls_backend.models.sources.described import llm_file_of
from shouldknow.ls_backend.models.sources.registry import describe_model, files_of
from shouldknow.ls_backend.models.spec import ModelSpec
from shouldknow.ls_backend.settings import Settings

_KEPT = 5
_KEPT_SECONDS = 3 * 24 * 3600
"""However many newer ones there are, as a training may still be reading it."""


class DamagedError(ServiceError):
    """The files are not those of the version."""


class _UntrustedError(InputError):
    def __init__(self, spec: ModelSpec, risk: str) -> None:
        remedy = "Put it at this path, or set SHOULDKNOW_TRUST_COPIES=true here if you trust all who can write there."
        super().__init__(f"is not on this machine, and the store's copy {risk}. {remedy}", path=spec.source)


@dataclass(frozen=True)
class FetchedModel:
    """Where this machine keeps a version whose `spec` names a path on another."""

    settings: Settings
    spec: ModelSpec
    version: str
    entry: str

    def install(self, files: Mapping[str, str], content: Callable[[str], Iterable[bytes]]) -> ModelSpec:
        """Return the spec of the local copy. If that is not whole, write `files` first, from `content` by hash."""
        if (self.spec.allow_pickle or self.spec.allow_remote_code) and not self.settings.trust_copies:
            raise _UntrustedError(self.spec, "could run any code")
        if not (re.fullmatch(r"[0-9a-f]+", self.version) and self.entry in ("", *files) and all(map(_inside, files))):
            raise DamagedError("it names a place outside its folder")
        folder = self.settings.folder("fetched") / self.version
        with self.settings.lock("fetch"):
            if not self._is_in(folder):
                _make_room(folder)
                with writing_folder(folder) as draft:
                    for name, expected in files.items():
                        if _write(draft / name, content(expected)) != expected:
                            raise DamagedError(f"{name} does not match its hash")
                    if not self._is_in(draft):
                        raise DamagedError("its files do not make that version")
            os.utime(folder)
        return self._at(folder)

    def _at(self, folder: Path) -> ModelSpec:
        return self.spec.model_copy(update={"source": str(folder / self.entry)})

    def _is_in(self, folder: Path) -> bool:
        local, llm = self._at(folder), None
        with suppress(InputError):
            # The kind comes first: describing a Python function would run it.
            if not (folder.is_dir() and files_of(local) and describe_model(local).version == self.version):
                return False
            if (llm := llm_file_of(local)) is None or llm.api_key_env is None or self.settings.trust_copies:
                return True
        if llm:
            raise _UntrustedError(self.spec, "would send a key from this machine to its endpoint")
        return False


def _inside(name: str) -> bool:
    path = PurePosixPath(name)
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts and "\0" not in name


def _write(file: Path, chunks: Iterable[bytes]) -> str:
    """Write a file, and return its hash."""
    file.parent.mkdir(parents=True, exist_ok=True)
    found = hashlib.sha256()
    with file.open("wb") as stream:
        for chunk in chunks:
            found.update(chunk)
            stream.write(chunk)
    return found.hexdigest()


def _make_room(folder: Path) -> None:
    """Remove what is left of `folder`, the drafts of killed processes, and the versions that are no longer used."""
    newest_first = sorted((p for p in folder.parent.iterdir() if p.is_dir()), key=lambda p: -p.stat().st_mtime)
    for number, other in enumerate(newest_first):
        idle = number >= _KEPT and time.time() - other.stat().st_mtime > _KEPT_SECONDS
        if idle or other == folder or other.suffix == ".part":
            shutil.rmtree(other, ignore_errors=True)
