"""A live project at one size and at ten times that, and the time from a submit to its flag. The items are made up."""

import argparse
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import psutil

from benchmarks import live
from benchmarks.printing import print_table
from shouldknow.analysis.core.records import Dataset, Judgment
from shouldknow.ls_backend.explainers import explain_all, get_explainer
from shouldknow.ls_backend.models import ModelSpec
from shouldknow.ls_backend.project.versions import use_model
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.settings import Settings
from tests.e2e.harness import MODELS, Site, eventually, pair

_WORDS = [f"word{n}" for n in range(2000)]
_ANNOTATORS, _PAUSE, _TURNS = 20, 15, 8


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


def flag_delays(site: Site, count: int) -> list[float]:
    project = site.project(items(count).instances, likely_errors=50)
    eventually(lambda: project.status().progress.unexplained == 0 and not project.status().queue.waiting, seconds=900)
    store = Workspace(Settings.load(home=site.home)).store.of(project.id)
    tasks = site.api("GET", "tasks", project=project.id, page_size=_ANNOTATORS * _TURNS, include="id,data")["tasks"]
    users, opening = [site.user(f"a{n}") for n in range(_ANNOTATORS)], time.perf_counter() + 5

    def work(number: int) -> list[float]:
        delays, phase = [], random.Random(number).random()
        for turn in range(_TURNS):
            time.sleep(max(0, opening + (turn + phase) * _PAUSE - time.perf_counter()))
            task, started = tasks[number * _TURNS + (turn + number) % _TURNS], time.perf_counter()
            site.annotate(
                task, "works_for", "joined" if "joined" in task["data"]["text"] else "works", user=users[number]
            )
            while "joined" in task["data"]["text"]:
                shown = store.tasks_by_key([task["data"]["item"]])[task["data"]["item"]].shown_flag
                if shown and "Model disagrees" in shown["flag"]:
                    delays.append(time.perf_counter() - started)
                    break
                time.sleep(0.05)
        return delays

    with ThreadPoolExecutor(_ANNOTATORS) as pool:
        return [delay for delays in pool.map(work, range(_ANNOTATORS)) for delay in delays]


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--tasks", type=int, nargs="*", default=[5_000, 50_000])
    arguments.add_argument("--team-tasks", type=int, default=2_000, help="the project that the team works in")
    args = arguments.parse_args()
    with live.site() as site:
        if args.team_tasks:
            delays = flag_delays(site, args.team_tasks)
            print_table(
                ["Flags", "Median seconds", "p95", "Longest"], [[len(delays), *np.percentile(delays, [50, 95, 100])]]
            )
        header = ["Tasks", "Import", "First sync", "Sync, nothing changed", "Its writes", "Diagnosis"]
        print_table(header, (list(growth(site, count)) for count in args.tasks))


if __name__ == "__main__":
    main()
