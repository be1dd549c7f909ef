"""Reading what has changed in a Label Studio project, a page at a time, so that no job waits for all of it."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta

from shouldknow.analysis.core.identity import digest
from shouldknow.ls_backend.project.pull import read_tasks, roles_in, unreadable_tasks
from shouldknow.ls_backend.project.review import read_card
from shouldknow.ls_backend.project.workspace import OpenProject, Workspace
from shouldknow.ls_backend.store.state import CURSORS, LINKED_TYPES, Cursor
from shouldknow.ls_config.payloads import StudioTask

_IN_FLIGHT = timedelta(seconds=20)
"""A change is stamped before it is committed, so one may still appear this far behind the newest."""

Upkeep = Callable[[OpenProject, int, Sequence[StudioTask]], Sequence[StudioTask]]
"""Brings a page's tasks up to date in Label Studio, and returns those that it got to: at least the first."""


def read_changes(workspace: Workspace, project_id: int, studio_project: int, upkeep: Upkeep | None) -> None:
    """Store the tasks that have changed or gone since the last reading, and call `upkeep` on each page.

    Without `upkeep` the place reached is not kept, so that the next reading with it sees the same tasks.
    """
    started = datetime.now(UTC)
    with workspace.open(project_id) as project:
        before, settings = project.store.get(CURSORS).get(studio_project), _settings(project)
    newest, total = project.studio.last_change(studio_project)
    # A last change that lies before the one we read means a server that was restored from a backup.
    if before and (before.settings != settings or (newest and newest < before.newest)):
        before = None
    read: list[int] = []
    while True:
        with workspace.open(project_id) as project:
            page = project.studio.page(
                studio_project, after=read[-1] if read else 0, since=before.since if before else None
            )
            _take_up(project, studio_project, page)
            if upkeep and page:
                page = list(upkeep(project, studio_project, page))
        if not page:
            break
        read += [task.id for task in page]

    # Nothing lists deletions. If the count is what the additions explain, there were none.
    count = before.tasks + sum(id > before.last_id for id in read) if before else len(read)
    miscounted = before is not None and count != total
    # One that we added, and that was deleted before this reading, does not show in the count.
    unseen = _held(project, studio_project, after=before.last_id if before else 0) - set(read)
    mark = project.store.mark()
    present = project.studio.task_ids(studio_project) if miscounted or unseen else None
    with workspace.open(project_id) as project:
        if present is not None:
            _drop_deleted(project, studio_project, present, mark)
        again = _settings(project) != settings
        if upkeep and newest and not again:
            noticed = before.noticed_at if before and before.newest == newest else started
            since = newest if started - noticed > _IN_FLIGHT else newest - _IN_FLIGHT
            last_id = max(before.last_id if before else 0, *read[-1:], 0)
            count = count if present is None else sum(id <= last_id for id in present)
            cursor = Cursor(
                since=since, newest=newest, noticed_at=noticed, tasks=count, last_id=last_id, settings=settings
            )
            if cursor != before:
                project.store.put(CURSORS, project.store.get(CURSORS) | {studio_project: cursor})
    if again:
        read_changes(workspace, project_id, studio_project, upkeep)


def _settings(project: OpenProject) -> str:
    config = project.record.model_dump(mode="json", include={"file", "attachment", "model_version"})
    return digest(config, project.store.get(LINKED_TYPES))[:16]


def _take_up(project: OpenProject, studio_project: int, page: Sequence[StudioTask]) -> None:
    if studio_project != project.record.review_id:
        read_tasks(project, studio_project, page)
        return
    for task in page:
        read_card(project, task)


def _held(project: OpenProject, studio_project: int, *, after: int = 0) -> set[int]:
    """Return the tasks that the store takes to be there."""
    if studio_project == project.record.review_id:
        return {card.task_id for card in project.store.cards() if card.task_id > after}
    unreadable = unreadable_tasks(project) if studio_project == project.record.id and not after else set()
    return project.store.task_ids(roles_in(project, studio_project), after=after) | unreadable


def _drop_deleted(project: OpenProject, studio_project: int, present: set[int], mark: int) -> None:
    gone = _held(project, studio_project) - present
    if gone and project.store.touched_since(mark, gone):
        # Another job may have added them since `present` was listed.
        gone -= project.studio.task_ids(studio_project)
    if studio_project != project.record.review_id:
        read_tasks(project, studio_project, [], gone=gone)
        return
    # A verdict outlives the deletion of its card.
    for card in project.store.cards():
        if card.task_id in gone:
            project.store.delete_card(card.key, card.task_id)
