"""The time from a submit to its flag, and the depth of the queue, while a team works. The items are made up."""

import argparse
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import psutil

from benchmarks import live
from benchmarks.printing import print_table
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.queues import QueueName, RedisQueue
from shouldknow.ls_backend.settings import Settings
from tests.e2e.harness import Site, eventually, pair

_WORDS = [f"word{n}" for n in range(2000)]
_PAUSE_SECONDS = 15
_POLL_SECONDS = 0.05
_LONGEST_WAIT = 120


@dataclass
class Run:
    submits: list[float] = field(default_factory=list)
    """How long Label Studio took to answer each."""
    delays: list[float] = field(default_factory=list)
    past_the_cap: int = 0
    """Flags that were less urgent than all the open ones, and so were not written."""
    depths: list[tuple[float, int]] = field(default_factory=list)
    """The seconds since the start, and the jobs that waited on the submits' queue then."""


class Team:
    """Annotators who each submit at a fixed pace. The model is wrong about every other item."""

    def __init__(self, site: Site, annotators: int, turns: int) -> None:
        pick, count = random.Random(0), annotators * turns
        cues = ("works at", "reportedly joined")
        texts = (f"Ada {cues[n % 2]} Acme {' '.join(pick.choices(_WORDS, k=20))} {n}." for n in range(count + 240))
        project = site.project([pair(str(n), text) for n, text in enumerate(texts)], likely_errors=50)
        eventually(lambda: not (now := project.status()).progress.unexplained and not now.queue.waiting, seconds=900)
        settings = Settings.load(home=site.home)
        self.site, self.turns, self.cap = site, turns, project.file.open_flags
        self.store, self.queue = Workspace(settings).store.of(project.id), RedisQueue(settings).queues[QueueName.ALIGN]
        self.tasks = site.api("GET", "tasks", project=project.id, page_size=count, include="id,data")["tasks"]
        self.users = [site.user(f"a{n}") for n in range(annotators)]
        self.awaited: dict[str, float] = {}
        self.run = Run()

    def work(self) -> Run:
        """Return the figures once everyone is done, every flag is there and the queue is empty."""
        opening = time.perf_counter() + 1
        with ThreadPoolExecutor(len(self.users)) as pool:
            working = [pool.submit(self._annotate, number, opening) for number in range(len(self.users))]
            while not all(one.done() for one in working) or self.awaited or self.queue.count or self._running():
                now = time.perf_counter() - opening
                assert now < self.turns * _PAUSE_SECONDS + _LONGEST_WAIT, f"{len(self.awaited)} flags never came"
                self.run.depths.append((now, self.queue.count))
                self._look()
                time.sleep(_POLL_SECONDS)
        for one in working:
            one.result()
        return self.run

    def _running(self) -> int:
        return self.queue.started_job_registry.get_job_count(cleanup=False)

    def _annotate(self, number: int, opening: float) -> None:
        phase = random.Random(number).random()
        for turn in range(self.turns):
            time.sleep(max(0, opening + (turn + phase) * _PAUSE_SECONDS - time.perf_counter()))
            task: dict[str, Any] = self.tasks[number * self.turns + (turn + number) % self.turns]
            wrong, started = "joined" in task["data"]["text"], time.perf_counter()
            if wrong:
                self.awaited[task["data"]["item"]] = started
            self.site.annotate(task, "works_for", "joined" if wrong else "works", user=self.users[number])
            self.run.submits.append(time.perf_counter() - started)

    def _look(self) -> None:
        """Time the flags that have come. The store notes one just after Label Studio has taken it."""
        for key, task in self.store.tasks_by_key(list(self.awaited)).items():
            if task.shown_flag and "Model disagrees" in task.shown_flag["flag"]:
                self.run.delays.append(time.perf_counter() - self.awaited.pop(key))
            elif task.submissions and task.instance.id in self.store.most_urgent(None)[self.cap :]:
                self.run.past_the_cap += 1
                del self.awaited[key]


def core_seconds(site: Site) -> np.ndarray:
    """Return the processor time so far of Label Studio's process, and of the others that `up` runs."""
    port = int(site.url.rpartition(":")[2])
    studio = psutil.Process(
        next(c.pid for c in psutil.net_connections() if c.status == "LISTEN" and c.laddr.port == port)
    )
    ours = (child for child in studio.parent().children() if child != studio)
    return np.array([sum(studio.cpu_times()[:2]), sum(sum(child.cpu_times()[:2]) for child in ours)])


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--annotators", type=int, default=20)
    arguments.add_argument("--turns", type=int, default=8, help="submits for each annotator, 15 seconds apart")
    arguments.add_argument("--postgres", action="store_true", help="for Label Studio and the store, not SQLite")
    args = arguments.parse_args()
    with live.site(on_postgres=args.postgres) as site:
        team = Team(site, args.annotators, args.turns)
        before = core_seconds(site)
        run = team.work()
        each = (core_seconds(site) - before) / len(run.submits)
    print_table(
        ["Flags", "Past the cap", "Median seconds", "p95", "Longest", "The submit alone, p95"],
        [
            [
                len(run.delays),
                run.past_the_cap,
                *np.percentile(run.delays, [50, 95, 100]),
                np.percentile(run.submits, 95),
            ]
        ],
    )
    print_table(["Core-seconds a submit: Label Studio", "shouldknow", "Load"], [[*each, os.getloadavg()[0]]])
    times, depths = np.array(run.depths).T
    starts = range(0, int(times[-1]) + 1, _PAUSE_SECONDS)
    spans = ((start, depths[(start <= times) & (times < start + _PAUSE_SECONDS)]) for start in starts)
    print_table(["From second", "Jobs waiting, mean", "Most"], [[at, d.mean(), int(d.max())] for at, d in spans])
    print(f"All was written {max(0, times[-1] - args.turns * _PAUSE_SECONDS):.1f} seconds after the last turn.")


if __name__ == "__main__":
    main()
