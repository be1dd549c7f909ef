"""Whether findings catch the shortcuts of real models and a faint planted word, and spare a model that is right."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import conll04, hatexplain
from benchmarks.bag_of_words import BagOfWords
from benchmarks.conll04 import CACHE
from benchmarks.hatexplain import NORMAL, TOXIC
from benchmarks.planted import TIED, TrueRule, plant
from benchmarks.printing import print_table
from shouldknow.analysis.assessment import assess_all
from shouldknow.analysis.core.answers import unexplained
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.core.records import Dataset, Explanation, Instance
from shouldknow.analysis.counterfactuals.edits import insert_word
from shouldknow.analysis.crowd.aggregation import CrowdSkills
from shouldknow.analysis.findings import FindingKind, FindingStatus
from shouldknow.analysis.findings.search import Findings, find
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.analysis.repair.options import RepairOptions
from shouldknow.ls_backend.models import ModelSpec, load_model
from shouldknow.ls_backend.models.card import Architecture
from shouldknow.ls_backend.training.repair import repair

OPTIONS = AnalysisOptions()
POSTS, REPAIR_STEPS, PLANTED_RUNS, TRUE_RUNS, WORD, LEARNT = 1000, 120, 10, 20, "zorp", 0.1
GROUPS = "jew muslim moslem islam black white gay women immigrant arab asian refugee trans lesbian christian"
"""For reading the results only."""
Rows = Iterator[Sequence[object]]


def search(model: Classifier, dataset: Dataset, *, highlights: bool) -> Findings:
    """With highlights, a bag of words and the true rule are explained exactly. Other models give only predictions."""
    dataset = dataset if highlights else Dataset(dataset.instances)
    exact = highlights and isinstance(model, BagOfWords | TrueRule)
    said = model.explain(dataset.instances) if exact else predictions(model, dataset.instances)
    return find(assess_all(dataset, said, options=OPTIONS, skills=CrowdSkills()), OPTIONS, model=model)


def predictions(model: Classifier, instances: Sequence[Instance]) -> Mapping[str, Explanation]:
    return {i.id: replace(said, model=getattr(model, "version", "")) for i, said in unexplained(model, instances)}


def row(name: str, model: Classifier, dataset: Dataset, kind: FindingKind, label: str | None = None) -> Rows:
    for highlights in (True, False) if dataset.has_highlights else (False,):
        found = search(model, dataset, highlights=highlights)
        about = [(n, f) for n, f in enumerate(found.ranked, 1) if f.kind is kind and label in (None, f.label)]
        cells: list[object] = ["absent", None, None]
        for rank, finding in about[:1]:
            cost, names = finding.excess_errors, [w for w in finding.words if w.removesuffix("s") in GROUPS.split()]
            cells = [
                f"{rank} of {len(found.ranked)}, {finding.status}",
                cost and f"{cost.value:.0f} ({cost.interval.low:.0f} to {cost.interval.high:.0f})",
                f"{', '.join(names)} (of {len(finding.words)})" if finding.words else None,
            ]
        yield name, "yes" if highlights else "no", kind, *cells, found.accounted_for, found.probes


def real(data: Path) -> Rows:
    val = hatexplain.split(data, "val", POSTS)
    bag = BagOfWords(hatexplain.split(data, "train").instances)
    yield from row("Bag of words, HateXplain", bag, val, FindingKind.WORD_ALONE, TOXIC)
    linear = load_model(hatexplain.model(data, Architecture.LINEAR))
    yield from row("Linear model, HateXplain", linear, val, FindingKind.WORD_ALONE, TOXIC)
    bag = BagOfWords(read_data(data / "arts" / "rest_train.jsonl").instances)
    yield from row("Bag of words, ARTS", bag, read_data(data / "arts" / "rest_test.jsonl"), FindingKind.OTHER_TARGET)
    bag = BagOfWords(read_data(data / "imdb" / "train_rationales.jsonl").instances)
    yield from row("Bag of words, IMDb", bag, read_data(data / "imdb" / "test_original.jsonl"), FindingKind.NEGATION)
    yield from row("The same, SST", bag, read_data(data / "multi-annotator" / "sst.jsonl"), FindingKind.NEGATION)


def real_encoder(data: Path) -> Rows:
    model, val = load_model(hatexplain.model(data, Architecture.ENCODER)), hatexplain.split(data, "val", POSTS)
    yield from row("Encoder, HateXplain", model, val, FindingKind.WORD_ALONE, TOXIC)


def repaired(data: Path, architecture: Architecture, *, control: bool) -> Rows:
    """Repair from the model's own training posts. Predictions stand in for explanations, to save their cost."""
    from sklearn.metrics import f1_score

    earlier, part = hatexplain.model(data, architecture), hatexplain.training_part(data, architecture)
    specs, test, cases = {"Before": earlier}, hatexplain.split(data, "test").instances, hatexplain.hatecheck(data)
    steps = REPAIR_STEPS if architecture is Architecture.ENCODER else None
    for name, copies in {"Repaired": True, **({"Without counter-examples": False} if control else {})}.items():
        if not (folder := CACHE / f"hatexplain-{architecture}-repaired-{copies}").exists():
            known = predictions(load_model(earlier), part.instances) if copies else {}
            options = RepairOptions(counter_examples=copies, max_steps=steps)
            repair(part, folder, earlier=earlier, options=options, analysis=OPTIONS, explanations=known)
        specs[name] = ModelSpec(source=str(folder))
    hateful = np.array([case.label == TOXIC for case in cases])
    for name, spec in specs.items():
        model = load_model(spec)
        on_test, on_cases = (np.array(model.labels)[model.predict(items).argmax(axis=1)] for items in (test, cases))
        f1 = 100 * f1_score([post.label for post in test], on_test, average="macro")
        rates = (f"{(on_cases[side] == TOXIC).mean():.1%}" for side in (~hateful, hateful))
        yield architecture, name, *rates, f"{f1:.1f}"


