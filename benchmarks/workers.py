"""Explaining CoNLL04 with `--queue` on one worker and on two, each held to one core, beside a run without workers."""

import logging
import os
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

import shouldknow
from benchmarks import conll04
from benchmarks.printing import print_table
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.report.results import Explanations
from shouldknow.ls_backend.models.cores import cores
from shouldknow.ls_backend.progress import stderr
from shouldknow.ls_backend.queues import queue_state
from shouldknow.ls_backend.services.local_redis import start_redis
from shouldknow.ls_backend.services.processes import Child, stop_all
from shouldknow.ls_backend.settings import Settings

_START_SECONDS = 300
_WARM_UP = 24


def start_workers(home: Path, count: int, cleanup: ExitStack) -> Callable[[], None]:
    """Start a Redis and so many workers on it. Returns a function that waits until they listen."""
    started = start_redis(Settings.given(home=home))
    assert started, "needs redis-server"
    redis, url = started
    cleanup.callback(stop_all, [redis])
    Settings.given(home=home).save(redis_url=url)
    settings = Settings.load(home=home)
    redis.wait_until(lambda: queue_state(settings).kind == "redis", seconds=_START_SECONDS)
    command = [sys.executable, "-m", "shouldknow", "worker", "--queue", "files", "--home", str(home)]
    env = os.environ | {"OMP_NUM_THREADS": "1"}
    workers = [Child(f"Worker {n}", command, logs=settings.folder("logs"), env=env) for n in range(count)]
    cleanup.callback(stop_all, workers)
    return partial(workers[0].wait_until, lambda: queue_state(settings).workers == count, seconds=_START_SECONDS)


def timed(run: Callable[[Dataset], Explanations], data: Dataset) -> tuple[float, Explanations]:
    started = time.perf_counter()
    found = run(data)
    return time.perf_counter() - started, found


def main() -> None:
    parser = conll04.parser(__doc__)
    parser.add_argument("--explainer", help="by default, the model's")
    parser.add_argument("--seconds", type=float, default=18, help="about how long one worker should take")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    logging.getLogger("shouldknow").setLevel(logging.WARNING)
    stderr.quiet = True
    for name in ("REDIS_URL", "SHOULDKNOW_STORE_URL"):
        os.environ.pop(name, None)
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        waits = [start_workers(folder / str(count), count, cleanup) for count in (1, 2)]
        instances = tuple(conll04.split(arguments.data, "dev", negatives=True))
        model = shouldknow.load_model(conll04.model_folder(arguments.data))
        explain = partial(shouldknow.explain, model=model, explainer=arguments.explainer)
        ways = {
            "One worker": partial(explain, queue=True, home=folder / "1"),
            "Two workers": partial(explain, queue=True, home=folder / "2"),
            f"No workers, {cores()} threads": explain,
        }
        for wait in waits:
            wait()
        # Each process loads the model and builds its faster copy.
        first = Dataset(instances[:_WARM_UP])
        for way in ways.values():
            way(first)
        each = timed(ways["One worker"], first)[0] / _WARM_UP
        data = Dataset(instances[: max(int(arguments.seconds / each), 50)])
        rounds = [[timed(way, data) for way in ways.values()] for _ in range(arguments.rounds)]
    local = list(rounds[0][-1][1].items())
    print(f"{len(data.instances)} items, {local[0][1].explainer}, load {os.getloadavg()[1]:.1f} over five minutes")
    rows = []
    for number, name in enumerate(ways):
        gains = [row[0][0] / row[number][0] for row in rounds]
        same = all(list(row[number][1].items()) == local for row in rounds)
        seconds = median(row[number][0] for row in rounds)
        rows.append((name, f"{seconds:.1f}", f"{median(gains):.2f} ({min(gains):.2f} to {max(gains):.2f})", same))
    print_table(("Explained by", "Seconds, median", "Times one worker's speed (range)", "Same weights"), rows)


if __name__ == "__main__":
    main()
