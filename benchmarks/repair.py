"""What `repair` gains on CoNLL04: against a planted shortcut, and in alignment."""

import json
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import torch

from benchmarks import conll04
from benchmarks.printing import print_table
from shouldknow.analysis.core.identity import digest, stable_fraction
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import NO_RELATION, Dataset, Instance
from shouldknow.analysis.counterfactuals.edits import insert_word
from shouldknow.analysis.diagnosis.comparison.measuring import f1_terms
from shouldknow.analysis.diagnosis.comparison.paired import Paired, pair
from shouldknow.analysis.diagnosis.comparison.records import COLUMNS, Measure, ModelComparison
from shouldknow.analysis.io.files import writing
from shouldknow.analysis.repair.options import RepairOptions
from shouldknow.ls_backend.models import ModelSpec, describe_model, load_model
from shouldknow.ls_backend.training.comparison import compare_models
from shouldknow.ls_backend.training.repair import repair

_FOLDER = conll04.CACHE / "repair"
_MOST_PAIRS = 30
"""Six entities. The few sentences with more hold most of the pairs, nearly all unrelated, and take most of the time."""
_SHORTCUT = "reportedly"
_HELD_OUT = 0.7
_NEW = {"max_steps": 160, "learning_rate": 3e-4}
_FURTHER = {"max_steps": 80, "learning_rate": 1e-4, "rationale_weight": 2.0}
_PARTS = ("rationales", "counter_examples", "rules", "rehearsal")


def _pairs(data: Path, split: str) -> list[Instance]:
    instances = conll04.split(data, split, negatives=True)
    sizes = Counter(instance.group_key for instance in instances)
    return [instance for instance in instances if sizes[instance.group_key] <= _MOST_PAIRS]


@cache
def _dev(data: Path) -> Dataset:
    instances = tuple(_pairs(data, "dev"))
    return conll04.judged(data).only(instances)


def _planted(dataset: Dataset, wanted: Callable[[Instance], bool]) -> Dataset:
    """With the shortcut at a random place in each wanted item."""
    edits = {
        i.id: insert_word(i, _SHORTCUT, int(stable_fraction("place", i.id) * len(i.words)))
        for i in dataset.instances
        if wanted(i)
    }
    judgments = (
        replace(j, highlights=edits[j.instance_id].carry(j.highlights)) if j.instance_id in edits else j
        for j in dataset.judgments
    )
    return Dataset(tuple(edits[i.id].instance if i.id in edits else i for i in dataset.instances), tuple(judgments))


def _trained(
    name: str,
    dataset: Dataset,
    seed: int,
    parts: str,
    earlier: Path | None = None,
    pool: Sequence[Instance] = (),
    **settings: float,
) -> Path:
    options = RepairOptions(seed=seed, **{part: part in parts for part in _PARTS} | settings)
    folder = _FOLDER / f"{name}-{seed}-{digest(options.model_dump())[:8]}"
    if not folder.exists():
        started, spec = time.process_time(), earlier and ModelSpec(source=str(earlier))
        summary = repair(dataset, folder, earlier=spec, pool=pool, options=options, analysis=AnalysisOptions())
        print(f"{folder.name} ({parts}), {time.process_time() - started:.0f} CPU s:", *summary.lines(), flush=True)
    return folder


def _answers(folder: Path, instances: Sequence[Instance]) -> dict[str, str]:
    spec = ModelSpec(source=str(folder))
    file = _FOLDER / "answers" / digest(describe_model(spec).version, [i.content_key for i in instances])[:20]
    if not file.exists():
        model = load_model(spec)
        with torch.autocast("cpu", torch.bfloat16), writing(file) as stream:
            columns = model.predict(instances).argmax(axis=1)
            json.dump({i.id: model.labels[column] for i, column in zip(instances, columns, strict=True)}, stream)
    return dict(json.loads(file.read_text()))


def _f1(before: Sequence[Path], after: Sequence[Path], instances: Sequence[Instance]) -> Paired:
    """Each side's answers pooled over its seeds, with an interval over sentences."""
    truths = {instance.id: str(instance.label) for instance in instances}

    def pooled(folders: Sequence[Path]) -> dict[str, tuple[float, float]]:
        runs = [f1_terms(_answers(folder, instances), truths, NO_RELATION) for folder in folders]
        return {id: tuple(np.mean([run[id] for run in runs], axis=0)) for id in truths}

    paired = pair(pooled(before), pooled(after), {instance.id: instance for instance in instances})
    assert paired is not None
    return paired


