"""HateXplain as toxic or normal, HateCheck's harmless cases, and two models. The texts are offensive: print none."""

from dataclasses import replace
from pathlib import Path

from benchmarks.conll04 import CACHE
from shouldknow.analysis.core.records import NO_RELATION, Dataset, Instance
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.analysis.stats.sampling import sample_key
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


def harmless(data: Path) -> list[Instance]:
    return [i for i in read_data(data / "hatecheck" / "test.jsonl").instances if i.label == "non-hateful"]


def encoder(data: Path) -> Path:
    """The default encoder after one pass over a part of train."""
    folder = CACHE / "hatexplain-encoder"
    if not folder.exists():
        options = TrainingOptions(negative_label=NO_RELATION, epochs=1)
        train(split(data, "train", ENCODER_POSTS).instances, folder, options=options)
    return folder
