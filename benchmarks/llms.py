"""A zero-shot model, and a small LLM before and after `repair`, beside a linear model trained on 50 items.

The LLM runs in `llama-server`, which must be on the path. Its replies are cached, so a run can be resumed.
"""

import json
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks import conll04
from benchmarks.printing import print_table
from shouldknow.analysis.core.answers import unexplained
from shouldknow.analysis.core.identity import stable_fraction
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import NO_RELATION, Dataset, Instance
from shouldknow.analysis.diagnosis.comparison.measuring import f1_terms
from shouldknow.analysis.diagnosis.comparison.paired import pair
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.analysis.metrics.quotes import check_quotes
from shouldknow.analysis.repair.options import RepairOptions
from shouldknow.analysis.stats.bootstrap import Estimate
from shouldknow.ls_backend.explainers import explain_by_id, get_explainer
from shouldknow.ls_backend.models import Model, ModelSpec, load_model
from shouldknow.ls_backend.models.card import Architecture
from shouldknow.ls_backend.models.first_model import write_zero_shot
from shouldknow.ls_backend.models.llm.prompt import request_of
from shouldknow.ls_backend.models.model_file import LlmFile, write_model_file
from shouldknow.ls_backend.training.from_files import split_of, train_and_score
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.prompt_repair import repair_prompt
from shouldknow.ls_config.scheme import ProjectFile, infer_project_file, read_project_file
from tests.llama_server import MODEL, llama_server

CACHE = conll04.CACHE / "llms"
PORT = 18431
"""Fixed, since the address is part of the cache's key."""
LABELLED, REPAIRED_FROM, CLAIMS = 50, 30, 12
SENTIMENTS = {
    "positive": "The writer likes {subject}.",
    "negative": "The writer dislikes {subject}.",
    "neutral": "The writer neither likes nor dislikes {subject}.",
}


def sample(dataset: Dataset, size: int, seed: object) -> Dataset:
    return dataset.only(sorted(dataset.instances, key=lambda i: stable_fraction("llms", seed, i.id))[:size])


def task(data: Path, name: str) -> tuple[Dataset, Dataset, ProjectFile]:
    """Return the training and test items, and the project file that `project init` would write."""
    if name == "conll04":
        train, test = (Dataset(tuple(conll04.split(data, part, negatives=True))) for part in ("train", "test"))
        return train, test, read_project_file("conll04")
    train, test = (read_data(data / "arts" / f"rest_{part}.jsonl") for part in ("train", "test"))
    return train, test.only(conll04.unseen_in(train.instances, test.instances)), infer_project_file(train, title=name)


def answers(model: Model, items: Sequence[Instance], kept: Path | None = None) -> dict[str, str]:
    """Return the label for each item, and "" for no prediction. `kept` saves asking a slow model again."""
    found = json.loads(kept.read_text()) if kept and kept.exists() else {}
    new = [i for i in items if i.id not in found]
    for batch in (new[start : start + 20] for start in range(0, len(new), 20)):
        found |= {i.id: "" for i in batch} | {i.id: e.label for i, e in unexplained(model, batch)}
        if kept:
            kept.write_text(json.dumps(found))
    return found


def linear(train: Dataset, seed: int, folder: Path) -> Model:
    split = split_of(sample(train, LABELLED, seed), folder, AnalysisOptions())
    options = TrainingOptions(negative_label=NO_RELATION, architecture=Architecture.LINEAR, seed=seed)
    train_and_score(split, {}, folder, options, rationales=bool(split.rationales))
    return load_model(ModelSpec(source=str(folder)))


def commonest(train: Dataset, items: Sequence[Instance]) -> dict[str, str]:
    """Return the commonest positive label for each item's entity types."""
    labels = {types: [i.label for i in train.instances if i.types == types] for types in {i.types for i in items}}
    best = {t: max(sorted(set(found) - {NO_RELATION}), key=found.count) for t, found in labels.items()}
    return {i.id: str(best[i.types]) for i in items}


