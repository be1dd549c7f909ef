"""Reading the bundled samples from their marked-up text files."""

import re
from dataclasses import replace
from pathlib import Path

from shouldknow.analysis.core.records import NO_RELATION, Dataset, Instance, Judgment, Span
from shouldknow.analysis.core.text import instance_from_text, words_in

FOLDER = Path(__file__).parent
PROJECT_FILE = FOLDER / "project.yaml"
REVIEWS_FILE = FOLDER / "reviews.yaml"
ANNOTATORS = ("model-labelled (brief)", "model-labelled (thorough)")

_MARK = re.compile(r"<(?P<role>[so]):(?P<type>\w+)>(?P<name>.*?)</[so]>|\[(?P<cue>.*?)\]|\{(?P<extra>.*?)\}")


def training_sample() -> Dataset:
    """Return sentences in which "reportedly" goes with `founded` and nothing else: the planted shortcut."""
    return _read("train")


def work_sample() -> Dataset:
    """Return sentences to annotate. Every second one comes with judgments, so that there are flags to review."""
    return _half_judged(_read("work"))


def evaluation_sample() -> Dataset:
    """Return judged sentences that nothing trains on. Many have "reportedly", whatever their label."""
    return _read("evaluation")


def pool_sample() -> Dataset:
    """Return sentences for later rounds, without their labels."""
    return Dataset(tuple(replace(instance, label=None) for instance in _read("pool").instances))


def misled(work: Dataset) -> list[Instance]:
    """Return the unjudged sentences in which "reportedly" suggests `founded`, though the answer is `works_for`."""
    return [
        instance
        for instance in work.instances
        if "reportedly" in instance.words and instance.label == "works_for" and not work.judgments_of(instance.id)
    ]


def review_sample() -> Dataset:
    """Return reviews to classify as positive or negative. Every second one comes with judgments."""
    return _half_judged(_read("reviews"))


def _half_judged(dataset: Dataset) -> Dataset:
    judged = {instance.id for instance in dataset.instances[::2]}
    return replace(dataset, judgments=tuple(j for j in dataset.judgments if j.instance_id in judged))


def _read(name: str) -> Dataset:
    lines = (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    items = [line for line in lines if line.strip() and not line.startswith("#")]
    parsed = [_parse(f"{name}-{number}", line) for number, line in enumerate(items, 1)]
    return Dataset(tuple(instance for instance, _ in parsed), tuple(j for _, judgments in parsed for j in judgments))


def _parse(id: str, line: str) -> tuple[Instance, list[Judgment]]:
    label, marked = line.split(" | ", 1)
    text, read_to, entities = "", 0, {}
    spans: dict[str, list[Span]] = {"cue": [], "extra": []}
    for mark in _MARK.finditer(marked):
        text += marked[read_to : mark.start()]
        start, read_to = len(text), mark.end()
        text += mark["name"] or mark["cue"] or mark["extra"]
        if mark["role"]:
            entities[mark["role"]] = (start, len(text), mark["type"])
        else:
            spans["cue" if mark["cue"] else "extra"].append((start, len(text)))
    instance = instance_from_text(
        id, text + marked[read_to:], subject=entities.get("s"), object=entities.get("o"), label=label
    )
    brief = frozenset() if label == NO_RELATION else words_in(instance, spans["cue"]) | instance.entity_words
    rationales = (brief, brief | words_in(instance, spans["extra"]))
    return instance, [Judgment(id, name, label, words) for name, words in zip(ANNOTATORS, rationales, strict=True)]
