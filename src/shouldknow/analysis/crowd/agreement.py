"""How far annotators agree: with each other, with the gold labels, and with an expert."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import chain, combinations
from math import fsum
from operator import attrgetter, itemgetter
from typing import Any

from shouldknow.analysis.core.errors import unknown_name
from shouldknow.analysis.core.options import AnalysisOptions, Unit
from shouldknow.analysis.core.records import Dataset, Instance, Judgment
from shouldknow.analysis.crowd.aggregation import aggregate, crowd_label, fit_crowd_skills, has_own_rationale, voting
from shouldknow.analysis.crowd.annotators import AnnotatorFigures, annotator_figures
from shouldknow.analysis.metrics.classification import micro_scores
from shouldknow.analysis.metrics.overlap import Overlap, mean, pairwise_f1
from shouldknow.analysis.metrics.units import has_sentences, sentence_numbers, units_marked
from shouldknow.analysis.stats.sampling import panel

_SHARED_ITEMS = 5
"""Two annotators need this many items in common for a κ on labels."""

Judged = Sequence[tuple[Instance, list[Judgment]]]


@dataclass(frozen=True)
class AgreementScores:
    """The crowd's combined answers against a reference."""

    items: int
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True)
class ExpertComparison:
    name: str
    labels: AgreementScores
    words: AgreementScores


@dataclass(frozen=True)
class Agreement:
    items: int
    annotators: int
    judgments: int
    words: int
    words_any: int
    words_all: int
    label_alpha: float | None
    word_alpha: float | None
    label_kappa: float | None
    word_kappa: float | None
    pairwise_f1: float | None
    sentence_alpha: float | None
    """This and the next two are over texts of several sentences, and None where there are few of those."""
    sentence_kappa: float | None
    sentence_f1: float | None
    ties: int
    abstentions: int
    not_counted: int
    gold: AgreementScores | None
    expert: ExpertComparison | None
    by_annotator: list[AnnotatorFigures]


def measure_agreement(dataset: Dataset, options: AnalysisOptions | None = None) -> Agreement:
    """Measure the agreement of the judgments as people made them, before any verdict."""
    options = options or AnalysisOptions()
    judged = [(i, voters) for i in dataset.instances if (voters := voting(dataset.judgments_of(i.id)))]
    read = [instance for instance, voters in judged if any(has_own_rationale(j, options) for j in voters)]
    words, sentences = _Marks(), _Marks()
    by_sentence = options.unit is Unit.SENTENCE or has_sentences(read)
    for instance, voters in judged:
        if readers := [judgment for judgment in voters if has_own_rationale(judgment, options)]:
            names, marks = [j.annotator for j in readers], [j.highlights for j in readers]
            words.add(instance.word_count, names, marks)
            if by_sentence and (last := sentence_numbers(instance)[-1]):
                sentences.add(last + 1, names, [units_marked(instance, own, Unit.SENTENCE) for own in marks])
    skills = fit_crowd_skills(dataset, options)
    labels = [crowd_label(voters, options, skills) for _, voters in judged]
    known = (dataset.known_label(instance.id) for instance, _ in judged)
    gold = [pair for pair in zip(known, labels, strict=True) if pair[0] is not None]
    return Agreement(
        items=len(judged),
        annotators=len({j.annotator for _, voters in judged for j in voters}),
        judgments=sum(len(voters) for _, voters in judged),
        words=sum(instance.word_count for instance, _ in judged),
        words_any=words.by_anyone,
        words_all=words.by_all,
        label_alpha=_label_alpha(judged),
        word_alpha=words.alpha(),
        label_kappa=_label_kappa(judged),
        word_kappa=words.kappa(),
        pairwise_f1=mean(words.f1),
        sentence_alpha=sentences.alpha(),
        sentence_kappa=sentences.kappa(),
        sentence_f1=mean(sentences.f1),
        ties=labels.count(None),
        abstentions=sum(j.counts and j.abstains for j in dataset.judgments),
        not_counted=sum(not j.counts for j in dataset.judgments),
        gold=_compare_labels(gold, options.negative_label) if gold else None,
        expert=_against_expert(dataset, options.expert, options) if options.expert else None,
        by_annotator=annotator_figures(dataset),
    )


