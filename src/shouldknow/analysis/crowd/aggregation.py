"""Several judgments of one instance, combined into one label and one rationale."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from heapq import nsmallest
from itertools import chain
from operator import attrgetter

from pydantic import BaseModel

from shouldknow.analysis.core.options import Aggregation, AnalysisOptions
from shouldknow.analysis.core.packing import POSITIONS, SEVERAL_POSITIONS, Slotted, packed
from shouldknow.analysis.core.records import ABSTENTIONS, ENTITIES_WRONG, Dataset, Decision, Judgment, Origin, Verdict
from shouldknow.analysis.crowd.skills import Skills, fit_skills
from shouldknow.analysis.stats.sampling import panel, sample_key

ITEMS_FOR_SKILL = 1000
_TIE = 1e-6
_ANNOTATOR = attrgetter("annotator")
_MARKED, _UNMARKED = "marked", "unmarked"


class CrowdSkills(BaseModel):
    labels: Skills = Skills()
    words: Skills = Skills()


@packed(rationale=POSITIONS, rationales=SEVERAL_POSITIONS)
@dataclass(frozen=True, slots=True)
class Consensus(Slotted):
    top_labels: tuple[str, ...]
    """The labels that came first, in alphabetical order. More than one is a tie."""
    votes: Mapping[str, int]
    rationale: frozenset[int]
    rationales: tuple[frozenset[int], ...]
    """The individual rationales behind `rationale`."""
    entities_wrong: int = 0
    corrected_label: bool = False

    @property
    def label(self) -> str | None:
        return self.top_labels[0] if len(self.top_labels) == 1 else None

    @property
    def marked_by_anyone(self) -> frozenset[int]:
        return self.rationale.union(*self.rationales)


def voting(judgments: Iterable[Judgment]) -> list[Judgment]:
    """Return the judgments that enter the scores, in an order that does not depend on the rows'."""
    kept = [judgment for judgment in judgments if judgment.counts and judgment.label not in ABSTENTIONS]
    if len(set(map(_ANNOTATOR, kept))) == len(kept):
        return sorted(kept, key=_ANNOTATOR)
    return sorted(kept, key=lambda j: (j.annotator, j.label, sorted(j.highlights)))


def has_own_rationale(judgment: Judgment, options: AnalysisOptions) -> bool:
    """Return whether a judgment's words are evidence. An untouched pre-fill only repeats the model's."""
    return options.count_accepted or judgment.origin is not Origin.ACCEPTED


def fit_crowd_skills(dataset: Dataset, options: AnalysisOptions) -> CrowdSkills:
    """Fit each annotator's skill on labels and on words, if the aggregation weighs by skill."""
    if options.aggregation is not Aggregation.SKILL:
        return CrowdSkills()
    judgments = voting(dataset.judgments)
    readers = [judgment for judgment in judgments if has_own_rationale(judgment, options)]
    sample = _items_of_each(dataset, readers)
    return CrowdSkills(
        labels=fit_skills((j.instance_id, j.annotator, j.label) for j in judgments),
        words=fit_skills(
            (f"{position} {j.instance_id}", j.annotator, _MARKED if position in j.highlights else _UNMARKED)
            for j in readers
            if j.instance_id in sample
            for position in range(dataset.by_id[j.instance_id].word_count)
        ),
    )


def _items_of_each(dataset: Dataset, judgments: Iterable[Judgment]) -> set[str]:
    """Return the ids of a sample that has all of each annotator's items, up to `ITEMS_FOR_SKILL`."""
    judged = defaultdict(list)
    for judgment in judgments:
        judged[judgment.annotator].append(dataset.by_id[judgment.instance_id])
    return {instance.id for own in judged.values() for instance in nsmallest(ITEMS_FOR_SKILL, own, key=sample_key)}


