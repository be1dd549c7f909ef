"""Each rule's coverage, precision and conflicts on a data set."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.protocols import Embed
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.crowd.reference import references
from shouldknow.analysis.rules.labelling import THRESHOLD, Matcher
from shouldknow.analysis.rules.rule import Rule, Tally, sentence_keys


def measure_rules(
    rules: Sequence[Rule],
    *datasets: Dataset,
    options: AnalysisOptions,
    embed: Embed | None = None,
    threshold: float = THRESHOLD,
) -> list[Rule]:
    """Return the rules with new tallies. None is matched to its own sentence, and a repeated item counts once."""
    items = {}
    for dataset in datasets:
        by_id = references(dataset, options)
        for instance in dataset.instances:
            if (label := by_id[instance.id].label) or instance.content_key not in items:
                items[instance.content_key] = instance, label
    matches = Matcher(rules, embed=embed, threshold=threshold).match_all([instance for instance, _ in items.values()])
    counts: dict[tuple[int, bool], Counter[str]] = defaultdict(Counter)
    for (instance, label), found in zip(items.values(), matches, strict=True):
        own = sentence_keys(instance) if found else ()
        found = [match for match in found if match.rule.sources[0].sentence not in own]
        given = {match.rule.label for match in found}
        given_exactly = {match.rule.label for match in found if match.score == 1}
        for match in found:
            exact = match.score == 1
            counts[id(match.rule), exact].update(
                covered=1,
                labelled=int(label is not None),
                right=int(label == match.rule.label),
                conflicts=int(len(given_exactly if exact else given) > 1),
            )
    met_negatives = any(label == options.negative_label for _, label in items.values())
    tallies = ({"exact": Tally(**counts[id(r), True]), "soft": Tally(**counts[id(r), False])} for r in rules)
    return [
        rule.model_copy(update={**tally, "met_negatives": met_negatives})
        for rule, tally in zip(rules, tallies, strict=True)
    ]