def _f1_table(baseline: list[Path], arms: dict[str, list[Path]], instances: Sequence[Instance]) -> None:
    rows = []
    for name, folders in arms.items():
        paired = _f1(baseline[: len(folders)], folders, instances)
        each = ", ".join(f"{_f1([folder], [folder], instances).after.value:.3f}" for folder in folders)
        interval = paired.difference.interval
        assert interval is not None
        rows.append(
            (name, paired.after.value, each, paired.difference.value, f"{interval.low:+.3f} to {interval.high:+.3f}")
        )
    print_table((f"{len(instances)} pairs", "F1", "By seed", "Difference", "95% interval"), rows)


def _labels_alone(data: Path, seeds: range) -> list[Path]:
    return [_trained("little", _dev(data), seed, "", **_NEW) for seed in seeds]


def shortcut(data: Path, seeds: range, ablations: bool) -> None:
    """In training the word is in every related pair and no other. In the misleading test it is the reverse."""
    biased = _planted(_dev(data), lambda instance: instance.label != NO_RELATION)
    misleading = _planted(Dataset(tuple(_pairs(data, "test"))), lambda i: i.label == NO_RELATION).instances
    fooled = [_trained("fooled", biased, seed, "", **_NEW) for seed in seeds]

    def repaired(parts: str, seeds: range) -> list[Path]:
        return [_trained("unfooled", biased, seed, parts, fooled[seed], **_NEW) for seed in seeds]

    arms = {"no shortcut": _labels_alone(data, seeds), "shortcut": fooled}
    arms["repaired"] = repaired("rationales counter_examples", seeds)
    if ablations:
        arms |= {f"{part} alone": repaired(part, range(1)) for part in ("counter_examples", "rationales")}
    _f1_table(fooled, arms, misleading)


def alignment(data: Path, seeds: range, ablations: bool) -> None:
    """The default model, trained further on train and part of dev, and judged on the rest of dev."""
    conll04.model(data)
    earlier, judged = conll04.CACHE / "conll04-default", conll04.judged(data)
    held_out = judged.only(i for i in judged.instances if stable_fraction("repair", i.words) >= _HELD_OUT)
    dev = _dev(data).only(i for i in _dev(data).instances if stable_fraction("repair", i.words) < _HELD_OUT)
    taught = replace(dev, instances=(*dev.instances, *(replace(i, id=f"train {i.id}") for i in _pairs(data, "train"))))
    arms = {"rationales": [_trained("aligned", taught, seed, "rationales", earlier, **_FURTHER) for seed in seeds]}
    if ablations:
        arms["labels"] = [_trained("aligned", taught, 0, "", earlier, **_FURTHER)]
    for name, folders in arms.items():
        for folder in folders:
            comparison = _compared(earlier, folder, held_out)
            print(f"\n{name}, {folder.name}: {comparison.yardsticks}")
            print(f"Context F1: {comparison.measures[Measure.CONTEXT_F1]}")
            print_table(COLUMNS, comparison.rows())
    _f1_table([earlier] * len(seeds), {"before": [earlier]} | arms, _pairs(data, "test"))


def _compared(before: Path, after: Path, dataset: Dataset) -> ModelComparison:
    if not (file := after / "comparison.json").exists():
        models = (load_model(ModelSpec(source=str(folder))) for folder in (before, after))
        file.write_text(compare_models(*models, dataset, analysis=AnalysisOptions(sample=0)).model_dump_json())
    return ModelComparison.model_validate_json(file.read_bytes())


def main() -> None:
    experiments = {run.__name__.replace("_", "-"): run for run in (shortcut, alignment)}
    arguments = conll04.parser(__doc__)
    arguments.add_argument("--experiments", nargs="+", choices=list(experiments), default=list(experiments))
    arguments.add_argument("--seeds", type=int, default=3)
    arguments.add_argument("--ablations", action="store_true", help="add them, with one seed each")
    args = arguments.parse_args()
    for name in args.experiments:
        print(f"\n## {name}", flush=True)
        experiments[name](args.data, range(args.seeds), args.ablations)


if __name__ == "__main__":
    main()
