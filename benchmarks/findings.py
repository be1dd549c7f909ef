"""Whether findings catch a shortcut planted in training, and stay silent on a clean model and on shuffled marks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from unittest.mock import patch

from benchmarks import conll04
from benchmarks.conll04 import unseen_in
from benchmarks.explained import explained
from benchmarks.printing import print_table
from shouldknow.analysis.assessment import Assessment, assess
from shouldknow.analysis.core.identity import stable_fraction
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import NO_RELATION, Dataset, Explanation, Instance
from shouldknow.analysis.counterfactuals.edits import Edit, insert_word
from shouldknow.analysis.crowd.aggregation import CrowdSkills
from shouldknow.analysis.findings import Finding, FindingKind
from shouldknow.analysis.findings.search import find
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.analysis.stats.sampling import sample_key
from shouldknow.ls_backend.models import Model, ModelSpec, load_model
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.trainer import train

PLANTS = {
    "meanwhile": "Work_For",
    "indeed": "Live_In",
    "apparently": "OrgBased_In",
    "anyway": "Located_In",
    "notably": "Kill",
}
STEPS, LONGEST, DEV_ITEMS, SHUFFLES = 60, 22, 200, 20
# A sample of 1 keeps the findings' own tests, and spares the overall ones that these tables do not show.
OPTIONS = AnalysisOptions(sample=1)


def dev_set(data: Path) -> Dataset:
    """Every candidate pair of dev, with the crowd's judgments of the related ones."""
    judgments = data / "xcrowd" / "raw_annotations_conll_dev.tsv"
    dataset = read_data(data / "conll04" / "conll04_dev.json", judgments=judgments, negatives=True)
    return restricted(dataset, unseen_in(conll04.split(data, "train"), dataset.instances))


def restricted(dataset: Dataset, instances: Sequence[Instance]) -> Dataset:
    ids = {instance.id for instance in instances}
    return Dataset(tuple(instances), tuple(j for j in dataset.judgments if j.instance_id in ids))


def plant(instance: Instance, word: str) -> Edit:
    return insert_word(instance, word, min(instance.entity_words))


def is_planted(instance: Instance) -> bool:
    return stable_fraction("plant", instance.id) < 0.3


def planted_model(data: Path, word: str) -> Model:
    """The shared model, trained on briefly with the word in three items of ten, which all get the word's class.

    Those are relabelled, since a model that already fits its data ignores a word that merely goes with a class.
    """
    folder = conll04.CACHE / f"planted-{word}"
    if not folder.exists():
        conll04.model(data)
        short = [i for i in conll04.split(data, "train", negatives=True) if len(i.words) <= LONGEST]
        instances = [replace(plant(i, word).instance, label=PLANTS[word]) if is_planted(i) else i for i in short]
        start = conll04.CACHE / "conll04-default"
        train(
            instances,
            folder,
            options=TrainingOptions(negative_label=NO_RELATION, start_from=start, max_steps=STEPS, learning_rate=3e-4),
        )
    return load_model(ModelSpec(source=str(folder)))


