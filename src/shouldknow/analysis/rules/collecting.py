"""The rules that a data set's judgments give."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Instance, Judgment, Origin
from shouldknow.analysis.crowd.reference import LabelSource, Missing, overruled, references
from shouldknow.analysis.rules.execution import holds
from shouldknow.analysis.rules.forms import Condition
from shouldknow.analysis.rules.highlights import conditions_from_highlights
from shouldknow.analysis.rules.language.parsing import Reading, read_explanation
from shouldknow.analysis.rules.passage import Passage
from shouldknow.analysis.rules.rule import Rule, RuleOrigin, sentence_key

_VOIDING = (Missing.DISPUTED, Missing.ENTITIES_WRONG)


@dataclass(frozen=True)
class Written:
    """A written explanation, and what became of it."""

    judgment: Judgment
    reading: Reading


@dataclass(frozen=True)
class Collected:
    rules: tuple[Rule, ...]
    """Not yet measured."""
    written: tuple[Written, ...]

    @property
    def failed(self) -> list[Written]:
        return [entry for entry in self.written if not entry.reading.fires]


def collect_rules(dataset: Dataset, options: AnalysisOptions, *, highlights: bool = True) -> Collected:
    """Return a rule for each explanation that fires on its own item and, with `highlights`, for each rationale.

    Judgments that do not count or that a manager overruled give none. Equal rules are merged.
    """
    sources: dict[tuple[str, Condition], list[RuleOrigin]] = defaultdict(list)
    written, by_id = [], references(dataset, options)
    for judgment in dataset.judgments:
        if judgment.abstains or not judgment.counts:
            continue
        instance, reference = dataset.by_id[judgment.instance_id], by_id[judgment.instance_id]
        found: list[tuple[Condition, str]] = []
        if judgment.why.strip():
            reading = read_explanation(judgment.why, instance)
            written.append(Written(judgment, reading))
            found += [(reading.condition, judgment.why)] if reading.condition and reading.fires else []
        stands = reference.label == judgment.label
        if highlights and stands and judgment.label != options.negative_label:
            found += [(condition, "") for condition in _highlighted(dataset, instance, judgment)]
        if stands or not (reference.source is LabelSource.VERDICT or reference.missing in _VOIDING):
            for condition, why in found:
                key = sentence_key(instance)
                source = RuleOrigin(instance_id=instance.id, sentence=key, annotator=judgment.annotator, why=why)
                sources[judgment.label, condition].append(source)
    rules = (Rule(label=label, condition=form, sources=tuple(found)) for (label, form), found in sources.items())
    return Collected(tuple(rules), tuple(written))


def _highlighted(dataset: Dataset, instance: Instance, judgment: Judgment) -> Iterator[Condition]:
    # An untouched pre-fill holds the model's reasons, not a person's.
    words = frozenset() if judgment.origin is Origin.ACCEPTED else judgment.highlights
    if words := overruled(words, dataset.verdicts_of(instance.id), judgment.label):
        passage = Passage(instance)
        yield from (c for c in conditions_from_highlights(instance, words) if holds(c, passage))