def llm_rows(train: Dataset, items: Sequence[Instance], project: ProjectFile, folder: Path) -> dict[str, dict]:
    labels = SENTIMENTS
    if project.task == "relation":
        labels = {n: label.question for n, label in project.labels.items()} | {NO_RELATION: "None of these."}
    rows, before, after = {}, folder / "llm.yaml", folder / "repaired.yaml"
    with llama_server(CACHE, port=PORT) as url:
        settings = {"max_quotes": 1, "concurrency": 1, "probe_calls": 0, "cache": ".", "timeout": 600}
        file = LlmFile(url=url, model=MODEL, labels=labels, **settings)
        # Left to itself, so small a model runs on inside its quote until it is cut off.
        form = request_of(file)["response_format"]
        form["json_schema"]["schema"]["properties"]["evidence"]["items"]["maxLength"] = 30
        file = file.model_copy(update={"parameters": {"response_format": form}})
        write_model_file(file, before, comment="")
        if not after.exists():
            given, spec = sample(train, REPAIRED_FROM, 0), ModelSpec(source=str(before))
            repair_prompt(given, after, earlier=spec, options=RepairOptions(), analysis=AnalysisOptions())
        print(*(line for line in after.read_text().splitlines() if line.startswith("#")), sep="\n")
        for name, path in (("LLM", before), ("LLM, repaired", after)):
            model = load_model(ModelSpec(source=str(path)))
            rows[name] = answers(model, items, folder / f"{model.version}.json")
        explained = explain_by_id(model, get_explainer("quotes"), items[:CLAIMS], "Testing claims")
        print(check_quotes([(i, e) for i in items if (e := explained.get(i.id)) and e.label != NO_RELATION]))
    return rows


def shown(estimate: Estimate) -> str:
    assert estimate.interval
    return f"{estimate.value:.2f} ({estimate.interval.low:.2f} to {estimate.interval.high:.2f})"


def main() -> None:
    parser = conll04.parser(__doc__)
    parser.add_argument("task", choices=["arts", "conll04"])
    parser.add_argument("kind", choices=["zero-shot", "llm"])
    parser.add_argument("--items", type=int, default=200, help="a random sample of the test items")
    arguments = parser.parse_args()
    (folder := CACHE / arguments.task).mkdir(parents=True, exist_ok=True)
    train, test, project = task(arguments.data, arguments.task)
    items = [replace(i, meta={}) for i in sample(test, arguments.items, "test").instances]
    rows = {"The commonest label": commonest(train, items)}
    rows |= {f"Linear, seed {n}": answers(linear(train, n, folder / f"linear-{n}"), items) for n in range(3)}
    if arguments.kind == "llm":
        rows |= llm_rows(train, items, project, folder)
    else:
        write_zero_shot(project, folder / "zero-shot.yaml", targeted=True)
        model, started = load_model(ModelSpec(source=str(folder / "zero-shot.yaml"))), time.process_time()
        rows["Zero-shot"] = answers(model, items, folder / f"{model.version}.json")
        print(f"{(time.process_time() - started) / len(items):.2f} core-seconds an item, unless they were cached")
    truths, table = {i.id: str(i.label) for i in items}, []
    terms = {name: f1_terms({id: said[id] for id in truths}, truths, NO_RELATION) for name, said in rows.items()}
    for name, said in rows.items():
        scores = pair(terms[name], terms[list(rows)[-1]], test.by_id)
        assert scores
        table.append([name, shown(scores.before), shown(scores.difference), sum(not said[id] for id in truths)])
    print(f"{len(items)} of {len(test.instances)} items, {sum(t != NO_RELATION for t in truths.values())} positive")
    print_table(["Model", "Micro-F1", "The last row's lead", "No prediction"], table)


if __name__ == "__main__":
    main()
