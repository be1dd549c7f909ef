"""What rules cover, and how often they are right, on text that they were not made from."""

import argparse
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks import conll04
from benchmarks.printing import print_table
from benchmarks.semeval_data import cached_embed
from shouldknow.analysis.formats import read_data
from shouldknow.analysis.records import Dataset, Instance
from shouldknow.analysis.rules import collect_rules, label_instances, measure_rules
from shouldknow.analysis.rules.contradictions import is_confident
from shouldknow.analysis.rules.rule import sentence_key


def _sets(data: Path) -> Iterator[tuple[str, Dataset, Sequence[Instance]]]:
    for name, file in (("restaurant", "Restaurants"), ("laptop", "Laptops")):
        test = read_data(data / "semeval2014" / f"{file}_Test_Gold.xml.seg").instances
        yield f"{file}, written", read_data(data / "next" / f"{name}.json"), test
    yield "CoNLL04, highlighted", conll04.judged(data), conll04.split(data, "test", negatives=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds next/, semeval2014/, conll04/ and xcrowd/")
    rows = []
    for name, judged, test in _sets(parser.parse_args().data):
        rules = measure_rules(collect_rules(judged).rules, judged)
        own = {sentence_key(instance) for instance in judged.instances}
        test = [instance for instance in test if sentence_key(instance) not in own]
        ways = {"strict": (rules, None), "soft": (rules, cached_embed)}
        if confident := list(filter(is_confident, rules)):
            ways["strict, confident rules"] = confident, None
        for way, (used, embed) in ways.items():
            start = time.process_time()
            labels = label_instances(used, test, embed=embed)
            milliseconds = 1000 * (time.process_time() - start) / len(test)
            right = [label.label == item.label for label, item in zip(labels, test, strict=True) if label.rule]
            precision = sum(right) / len(right) if right else None
            rows.append((name, way, len(used), len(test), len(right), precision, f"{milliseconds:.1f}"))
    print_table(("Rules", "Execution", "Rules", "Items", "Covered", "Precision", "CPU ms an item"), rows)


if __name__ == "__main__":
    main()
