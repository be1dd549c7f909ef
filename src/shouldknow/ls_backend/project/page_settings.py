"""Settings that both the manager's page and a project file can change. Neither overwrites the other unseen."""

import logging
from typing import Any

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.options import Targets
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.store.projects import NO_PRECISION, ProjectRecord
from shouldknow.ls_config.scheme import ProjectFile

log = logging.getLogger(__name__)


def targets_key(targets: Targets) -> str:
    """Return what a form holds of the targets that it shows."""
    return digest(targets.listed())[:16]


def set_targets(workspace: Workspace, project_id: int, seen: str, wanted: Targets) -> None:
    """Change the targets from the page, unless they are no longer those whose key it has `seen`."""
    with workspace.locked(project_id) as record:
        if record.file.analysis.targets == wanted:
            return
        if targets_key(record.file.analysis.targets) != seen:
            raise InputError("Someone changed the targets since that page was shown. Look at them again.")
        if record.lacks_negatives and wanted.precision:
            raise InputError(NO_PRECISION)
        workspace.store.of(project_id).update_project(
            file=record.file.with_targets(wanted), file_before_page=record.file_before_page or record.file
        )


def with_page_settings(record: ProjectRecord, file: ProjectFile, *, replace: bool) -> dict[str, Any]:
    """Return `file` and `file_before_page` for a project file that is given again.

    A setting that only the page has changed stays, with a warning. One that both changed is refused, unless `replace`.
    """
    if replace or record.file_before_page is None:
        return {"file": file, "file_before_page": None}
    before, now, given = map(_shared, (record.file_before_page, record.file, file))
    differing = [name for name in now if now[name] not in (before[name], given[name])]
    remedy = "Copy it from the project file that the page offers, or add --replace-page-settings."
    if both := [name for name in differing if given[name] != before[name]]:
        raise InputError(f"The manager's page has changed `{both[0]}`, and this file changes it otherwise. {remedy}")
    for name in differing:
        log.warning("The manager's page has changed `%s`, so that stays as it is. %s", name, remedy)
    kept = file.changed(overlap=record.file.overlap) if "overlap" in differing else file
    kept = kept.with_targets(record.file.analysis.targets) if "analysis.targets" in differing else kept
    kept = kept.with_labels_of(record.file) if "labels" in differing else kept
    return {"file": kept, "file_before_page": file if differing else None}


def _shared(file: ProjectFile) -> dict[str, object]:
    return {"analysis.targets": file.analysis.targets, "overlap": file.overlap, "labels": set(file.label_names)}
