"""Do 750 selected annotations train as good a model as 1,500 random ones? CoNLL04, its gold labels answering."""

import json
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import conll04
from benchmarks.printing import print_table
from shouldknow.analysis.core.identity import stable_fraction
from shouldknow.analysis.core.records import NO_RELATION, Dataset, Instance
from shouldknow.analysis.selection import Guidance, select
from shouldknow.analysis.stats.bootstrap import resample
from shouldknow.ls_backend.models import Model, ModelSpec, load_model
from shouldknow.ls_backend.models.embedder import load_embedder
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.trainer import train
from shouldknow.ls_config.scheme import read_project_file

CACHE = conll04.CACHE / "selection"
STEPS = 420
"""For every model that is scored: five passes over 1,500 random items."""
STEPS_BETWEEN_ROUNDS = 100
ROUND = 250
SHORTLIST = 3000
ARMS = {"random-1500": "Random, 1,500", "random-750": "Random, 750", "selected-750": "Selected, 750"}
# Model-written from the relations' definitions, without looking at the data.
PHRASES = {
    "Work_For": ["spokesman", "director of", "president of", "chairman"],
    "Kill": ["killed", "shot", "assassination of", "murder of"],
    "OrgBased_In": ["based in", "headquarters", "in"],
    "Live_In": ["born in", "native of", "lives in", "of"],
    "Located_In": ["located in", "in", "capital"],
}


def trained(instances: Sequence[Instance], folder: Path, steps: int, seed: int, start: Path | None = None) -> Model:
    train(
        instances,
        folder,
        options=TrainingOptions(negative_label=NO_RELATION, epochs=steps, max_steps=steps, seed=seed, start_from=start),
    )
    return load_model(ModelSpec(source=str(folder)))


def answers(model: Model, instances: Sequence[Instance]) -> list[str]:
    return [model.labels[column] for column in model.predict(instances).argmax(axis=1)]


def selected(pool: list[Instance], size: int, seed: int, scratch: Path) -> list[Instance]:
    gold, hidden = {i.id: i for i in pool}, [replace(instance, label=None) for instance in pool]
    guidance = Guidance(embed=load_embedder(), phrases=PHRASES, offered=read_project_file("conll04").offered)
    chosen: list[Instance] = []
    start = None
    while True:
        choices = select(hidden, ROUND, guidance, seed=100 * seed + len(chosen) // ROUND, shortlist=SHORTLIST)
        new = [gold[choice.instance.id] for choice in choices]
        print(dict(Counter(choice.ground.value for choice in choices)), dict(Counter(i.label for i in new)), flush=True)
        if len(chosen := chosen + new) >= size:
            return chosen
        # What a project would flag: the model that chose these items disagrees with their answers.
        said = answers(guidance.model, new) if guidance.model else [instance.label for instance in new]
        unknowns = {instance.id for instance, label in zip(new, said, strict=True) if label != instance.label}
        folder = scratch / str(len(chosen))
        model, start = trained(chosen, folder, STEPS_BETWEEN_ROUNDS, seed, start), folder
        guidance = replace(guidance, labelled=Dataset(tuple(chosen)), model=model, unknowns=unknowns)


def run(arm: str, seed: int, pool: list[Instance], dev: list[Instance]) -> dict[str, list[str]]:
    file, (kind, size) = CACHE / f"{arm}-{seed}.json", arm.split("-")
    if not file.exists():
        with tempfile.TemporaryDirectory() as scratch:
            if kind == "random":
                chosen = sorted(pool, key=lambda i: stable_fraction("random arm", seed, i.id))[: int(size)]
            else:
                chosen = selected(pool, int(size), seed, Path(scratch))
            said = answers(trained(chosen, Path(scratch) / "final", STEPS, seed), dev)
        CACHE.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps({"chosen": [instance.id for instance in chosen], "dev": said}))
    return json.loads(file.read_text())


def micro_f1(said: list[str], dev: list[Instance], weights: np.ndarray) -> np.ndarray:
    given, gold = np.array(said), np.array([instance.label for instance in dev])
    claimed, present = given != NO_RELATION, gold != NO_RELATION
    return 2 * (weights @ (claimed & (given == gold))) / (weights @ claimed + weights @ present)


def main() -> None:
    parser = conll04.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=["random-1500", "selected-750"])
    arguments = parser.parse_args()

    pool, dev = (conll04.split(arguments.data, name, negatives=True) for name in ("train", "dev"))
    weights, related = resample([i.group_key for i in dev]), {i.id for i in pool if i.label != NO_RELATION}
    print(f"A pool of {len(pool)} pairs, {len(related)} of them related; {len(dev)} dev pairs.")
    rows, means = [], {}
    for arm in arguments.arms:
        runs = [run(arm, seed, pool, dev) for seed in range(arguments.seeds)]
        scores = np.array([micro_f1(result["dev"], dev, weights) for result in runs])
        means[arm], found = scores.mean(axis=0), np.mean([len(related.intersection(r["chosen"])) for r in runs])
        rows.append((ARMS[arm], round(found), float(means[arm][0]), ", ".join(f"{f1:.3f}" for f1 in scores[:, 0])))
    print_table(("Annotations", "Related pairs among them", "Dev micro-F1", "By seed"), rows)
    for arm in (arm for arm in means if arm.startswith("random") and "selected-750" in means):
        gain = means["selected-750"] - means[arm]
        low, high = np.quantile(gain[1:], [0.025, 0.975])
        print(f"Selected against {ARMS[arm]}: {gain[0]:+.3f} ({low:+.3f} to {high:+.3f}, over dev sentences)")


if __name__ == "__main__":
    main()
