"""The models and sentences on which explainers are compared. No sentence is in both parts."""

from collections.abc import Iterable
from pathlib import Path

from benchmarks import conll04
from shouldknow.analysis.core.identity import stable_fraction
from shouldknow.analysis.core.records import NO_RELATION, Dataset, Instance
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.ls_backend.models import Model, ModelSpec, load_model

SENTENCES = 50
SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def one_for_each_text(instances: Iterable[Instance]) -> list[Instance]:
    first: dict[str, Instance] = {}
    for instance in instances:
        first.setdefault(instance.text, instance)
    return list(first.values())


def relations(data: Path, count: int = SENTENCES, *, tuning: bool = False) -> tuple[Model, Dataset]:
    """Return the default encoder, and judged pairs of dev for which it predicts a relation."""
    model, dataset = conll04.model(data), conll04.judged(data)
    instances = one_for_each_text(dataset.instances)
    labels = model.predict(instances).argmax(axis=1)
    related = [i for i, label in zip(instances, labels, strict=True) if model.labels[label] != NO_RELATION]
    return model, dataset.only(related[:: -1 if tuning else 1][:count])


def sentiment_model() -> Model:
    return load_model(ModelSpec(source=SENTIMENT, rename={"NEGATIVE": "negative", "POSITIVE": "positive"}))


def sentiments(data: Path, count: int = SENTENCES, *, tuning: bool = False) -> tuple[Model, Dataset]:
    """Return DistilBERT, and judged sentences of SST."""
    dataset = read_data(data / "multi-annotator" / "sst.jsonl")
    judged = one_for_each_text(i for i in dataset.instances if dataset.judgments_of(i.id))
    judged.sort(key=lambda instance: stable_fraction("benchmark", instance.id), reverse=tuning)
    return sentiment_model(), dataset.only(judged[:count])
