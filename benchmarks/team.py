"""The time from a submit to its flag, while a team works. The items are made up."""

import argparse
import random
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks import live
from benchmarks.printing import print_table
from benchmarks.scale import items
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.settings import Settings
from tests.e2e.harness import Site, eventually

_ANNOTATORS, _PAUSE, _TURNS = 20, 15, 8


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
    arguments.add_argument("--tasks", type=int, default=400, help="the project that the team works in")
    args = arguments.parse_args()
    with live.site() as site:
        delays = flag_delays(site, args.tasks)
    print_table(["Flags", "Median seconds", "p95", "Longest"], [[len(delays), *np.percentile(delays, [50, 95, 100])]])


if __name__ == "__main__":
    main()
