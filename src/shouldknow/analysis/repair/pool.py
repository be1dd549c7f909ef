"""Examples from items that nobody has labelled."""

from collections.abc import Sequence
from dataclasses import replace

from shouldknow.analysis.core.identity import stable_fraction
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.protocols import Classifier, Embed
from shouldknow.analysis.core.records import Dataset, Instance
from shouldknow.analysis.repair.examples import Example, ExampleOrigin
from shouldknow.analysis.rules import collect_rules, label_instances, measure_rules

_MOST_REHEARSED = 2000
_SURE = 0.9
_REHEARSAL_WEIGHT = 0.3
"""Beside 1 for a person's label, which must win where the two pull apart."""


def from_rules(
    dataset: Dataset, pool: Sequence[Instance], *, embed: Embed | None, options: AnalysisOptions
) -> list[Example]:
    """Return the items that a rule covers, each weighted by that rule's confidence."""
    rules = collect_rules(dataset, options).rules if pool else ()
    if not rules:
        return []
    measured = measure_rules(rules, dataset, options=options, embed=embed)
    labels = label_instances(measured, pool, embed=embed, negative_label=options.negative_label)
    return [
        Example(replace(instance, label=given.label), ExampleOrigin.RULE, given.confidence)
        for instance, given in zip(pool, labels, strict=True)
        if given.rule and given.confidence
    ]


def from_model(model: Classifier, pool: Sequence[Instance]) -> list[Example]:
    """Return the model's sure answers on a sample of the pool."""
    sample = sorted(pool, key=lambda instance: stable_fraction("rehearsal", instance.content_key))[:_MOST_REHEARSED]
    return [
        Example(replace(instance, label=model.labels[row.argmax()]), ExampleOrigin.REHEARSAL, _REHEARSAL_WEIGHT)
        for instance, row in zip(sample, model.predict(sample), strict=True)
        if row.max() >= _SURE
    ]
