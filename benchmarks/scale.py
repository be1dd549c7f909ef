"""A live project at one size and at ten times that. The items are made up."""

import argparse
import random
import tempfile
import time
from collections.abc import Callable, Iterator

import httpx
import psutil

from benchmarks import live
from benchmarks.printing import print_table
from shouldknow.analysis.core.records import Dataset, Judgment
from shouldknow.ls_backend.explainers import explain_all, get_explainer
from shouldknow.ls_backend.models import ModelSpec
from shouldknow.ls_backend.project.versions import use_model
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.settings import Settings
from tests.e2e.harness import MODELS, Site, pair

_WORDS = [f"word{n}" for n in range(2000)]


def items(count: int) -> Dataset:
    """Sentences of about 25 words. One in ten has a judgment, and the model is wrong about half of those."""
    pick = random.Random(0)
    made = [
        pair(str(n), f"Ada {('works at', 'reportedly joined')[n % 2]} Acme {' '.join(pick.choices(_WORDS, k=20))} {n}.")
        for n in range(count)
    ]
    judged = (item for n, item in enumerate(made) if n % 20 < 2)
    return Dataset(tuple(made), tuple(Judgment(item.id, "scripted", "works_for", frozenset({1})) for item in judged))


def stopwatch(site: Site) -> Callable[[Callable[[], object]], str]:
    """Times work in the core-seconds of this process and of Label Studio, which take turns."""
    port = httpx.URL(site.url).port
    server = psutil.Process(
        next(c.pid for c in psutil.net_connections() if c.status == "LISTEN" and c.laddr.port == port)
    )

    def timed(work: Callable[[], object]) -> str:
        ours, theirs = time.process_time(), sum(server.cpu_times()[:2])
        work()
        return f"{time.process_time() - ours:.1f} + {sum(server.cpu_times()[:2]) - theirs:.1f}"

    return timed


def growth(site: Site, count: int) -> Iterator[object]:
    timed, data = stopwatch(site), items(count)
    with tempfile.TemporaryDirectory() as home:
        # With no backend, so that no worker shares the work that is being timed.
        project = Site.without_backend(site, home).project(model=None, blind_share=1, explainer="random")
        yield count
        yield timed(lambda: project.import_data(data))
        yield timed(project.sync)
        # A sync reads the last seconds' changes once more, in case one was still in flight.
        time.sleep(21)
        project.sync()
        before = _written(site, project.id, project.status().review_project)
        yield timed(project.sync)
        yield "none" if _written(site, project.id, project.status().review_project) == before else "some"
        explain_at_once(Workspace(Settings.load(home=home)), data)
        yield timed(project.diagnose)


def explain_at_once(workspace: Workspace, data: Dataset) -> None:
    use_model(workspace, workspace.find(None), ModelSpec(source=f"{MODELS}:predict"))
    record = workspace.find(None)
    explanations = explain_all(workspace.models.get(record), get_explainer(record.explainer), data.instances)
    workspace.store.save_explanations(zip(data.instances, explanations, strict=True), record.explanation_key)


def _written(site: Site, *projects: int) -> list[object]:
    return [Workspace(Settings.load(home=site.home)).studio.last_change(id) for id in projects]


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--tasks", type=int, nargs="*", default=[5_000, 50_000])
    args = arguments.parse_args()
    with live.site() as site:
        header = ["Tasks", "Import", "First sync", "Sync, nothing changed", "Its writes", "Diagnosis"]
        print_table(header, (list(growth(site, count)) for count in args.tasks))


if __name__ == "__main__":
    main()
