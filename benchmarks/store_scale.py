"""The processor time and the memory of a live diagnosis, on a store that is filled without Label Studio."""

import argparse
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.printing import print_table
from benchmarks.scale import explain_at_once, items
from shouldknow import sample
from shouldknow.ls_backend.project.flags import AT_ONCE, reassess, refit, update_error_predictions
from shouldknow.ls_backend.project.reports import diagnose_project
from shouldknow.ls_backend.project.workspace import OpenProject, Workspace
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.store.projects import ProjectConfig
from shouldknow.ls_backend.store.sql import chunks
from shouldknow.ls_backend.store.tasks import Role, TaskRecord
from shouldknow.ls_config.editor.codec import Submission
from shouldknow.ls_config.scheme import read_project_file


def fill(home: Path | str, count: int) -> None:
    """Store the project of `scale`, as it is after a change of model."""
    workspace, data, now = Workspace(Settings.given(home=home)), items(count), datetime.now(UTC)
    file = read_project_file(sample.PROJECT_FILE).changed(blind_share=1, explainer="random", likely_errors=0)
    store = workspace.store.of(1)
    store.add_project(ProjectConfig(id=1, created_at=now, file=file, explainer="random"))
    for part in chunks(range(count)):
        store.save_tasks(
            TaskRecord(key=item.id, role=Role.WORK, instance=item, task_id=n + 1, created_at=now, submissions=answers)
            for n in part
            for item in [data.instances[n]]
            for answers in [[Submission(j, n + 1, now, imported=True) for j in data.judgments_of(item.id)]]
        )
    explain_at_once(workspace, data)


def catch_up(workspace: Workspace) -> None:
    """Assess what is stale, as a sync does."""
    record = workspace.find(1)
    stale = workspace.store.of(1).stale(record.assessment_key, record.explanation_key, unwritten=False)
    for start in range(0, len(stale), AT_ONCE):
        reassess(OpenProject(workspace, workspace.find(1), ""), stale[start : start + AT_ONCE], write=False)


def measure(home: Path | str) -> list[str]:
    workspace = Workspace(Settings.given(home=home))
    steps = (
        lambda: (catch_up(workspace), refit(workspace, 1), catch_up(workspace)),
        lambda: update_error_predictions(workspace, 1),
        lambda: diagnose_project(workspace, workspace.find(1)),
    )
    seconds = []
    for step in steps:
        started = time.process_time()
        step()
        seconds.append(time.process_time() - started)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return [*(f"{value:.1f}" for value in (*seconds, sum(seconds))), f"{peak:.0f}"]


def row(count: int) -> list[object]:
    # Each in a new process, so that the peak is the diagnosis's own.
    with tempfile.TemporaryDirectory() as home, ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        pool.submit(fill, home, count).result()
        return [count, *pool.submit(measure, home).result()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[5_000, 50_000])
    header = ("Tasks", "Flags again", "Likely errors", "Diagnosis", "CPU seconds", "Peak MB")
    print_table(header, map(row, parser.parse_args().sizes))
