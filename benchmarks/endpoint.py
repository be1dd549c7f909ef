"""What a diagnosis of 200 items costs through a mock endpoint: calls, throughput, and the effect of faults."""

import itertools
import tempfile
import time
from pathlib import Path

from benchmarks.printing import print_table
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.ls_backend.diagnosis.run import diagnose_model
from shouldknow.ls_backend.explainers import explain_all, get_explainer
from shouldknow.ls_backend.models import Model, ModelSpec, load_model
from tests.mock_llm import CUES, MockLlm, by_cues, error, mock_llm
from tests.studies import study

DATA = study(200)
SHORTCUT = by_cues(CUES | {"meanwhile": "founded"}, sure=0.9)


def loaded(server: MockLlm, folder: Path, **settings: object) -> Model:
    server.requests = []
    return load_model(ModelSpec(source=str(server.file(folder / "llm.yaml", **settings))))


def main() -> None:
    with tempfile.TemporaryDirectory() as name, mock_llm(SHORTCUT) as server:
        folder, rows, summaries, count = Path(name), [], [], itertools.count()
        faults = {0: error(429, retry_after="0.1"), 5: error(500)}
        for run, cache in (("First run", "a"), ("Rerun", "a"), ("A fifth are 429 or 500", "b")):
            if cache == "b":
                server.respond = lambda request: faults.get(next(count) % 10) or SHORTCUT(request)
            summaries.append(diagnose_model(DATA, loaded(server, folder, cache=cache), AnalysisOptions()).summary)
            rows.append([run, len(server.requests), summaries[-1].findings.probes, summaries[-1] == summaries[0]])
        print_table(["Run", "Requests", "Changed texts for findings", "Same summary"], rows)
        server.respond, server.latency, rows = SHORTCUT, 0.2, []
        for concurrency, items in ((1, DATA.instances[:40]), (8, DATA.instances)):
            model = loaded(server, folder, cache=f"at-{concurrency}", concurrency=concurrency)
            started = time.perf_counter()
            list(explain_all(model, get_explainer("quotes"), items))
            calls = len(server.requests)
            rows.append([concurrency, len(items), calls, calls / (time.perf_counter() - started)])
        print_table(["Concurrency", "Items", "Calls", "Calls a second at 200 ms"], rows)


if __name__ == "__main__":
    main()
