"""Whether findings catch the shortcuts of real models and a faint planted word, and spare a model that is right."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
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
from shouldknow.analysis.learning.curve.draws import paired_difference
from shouldknow.analysis.learning.curve.records import in_points
from shouldknow.analysis.repair.options import RepairOptions
from shouldknow.analysis.stats.bootstrap import Estimate, ratio_draws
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


def repaired_model(data: Path, architecture: Architecture, seed: int, *, copies: bool) -> ModelSpec:
    """Repair from the model's own training posts. Predictions stand in for explanations, to save their cost."""
    if not (folder := CACHE / f"hatexplain-{architecture}-repaired-{copies}-{seed}").exists():
        earlier, part = hatexplain.model(data, architecture), hatexplain.training_part(data, architecture)
        known = predictions(load_model(earlier), part.instances) if copies else {}
        steps = REPAIR_STEPS if architecture is Architecture.ENCODER else None
        options = RepairOptions(counter_examples=copies, max_steps=steps, seed=seed)
        repair(part, folder, earlier=earlier, options=options, analysis=OPTIONS, explanations=known)
    return ModelSpec(source=str(folder))


def toxicity_draws(spec: ModelSpec, test: Sequence[Instance], cases: Sequence[Instance]) -> np.ndarray:
    """Return bootstrap draws of the shares of harmless and of hateful cases called toxic, and of macro-F1 on test."""
    if not (file := Path(spec.source).with_suffix(".answers.npy")).exists():
        model = load_model(spec)
        np.save(file, model.predict([*test, *cases]).argmax(axis=1) == model.labels.index(TOXIC))
    items = [*test, *cases]
    said, toxic = np.load(file), np.array([item.label == TOXIC for item in items])
    rates = np.array([(said & side, side) for side in (~toxic, toxic)], float).transpose(2, 0, 1)
    f1 = np.array([(2 * (s & t), 1 * s + t) for s, t in ((said, toxic), (~said, ~toxic))], float).transpose(2, 0, 1)
    on_cases = ratio_draws(rates[len(test) :], [case.group_key for case in cases])
    return np.vstack([on_cases, ratio_draws(f1[: len(test)], [post.group_key for post in test]).mean(axis=0)])


def repaired(data: Path, architecture: Architecture, seeds: int, *, control: bool) -> Rows:
    """With one seed, the intervals are over the texts alone."""
    test, cases = hatexplain.split(data, "test").instances, hatexplain.hatecheck(data)
    before = toxicity_draws(hatexplain.model(data, architecture), test, cases)
    yield architecture, "Before", *(f"{100 * value:.1f}" for value in before[:, 0])
    for name, copies in {"Repaired": True, **({"Without counter-examples": False} if control else {})}.items():
        specs = (repaired_model(data, architecture, seed, copies=copies) for seed in range(seeds))
        after = np.stack([toxicity_draws(spec, test, cases) for spec in specs], axis=1)
        changes = (
            paired_difference(change, same_test=True) if seeds > 1 else Estimate.of(change[0])
            for change in after - before[:, None]
        )
        scores = 100 * after[:, :, 0].mean(axis=1)
        yield architecture, name, *(f"{s:.1f}, {in_points(c)}" for s, c in zip(scores, changes, strict=True))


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
TABLES: dict[str, tuple[Sequence[str], Callable[..., Rows]]] = {
    "real": (_FOUND, real),
    "encoder": (_FOUND, real_encoder),
    "repair": (_REPAIRED, partial(repaired, architecture=Architecture.LINEAR, control=True)),
    "encoder-repair": (_REPAIRED, partial(repaired, architecture=Architecture.ENCODER, control=False)),
    "planted": (("In the diagnosed posts", "Highlights", "Runs", "In the first three", "Confirmed", "Quoted"), planted),
    "true-rule": (("Wrong labels", "Highlights", "Runs", "With a confirmed finding"), true_rule),
}


def main() -> None:
    parser = conll04.parser(__doc__)
    parser.add_argument("--tables", nargs="*", choices=list(TABLES), default=list(TABLES))
    parser.add_argument("--seeds", type=int, default=1, help="of each repair")
    arguments = parser.parse_args()
    for name in arguments.tables:
        header, rows = TABLES[name]
        settings = {"seeds": arguments.seeds} if header is _REPAIRED else {}
        print_table(header, rows(arguments.data, **settings))


if __name__ == "__main__":
    main()
