"""What rules cover, and how often they are right, on text that they were not made from."""

import argparse
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks import conll04
from benchmarks.printing import print_table
from benchmarks.semeval_data import cached_embed
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import NO_RELATION, Dataset, Explanation, Instance
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.analysis.rules import Rule, RuleCheck, collect_rules, label_instances, measure_rules
from shouldknow.analysis.rules.contradictions import is_confident
from shouldknow.analysis.rules.rule import sentence_key

SETS = ("restaurant", "laptop", "conll04")


def _set(data: Path, name: str) -> tuple[Dataset, Sequence[Instance]]:
    """The judgments that give the rules, and the test items."""
    if name == "conll04":
        judged = conll04.judged(data)
        unrelated = tuple(i for i in conll04.split(data, "dev", negatives=True) if i.label == NO_RELATION)
        return replace(judged, instances=judged.instances + unrelated), conll04.split(data, "test", negatives=True)
    test = read_data(data / "semeval2014" / f"{name.capitalize()}s_Test_Gold.xml.seg").instances
    return read_data(data / "next" / f"{name}.json"), test


def _print_flags(data: Path, rules: Sequence[Rule], test: Sequence[Instance]) -> None:
    check, model = RuleCheck(rules, NO_RELATION), conll04.model(data)
    labels = label_instances(filter(is_confident, rules), test, negative_label=NO_RELATION)
    covered = [item for item, label in zip(test, labels, strict=True) if label.rule]
    predicted = [model.labels[column] for column in model.predict(covered).argmax(axis=1)]
    pairs = zip(covered, predicted, strict=True)
    wrong = [item.label != label for item, label in pairs if check.flag(item, Explanation(item.id, label, ()))]
    print(f"{len(wrong)} flags against the default CoNLL04 model, which is wrong on {sum(wrong)} of them.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds next/, semeval2014/, conll04/ and xcrowd/")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    arguments, rows = parser.parse_args(), []
    for name in arguments.sets:
        judged, test = _set(arguments.data, name)
        rules = measure_rules(collect_rules(judged, AnalysisOptions()).rules, judged, options=AnalysisOptions())
        own = {sentence_key(instance) for instance in judged.instances}
        test = [instance for instance in test if sentence_key(instance) not in own]
        ways = {"strict": (rules, None), "soft": (rules, cached_embed)}
        if confident := list(filter(is_confident, rules)):
            ways["strict, confident rules"] = confident, None
        if name == "conll04":
            _print_flags(arguments.data, rules, test)
        for way, (used, embed) in ways.items():
            start = time.process_time()
            labels = label_instances(used, test, embed=embed, negative_label=NO_RELATION)
            milliseconds = 1000 * (time.process_time() - start) / len(test)
            right = [label.label == item.label for label, item in zip(labels, test, strict=True) if label.rule]
            precision = sum(right) / len(right) if right else None
            rows.append((name, way, len(used), len(test), len(right), precision, f"{milliseconds:.1f}"))
    print_table(("Data", "Execution", "Rules", "Items", "Covered", "Precision", "CPU ms an item"), rows)


if __name__ == "__main__":
    main()