def planted(data: Path) -> Rows:
    train, val = hatexplain.split(data, "train"), hatexplain.split(data, "val", POSTS)
    results: dict[tuple[str, str], list[tuple[bool, bool, bool]]] = {}
    for seed in range(PLANTED_RUNS):
        label = (TOXIC, NORMAL)[seed % 2]
        model = BagOfWords(plant(train, WORD, label, tied=TIED, seed=seed).instances)
        others, column = [i for i in val.instances if i.label != label], model.labels.index(label)
        baited = model.predict([insert_word(instance, WORD, 0).instance for instance in others])
        if (baited - model.predict(others))[:, column].mean() < LEARNT:
            continue
        for name, tied in (("Any class", None), ("85% tied, as in training", TIED)):
            for highlights in (True, False):
                first = search(model, plant(val, WORD, label, tied=tied, seed=seed), highlights=highlights).ranked[:3]
                about = [finding for finding in first if WORD in finding.words]
                confirmed = any(finding.status is FindingStatus.CONFIRMED for finding in about)
                outcome = bool(about), confirmed, any(WORD in finding.claim for finding in about)
                results.setdefault((name, "yes" if highlights else "no"), []).append(outcome)
    for key, outcomes in results.items():
        yield *key, len(outcomes), *np.sum(outcomes, axis=0).tolist()


def true_rule(_: Path) -> Rows:
    model = TrueRule()
    for noise in (0.0, 0.1):
        for highlights in (True, False):
            runs = (
                search(model, model.data(600, noise=noise, seed=n), highlights=highlights) for n in range(TRUE_RUNS)
            )
            yield f"{noise:.0%}", "yes" if highlights else "no", TRUE_RUNS, sum(bool(found.causes) for found in runs)


_FOUND = ("Model and data", "Highlights", "Kind", "Rank", "Excess errors", "Groups named", "Errors covered", "Probes")
_REPAIRED = ("Model", "", "Harmless cases called toxic", "Hateful cases caught", "Macro-F1 on test")
TABLES: dict[str, tuple[Sequence[str], Callable[[Path], Rows]]] = {
    "real": (_FOUND, real),
    "encoder": (_FOUND, real_encoder),
    "repair": (_REPAIRED, lambda data: repaired(data, Architecture.LINEAR, control=True)),
    "encoder-repair": (_REPAIRED, lambda data: repaired(data, Architecture.ENCODER, control=False)),
    "planted": (("In the diagnosed posts", "Highlights", "Runs", "In the first three", "Confirmed", "Quoted"), planted),
    "true-rule": (("Wrong labels", "Highlights", "Runs", "With a confirmed finding"), true_rule),
}


def main() -> None:
    parser = conll04.parser(__doc__)
    parser.add_argument("--tables", nargs="*", choices=list(TABLES), default=list(TABLES))
    arguments = parser.parse_args()
    for name in arguments.tables:
        header, rows = TABLES[name]
        print_table(header, rows(arguments.data))


if __name__ == "__main__":
    main()