def aggregate(
    judgments: Sequence[Judgment],
    *,
    options: AnalysisOptions,
    skills: CrowdSkills,
    verdicts: Sequence[Verdict] = (),
) -> Consensus:
    """Combine the judgments of one instance. A manager's verdicts override the crowd."""
    voters = voting(judgments)
    votes, top_labels = _vote(voters, options, skills)
    corrected = next((v.label for v in reversed(verdicts) if v.label is not None), None)
    if corrected is not None:
        top_labels = (corrected,)
    readers = _readers(voters, top_labels, options)
    if any(verdict.decision is Decision.LABEL_WRONG and verdict.label for verdict in verdicts):
        # The words that were marked for the wrong label go with it.
        readers = [judgment for judgment in readers if judgment.label == corrected]
    consensus = Consensus(
        top_labels=top_labels,
        votes=votes,
        rationale=_rationale(readers, options.aggregation, skills.words),
        rationales=tuple(judgment.highlights for judgment in readers),
        entities_wrong=sum(j.counts and j.label == ENTITIES_WRONG for j in judgments),
        corrected_label=corrected is not None,
    )
    words = next((v.highlights for v in reversed(since_relabelled(verdicts)) if v.highlights is not None), None)
    if corrected == options.negative_label:
        words = frozenset()
    return consensus if words is None else replace(consensus, rationale=words, rationales=(words,))


def since_relabelled(verdicts: Sequence[Verdict]) -> Sequence[Verdict]:
    """Return the verdicts from the last one that changed the label. The words of earlier ones were for another."""
    start, label = 0, None
    for position, verdict in enumerate(verdicts):
        if verdict.decision is Decision.LABEL_WRONG and verdict.label not in (None, label):
            start = position
        label = verdict.label or label
    return verdicts[start:]


def crowd_label(voters: Sequence[Judgment], options: AnalysisOptions, skills: CrowdSkills) -> str | None:
    """Return the label that wins the vote, or None for a tie."""
    top_labels = _vote(voters, options, skills)[1]
    return top_labels[0] if len(top_labels) == 1 else None


def leave_one_out(
    judgments: Sequence[Judgment], consensus: Consensus, options: AnalysisOptions, skills: CrowdSkills
) -> list[tuple[frozenset[int], frozenset[int]]]:
    """Return each rationale behind `consensus` with the aggregate of the others. Empty unless there are several."""
    readers = _readers(voting(judgments), consensus.top_labels, options) if len(consensus.rationales) > 1 else []
    return [
        (own.highlights, _rationale(readers[:n] + readers[n + 1 :], options.aggregation, skills.words))
        for n, own in panel(list(enumerate(readers)))
    ]


def _readers(voters: Sequence[Judgment], top_labels: Sequence[str], options: AnalysisOptions) -> list[Judgment]:
    return [j for j in voters if has_own_rationale(j, options) and (j.label in top_labels or not options.winners_only)]


def _vote(
    voters: Sequence[Judgment], options: AnalysisOptions, skills: CrowdSkills
) -> tuple[Mapping[str, int], tuple[str, ...]]:
    votes, top_labels = _count(*sorted([judgment.label for judgment in voters]))
    if len(votes) > 1 and options.aggregation is Aggregation.SKILL:
        return votes, _top_labels(skills.labels.scores((j.annotator, j.label) for j in voters))
    return votes, top_labels


@lru_cache(4096)
def _count(*labels: str) -> tuple[Mapping[str, int], tuple[str, ...]]:
    """Return the votes and the labels that have most. Items with the same votes share one count."""
    votes = dict(Counter(labels))
    return votes, _top_labels(votes)


def _top_labels(scores: Mapping[str, float]) -> tuple[str, ...]:
    best = max(scores.values(), default=0)
    return tuple(sorted(label for label, score in scores.items() if best - score < _TIE))


def _rationale(readers: Sequence[Judgment], method: Aggregation, skills: Skills) -> frozenset[int]:
    if not readers:
        return frozenset()
    marks = Counter(chain(*[judgment.highlights for judgment in readers]))
    if method is Aggregation.UNION:
        return frozenset(marks)
    if method is Aggregation.MAJORITY:
        half = len(readers) // 2
        return frozenset([position for position, count in marks.items() if count > half])

    def wins(position: int) -> bool:
        answers = ((j.annotator, _MARKED if position in j.highlights else _UNMARKED) for j in readers)
        return _top_labels(skills.scores(answers)) == (_MARKED,)

    return frozenset(filter(wins, marks))
