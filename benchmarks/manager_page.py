"""How long each of the manager's pages takes to answer, in a large project. The items are made up."""

import argparse
import tempfile
import time
from dataclasses import replace

import numpy as np
from fastapi.testclient import TestClient

from benchmarks import live
from benchmarks.printing import print_table
from benchmarks.scale import explain_at_once, items
from shouldknow.analysis.core.records import Dataset
from shouldknow.ls_backend.models import ModelSpec
from shouldknow.ls_backend.project.comparisons import compare_versions
from shouldknow.ls_backend.project.snapshot import take_snapshot
from shouldknow.ls_backend.project.versions import use_model
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.serving.app import create_app
from shouldknow.ls_backend.serving.service import Service
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.store.findings import FINDING_LIST
from tests.e2e.harness import MODELS, Site

_EVALUATION, _REQUESTS = 400, 20
_MOODS = {"Good": "works_for", "Bad": "no_relation"}
_TABS = ("findings", "what-if", "versions", "compare?before=v1&after=v2", "annotators", "targets", "data", "highlights")


def prepare(site: Site, workspace: Workspace, count: int) -> list[str]:
    """Make a project with two versions, an evaluation set, flags and findings. Return the addresses of its pages."""
    data = items(count)
    work, held = data.only(data.instances[:-_EVALUATION]), data.instances[-_EVALUATION:]
    project = site.project(model=None, blind_share=1, explainer="between", likely_errors=0)
    project.import_data(Dataset(tuple(replace(item, label="works_for") for item in held)), evaluation=_EVALUATION)
    project.import_data(work)
    use_model(workspace, workspace.find(None), ModelSpec(source=f"{MODELS}:sentiment", rename=_MOODS))
    explain_at_once(workspace, data)
    project.sync()
    store = workspace.store.of(project.id)
    compare_versions(workspace, workspace.find(None), *store.named_models().values())
    started = time.process_time()
    take_snapshot(workspace, project.id)
    print(f"A worker takes the figures in {time.process_time() - started:.1f} CPU seconds.")
    tabs = (*_TABS, "reports", f"findings/{store.get(FINDING_LIST)[0].key}")
    return ["projects", str(project.id), *(f"{project.id}/{tab}" for tab in tabs)]


def milliseconds(client: TestClient, address: str) -> list[float]:
    taken = []
    for _ in range(_REQUESTS):
        started = time.perf_counter()
        client.get(f"/manage/{address}").raise_for_status()
        taken.append(1000 * (time.perf_counter() - started))
    return taken


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--tasks", type=int, default=50_000)
    count = arguments.parse_args().tasks
    with live.site() as shared, tempfile.TemporaryDirectory() as home:
        # With no backend, so that no worker shares the cores.
        site = Site.without_backend(shared, home)
        workspace = Workspace(Settings.load(home=home))
        addresses = prepare(site, workspace, count)
        client = TestClient(create_app(Service(workspace)))
        client.post("/manage/login", data={"password": site.secrets["manager"]})
        times = {address: milliseconds(client, address) for address in addresses}
        rows = ((address, *(f"{ms:.0f}" for ms in (t[0], np.median(t), max(t[1:])))) for address, t in times.items())
        print_table(("Page", "First, ms", "Median", "Longest after the first"), rows)


if __name__ == "__main__":
    main()
