"""How long `/predict` takes over HTTP, and a worker's memory over thousands of explanations, on CoNLL04."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import httpx
import numpy as np
import psutil

from benchmarks import conll04, live
from benchmarks.printing import print_table
from shouldknow.analysis.core.records import Dataset, Instance
from shouldknow.ls_backend.api import Project
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.services.processes import answers, free_port
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_config.ml_backend import USER
from shouldknow.ls_config.scheme import read_project_file
from tests.e2e.faults import child
from tests.e2e.harness import Site, beside, eventually, up_beside

_REQUESTS = 100
_MODEL = conll04.CACHE / "conll04-default"


def project_of(site: Site, instances: Sequence[Instance]) -> Project:
    file = read_project_file("conll04").changed(title=f"Benchmark {free_port()}", blind_share=0, likely_errors=0)
    project = site.connection.create_project(file, model=_MODEL)
    project.import_data(Dataset(tuple(instances)))
    return project


def latencies(site: Site, instances: Sequence[Instance]) -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as home:
        other, port = Site.without_backend(site, home), free_port()
        project = project_of(other, instances[: 2 * _REQUESTS + 1])
        config, tasks = other.api("GET", f"projects/{project.id}")["label_config"], other.tasks(project.id)
        # A Redis that is not there, so that nothing explains the tasks ahead.
        with (
            beside("serve", "--home", home, "--port", port, env={"REDIS_URL": f"redis://127.0.0.1:{free_port()}"}),
            httpx.Client(auth=(USER, other.secrets["backend"]), timeout=120) as client,
        ):
            eventually(lambda: answers(f"http://127.0.0.1:{port}/health"))

            def milliseconds(task: dict[str, object]) -> float:
                body, started = {"project": project.id, "label_config": config, "tasks": [task]}, time.perf_counter()
                client.post(f"http://127.0.0.1:{port}/predict", json=body).raise_for_status()
                return 1000 * (time.perf_counter() - started)

            def row(title: str, chosen: list[dict[str, object]]) -> list[object]:
                return [title, *(f"{ms:.0f}" for ms in np.percentile(list(map(milliseconds, chosen)), [50, 95]))]

            milliseconds(tasks[0])
            yield row("Not seen before", tasks[1 : _REQUESTS + 1])
            eventually(lambda: Workspace(Settings.load(home=home)).find(project.id).connected)
            project.sync()
            yield row("From the store", tasks[_REQUESTS + 1 :])


def memory(site: Site, instances: Sequence[Instance]) -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as home, up_beside(site, Path(home)) as up:
        worker, project = child(up, "worker", "bulk"), project_of(Site(home), instances)
        workspace = Workspace(Settings.load(home=home))
        method, store = workspace.find(project.id).explanation_key, workspace.store.of(project.id)
        for done in np.linspace(0, len(instances), 6)[1:].astype(int):
            eventually(lambda n=done: len(store.unexplained(method)) <= len(instances) - n, seconds=7200, pause=3)
            yield [done, round(psutil.Process(worker.pid).memory_info().rss / 2**20)]


def main() -> None:
    arguments = conll04.parser(__doc__)
    arguments.add_argument("--explanations", type=int, default=5000)
    arguments.add_argument("--no-latency", action="store_true")
    args = arguments.parse_args()
    conll04.model(args.data)
    with live.site() as site:
        if not args.no_latency:
            print_table(
                ["`/predict`", "Median ms", "p95"], latencies(site, conll04.split(args.data, "test", negatives=True))
            )
        if args.explanations:
            instances = conll04.split(args.data, "train", negatives=True)[: args.explanations]
            print_table(["Explanations", "Worker's memory, MB"], memory(site, instances))


if __name__ == "__main__":
    main()
