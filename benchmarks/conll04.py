"""The data and the models that the benchmarks share. Models are trained on first use, and cached."""

import argparse
import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from shouldknow.analysis.core.identity import stable_fraction
from shouldknow.analysis.core.leakage import TrainingTexts
from shouldknow.analysis.core.records import NO_RELATION, Dataset, Instance
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.ls_backend.models import Model, ModelSpec, load_model
from shouldknow.ls_backend.models.card import Architecture
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.trainer import train

CACHE = Path(__file__).parent / "cache"
_FOLDERS = {Architecture.ENCODER: "conll04-default", Architecture.PA_LSTM: "conll04-pa-lstm"}


def parser(description: str | None, *, steps: bool = False) -> argparse.ArgumentParser:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("shouldknow").setLevel(logging.INFO)
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="the folder that holds conll04/ and xcrowd/")
    if steps:
        arguments.add_argument("--steps", type=int, help="train the CoNLL04 model for only so many steps")
    return arguments


def unseen_in(training: Iterable[Instance], instances: Iterable[Instance]) -> list[Instance]:
    learnt = TrainingTexts.of(training)
    return [instance for instance in instances if not learnt.has_seen(instance)]


def split(data: Path, name: str, *, negatives: bool = False) -> list[Instance]:
    """Dev and test come without the sentences that also occur in train."""
    instances = read_data(data / "conll04" / f"conll04_{name}.json", negatives=negatives).instances
    return list(instances) if name == "train" else unseen_in(split(data, "train"), instances)


def judged(data: Path, items: int | None = None) -> Dataset:
    """Dev with the crowd's judgments, in a fixed shuffled order, so that any first part is a fair sample."""
    dataset = read_data(
        data / "conll04" / "conll04_dev.json", judgments=data / "xcrowd" / "raw_annotations_conll_dev.tsv"
    )
    instances = [i for i in unseen_in(split(data, "train"), dataset.instances) if dataset.judgments_of(i.id)]
    instances.sort(key=lambda instance: stable_fraction("benchmark", instance.id))
    ids = {instance.id for instance in instances[:items]}
    judgments = tuple(judgment for judgment in dataset.judgments if judgment.instance_id in ids)
    return replace(dataset, instances=tuple(instances[:items]), judgments=judgments)


def model(data: Path, architecture: Architecture = Architecture.ENCODER, steps: int | None = None) -> Model:
    return load_model(ModelSpec(source=str(model_folder(data, architecture, steps))))


def model_folder(data: Path, architecture: Architecture = Architecture.ENCODER, steps: int | None = None) -> Path:
    """With `steps`, of a model that is trained for only so long, and never sees dev."""
    folder = CACHE / (f"conll04-{architecture}-{steps}" if steps else _FOLDERS[architecture])
    if not folder.exists():
        options = TrainingOptions(negative_label=NO_RELATION, architecture=architecture, max_steps=steps)
        dev = () if steps else split(data, "dev", negatives=True)
        train(split(data, "train", negatives=True), folder, dev=dev, options=options)
    return folder