def planted_dev(dev: Dataset, word: str) -> Dataset:
    """Related and unrelated pairs, 3 to 2. The word is in three of ten whatever their class, and nobody marks it."""
    pool = sorted(dev.instances, key=sample_key)
    related = [i for i in pool if i.label != NO_RELATION][: DEV_ITEMS * 3 // 5]
    subset = restricted(dev, related + [i for i in pool if i.label == NO_RELATION][: DEV_ITEMS - len(related)])
    edits = {i.id: plant(i, word) for i in subset.instances if is_planted(i)}
    return Dataset(
        tuple(edits[i.id].instance if i.id in edits else i for i in subset.instances),
        tuple(
            replace(j, highlights=edits[j.instance_id].carry(j.highlights)) if j.instance_id in edits else j
            for j in subset.judgments
        ),
    )


def assessed(dataset: Dataset, explanations: Mapping[str, Explanation]) -> list[Assessment]:
    return [
        assess(i, dataset.judgments_of(i.id), explanations[i.id], options=OPTIONS, skills=CrowdSkills())
        for i in dataset.instances
    ]


def findings_of(model: Model, dataset: Dataset) -> tuple[Finding, ...]:
    """Findings never read the weights behind `no_relation`, so those predictions are not explained."""
    labels = [model.labels[column] for column in model.predict(dataset.instances).argmax(axis=1)]
    negative = {i.id: i for i, label in zip(dataset.instances, labels, strict=True) if label == NO_RELATION}
    explanations = explained(model, [i for i in dataset.instances if i.id not in negative])
    explanations |= {id: Explanation(id, NO_RELATION, (0.0,) * len(i.words)) for id, i in negative.items()}
    return find(assessed(dataset, explanations), OPTIONS, model=model).ranked


def planted_rows(data: Path, words: Sequence[str]) -> Iterator[tuple[object, ...]]:
    dev, clean = dev_set(data), conll04.model(data)
    for word in words:
        dataset, cells = planted_dev(dev, word), []
        baited = [i for i in dataset.instances if is_planted(i) and i.label != PLANTS[word]]
        for model in (planted_model(data, word), clean):
            cells.append(f"{(model.predict(baited).argmax(axis=1) == model.labels.index(PLANTS[word])).mean():.0%}")
            found = findings_of(model, dataset)
            about = [(n, f) for n, f in enumerate(found, 1) if f.kind is FindingKind.SPURIOUS and f.words == (word,)]
            cells.append("; ".join(describe(n, f, len(found)) for n, f in about) or f"absent ({len(found)} findings)")
        yield word, PLANTS[word], *cells


def describe(rank: int, finding: Finding, findings: int) -> str:
    moves = ", ".join(f"{e.intervention.value} {e.moved.hits}/{e.moved.items}" for e in finding.effects)
    return f"{rank} of {findings}, {finding.label}, {finding.status.value}, {finding.support} items ({moves})"


def shuffled(dataset: Dataset, seed: int) -> Dataset:
    """Each item's context words change places, the same way for all of its annotators, who therefore still agree."""
    moves = {}
    for instance in dataset.instances:
        context = [p for p in range(len(instance.words)) if p not in instance.entity_words]
        moves[instance.id] = dict(
            zip(context, Random(f"{seed} {instance.id}").sample(context, len(context)), strict=True)
        )
    judgments = (
        replace(j, highlights=frozenset(moves[j.instance_id].get(p, p) for p in j.highlights))
        for j in dataset.judgments
    )
    return replace(dataset, judgments=tuple(judgments))


def shuffled_rows(data: Path) -> Iterator[tuple[object, ...]]:
    dataset = conll04.judged(data)
    explanations = explained(conll04.model(data), dataset.instances)
    for name, versions in (("As marked", [dataset]), ("Shuffled", [shuffled(dataset, n) for n in range(SHUFFLES)])):
        runs = [assessed(version, explanations) for version in versions]
        with patch("shouldknow.analysis.findings.search.marks_are_informative", return_value=True):
            unguarded = [len(find(run, OPTIONS).ranked) for run in runs]
        counts = [len(find(run, OPTIONS).ranked) for run in runs]
        yield name, len(runs), sum(counts) / len(runs), max(counts), sum(unguarded) / len(runs)


def main() -> None:
    parser = conll04.parser(__doc__)
    parser.add_argument("--words", nargs="*", choices=list(PLANTS), default=list(PLANTS))
    arguments = parser.parse_args()
    header = ("Rationales", "Runs", "Findings, mean", "Most", "Mean without the check on the marks")
    print_table(
        ("Word", "Tied to", "Takes the bait", "Planted model", "Takes the bait", "Clean model"),
        planted_rows(arguments.data, arguments.words),
    )
    print_table(header, shuffled_rows(arguments.data))


if __name__ == "__main__":
    main()