class _Marks:
    """What the annotators marked, in words or in sentences, summed up an item at a time."""

    def __init__(self) -> None:
        self.by_anyone, self.by_all, self.f1 = 0, 0, array("d")
        self._units: dict[tuple[int, int], int] = defaultdict(int)
        self._pairs: dict[tuple[str, str], list[int]] = defaultdict(lambda: [0, 0, 0, 0])

    def add(self, size: int, names: Sequence[str], marks: Sequence[frozenset[int]]) -> None:
        """Count an item of `size` units, with its annotators and the units that each of them marked."""
        times, people = list(Counter(chain(*marks)).values()), len(marks)
        self.by_anyone += len(times)
        self.by_all += times.count(people)
        self._units[0, people] += size - len(times)
        for marked in set(times):
            self._units[marked, people - marked] += times.count(marked)
        if (f1 := pairwise_f1(marks)) is not None:
            self.f1.append(f1)
        for (first, a), (second, b) in combinations(panel(list(zip(names, marks, strict=True)), itemgetter(0)), 2):
            sums = self._pairs[first, second]
            sums[0] += len(a & b)
            sums[1] += len(a)
            sums[2] += len(b)
            sums[3] += size

    def alpha(self) -> float | None:
        return _alpha((dict(enumerate(counts)), times) for counts, times in self._units.items())

    def kappa(self) -> float | None:
        return _mean_kappa(
            {(True, True): both, (True, False): a - both, (False, True): b - both, (False, False): size - a - b + both}
            for both, a, b, size in self._pairs.values()
        )


def _alpha(units: Iterable[tuple[Mapping[Any, int], int]]) -> float | None:
    """Return Krippendorff's nominal α, from each unit's count of every answer and how many units are like it.

    The `krippendorff` package builds a table of labels by labels for each unit, which takes gigabytes for 300 labels.
    """
    totals: Counter[Any] = Counter()
    disagreements = []
    for counts, times in units:
        if (answers := sum(counts.values())) > 1:
            totals.update({value: count * times for value, count in counts.items()})
            disagreements.append(times * _unlike_pairs(counts) / (answers - 1))
    by_chance = _unlike_pairs(totals)
    return 1 - (totals.total() - 1) * fsum(disagreements) / by_chance if by_chance else None


def _unlike_pairs(counts: Mapping[Any, int]) -> int:
    return sum(counts.values()) ** 2 - sum(count**2 for count in counts.values())


def _label_alpha(judged: Judged) -> float | None:
    answers = Counter(tuple([judgment.label for judgment in voters]) for _, voters in judged)
    return _alpha((Counter(labels), times) for labels, times in answers.items())


def _mean_kappa(tables: Iterable[Mapping[tuple[object, object], int]]) -> float | None:
    """Return Cohen's κ for each pair of annotators, averaged by how much the pair has in common."""
    weighted = []
    for table in tables:
        total = sum(table.values())
        first: Counter[object] = Counter()
        second: Counter[object] = Counter()
        for (a, b), count in table.items():
            first[a] += count
            second[b] += count
        chance = sum(first[answer] * second[answer] for answer in first) / total**2
        observed = sum(count for (a, b), count in table.items() if a == b) / total
        if chance < 1:
            weighted.append(((observed - chance) / (1 - chance), total))
    return fsum(k * n for k, n in weighted) / sum(n for _, n in weighted) if weighted else None


def _label_kappa(judged: Judged) -> float | None:
    tables: dict[tuple[str, str], Counter[tuple[object, object]]] = defaultdict(Counter)
    for _, voters in judged:
        for a, b in combinations(panel(voters, attrgetter("annotator")), 2):
            tables[a.annotator, b.annotator][a.label, b.label] += 1
    return _mean_kappa(table for table in tables.values() if table.total() >= _SHARED_ITEMS)


def _compare_labels(pairs: Sequence[tuple[str | None, str | None]], negative: str) -> AgreementScores:
    """Micro scores over the positive classes. A tie is no answer: it costs recall, not precision."""
    if not pairs:
        return AgreementScores(0, None, None, None)
    references, answers = zip(*pairs, strict=True)
    return AgreementScores(*astuple(micro_scores(references, answers, negative_label=negative)))


def _against_expert(dataset: Dataset, name: str, options: AnalysisOptions) -> ExpertComparison:
    names = sorted({judgment.annotator for judgment in dataset.judgments})
    if name not in names:
        raise unknown_name("annotator", name, names)
    crowd = replace(dataset, judgments=tuple(j for j in dataset.judgments if j.annotator != name))
    skills = fit_crowd_skills(crowd, options)
    labels, words = [], []
    for own in dataset.judgments:
        if own.annotator != name or own.abstains:
            continue
        consensus = aggregate(crowd.judgments_of(own.instance_id), options=options, skills=skills)
        if consensus.votes:
            labels.append((own.label, consensus.label))
        if consensus.rationales and own.highlights:
            words.append(Overlap.of(own.highlights, consensus.rationale))
    means = (mean(getattr(scores, figure) for scores in words) for figure in ("precision", "recall", "f1"))
    return ExpertComparison(name, _compare_labels(labels, options.negative_label), AgreementScores(len(words), *means))
