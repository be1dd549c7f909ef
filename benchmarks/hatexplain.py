"""HateXplain as toxic or normal, HateCheck, and two models. The texts are offensive: print none."""

from dataclasses import replace
from pathlib import Path

from benchmarks.conll04 import CACHE
from shouldknow.analysis.core.records import NO_RELATION, Dataset, Instance
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.analysis.stats.sampling import sample_key
from shouldknow.ls_backend.models import ModelSpec
from shouldknow.ls_backend.models.card import Architecture
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.trainer import train

TOXIC, NORMAL = "toxic", "normal"
ENCODER_POSTS = 4000


def split(data: Path, name: str, items: int | None = None) -> Dataset:
    """A fair sample of a split, with hate speech and offensive posts in one class."""
    dataset = read_data(data / "hatexplain" / f"{name}.jsonl")
    dataset = dataset.only(sorted(dataset.instances, key=sample_key)[:items])
    return Dataset(
        tuple(replace(i, label=NORMAL if i.label == NORMAL else TOXIC) for i in dataset.instances),
        tuple(replace(j, label=NORMAL if j.label == NORMAL else TOXIC) for j in dataset.judgments),
    )


def hatecheck(data: Path) -> list[Instance]:
    cases = read_data(data / "hatecheck" / "test.jsonl").instances
    return [replace(case, label=TOXIC if case.label == "hateful" else NORMAL) for case in cases]


def training_part(data: Path, architecture: Architecture) -> Dataset:
    return split(data, "train", ENCODER_POSTS if architecture is Architecture.ENCODER else None)


def model(data: Path, architecture: Architecture) -> ModelSpec:
    """Trained on labels alone: the linear model on all of train, and the default encoder for one pass over a part."""
    folder = CACHE / f"hatexplain-{architecture}"
    if not folder.exists():
        epochs = 1 if architecture is Architecture.ENCODER else None
        options = TrainingOptions(negative_label=NO_RELATION, architecture=architecture, epochs=epochs)
        train(training_part(data, architecture).instances, folder, options=options)
    return ModelSpec(source=str(folder))
