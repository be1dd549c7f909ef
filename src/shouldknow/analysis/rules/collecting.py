"""The rules that a data set's judgments give."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from shouldknow.analysis.core.records import NO_RELATION, Dataset, Decision, Instance, Judgment, Origin
from shouldknow.analysis.rules.execution import holds
from shouldknow.analysis.rules.forms import Condition
from shouldknow.analysis.rules.highlights import conditions_from_highlights
from shouldknow.analysis.rules.language.parsing import Reading, read_explanation
from shouldknow.analysis.rules.measuring import settled_labels
from shouldknow.analysis.rules.passage import Passage
from shouldknow.analysis.rules.rule import Rule, RuleOrigin, sentence_key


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


def collect_rules(dataset: Dataset, *, highlights: bool = True, negative_label: str = NO_RELATION) -> Collected:
    """A rule for each explanation that fires on its own item and, with `highlights`, for each rationale.

    Judgments that do not count or that a manager overruled give none. Equal rules are merged.
    """
    sources: dict[tuple[str, Condition], list[RuleOrigin]] = defaultdict(list)
    written, settled = [], settled_labels(dataset)
    for judgment in dataset.judgments:
        if judgment.abstains or not judgment.counts:
            continue
        instance, verdicts = dataset.by_id[judgment.instance_id], dataset.verdicts_of(judgment.instance_id)
        found: list[tuple[Condition, str]] = []
        if judgment.why.strip():
            reading = read_explanation(judgment.why, instance)
            written.append(Written(judgment, reading))
            found += [(reading.condition, judgment.why)] if reading.condition and reading.fires else []
        stands = settled.get(instance.id) == judgment.label
        if highlights and stands and judgment.label != negative_label:
            found += [(condition, "") for condition in _highlighted(dataset, instance, judgment)]
        if stands or all(verdict.label is None for verdict in verdicts):
            for condition, why in found:
                key = sentence_key(instance)
                source = RuleOrigin(instance_id=instance.id, sentence=key, annotator=judgment.annotator, why=why)
                sources[judgment.label, condition].append(source)
    rules = (Rule(label=label, condition=form, sources=tuple(found)) for (label, form), found in sources.items())
    return Collected(tuple(rules), tuple(written))


def _highlighted(dataset: Dataset, instance: Instance, judgment: Judgment) -> Iterator[Condition]:
    # An untouched pre-fill holds the model's reasons, not a person's.
    words = frozenset() if judgment.origin is Origin.ACCEPTED else judgment.highlights
    for verdict in dataset.verdicts_of(instance.id):
        if verdict.highlights is not None or verdict.decision is Decision.RATIONALE_WRONG:
            words = verdict.highlights or frozenset()
    if words:
        passage = Passage(instance)
        yield from (c for c in conditions_from_highlights(instance, words) if holds(c, passage))
