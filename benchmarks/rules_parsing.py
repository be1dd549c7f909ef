"""How many of NExT's public explanations become a rule that fires on its own sentence.

A third of them, picked by a hash of the text, was kept out of sight until the grammar had been written.
"""

import argparse
import time
from pathlib import Path

from benchmarks.printing import print_table
from shouldknow.analysis.core.identity import stable_fraction
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.analysis.rules import Written, collect_rules

SETS = ("semeval", "restaurant", "laptop")


def held_out(entry: Written) -> bool:
    return stable_fraction("held out", entry.judgment.why) < 1 / 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds next/")
    data = parser.parse_args().data
    start = time.process_time()
    parts = {
        name: list(collect_rules(read_data(data / "next" / f"{name}.json"), AnalysisOptions()).written) for name in SETS
    }
    seconds, everything = time.process_time() - start, [entry for part in parts.values() for entry in part]
    parts |= {"all": everything, "the held-out third": list(filter(held_out, everything))}
    print_table(
        ("Explanations", "Total", "Parsed", "Firing", "Share firing"),
        (
            (name, len(part), sum(e.reading.condition is not None for e in part), firing, firing / len(part))
            for name, part in parts.items()
            for firing in [sum(entry.reading.fires for entry in part)]
        ),
    )
    print(f"\n{1000 * seconds / len(everything):.1f} ms of CPU for each.")
    for entry in everything:
        if not entry.reading.fires:
            print(f"{entry.judgment.why.strip()}\n    {entry.reading.problem}")


if __name__ == "__main__":
    main()
