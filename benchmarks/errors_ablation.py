"""What each signal adds to the risk: the fall in average precision without it, in distribution and under shift."""

from collections import defaultdict
from collections.abc import Sequence, Set

import numpy as np

from benchmarks import conll04
from benchmarks.errors_readings import Case, cases
from benchmarks.errors_settings import IN_DISTRIBUTION
from benchmarks.printing import print_table
from shouldknow.analysis.learning.curve.draws import paired_difference
from shouldknow.analysis.learning.curve.records import in_points
from shouldknow.analysis.risk.benchmark.ranking import average_precision
from shouldknow.analysis.risk.combination import combine, helpful
from shouldknow.analysis.risk.familiarity import Familiarity
from shouldknow.analysis.risk.features.plain import Confidence
from shouldknow.analysis.stats.bootstrap import resample

Draws = dict[tuple[str, str], list[np.ndarray]]
"""By setting and test, each seed's bootstrap draws."""


def falls(found: Sequence[tuple[str, Case, list[str]]], without: Set[str]) -> Draws:
    """Return the fall in average precision without some signals, wherever any of them can be read."""
    draws: Draws = defaultdict(list)
    for setting, case, chosen in found:
        if not without.isdisjoint(case.known.values):
            familiarity = Familiarity(case.known.instances)
            whole, less = (
                combine({name: case.known.values[name] for name in names}, case.known.wrong)
                for names in (chosen, [name for name in chosen if name not in without])
            )
            for name, test in case.tests.items():
                weights = resample([instance.group_key for instance in test.instances])
                risks = (c.risk(test.values, familiarity.of(test.instances)) for c in (whole, less))
                first, second = (average_precision(risk, test.wrong, weights) for risk in risks)
                draws[setting, name].append(first - second)
    return draws


def summary(draws: Draws) -> list[str]:
    """Return the mean fall in distribution and under shift, and the largest in any test."""
    each = {key: paired_difference(np.array(seeds), same_test=True) for key, seeds in draws.items()}
    means = (
        np.mean([fall.value for (_, test), fall in each.items() if (test == IN_DISTRIBUTION) is usual])
        for usual in (True, False)
    )
    ranked = sorted(each, key=lambda key: each[key].value)
    return [
        *(f"{100 * mean:+.1f}" for mean in means),
        *(f"{in_points(each[key])}: {', '.join(key)}" for key in (ranked[-1], ranked[0])),
    ]


def main() -> None:
    arguments = conll04.parser(__doc__)
    arguments.add_argument("--seeds", type=int, default=3)
    arguments.add_argument("--together", nargs="+", default=[], metavar="SIGNAL", help="also leave out all of these")
    given = arguments.parse_args()
    found = [
        (setting, case, helpful(case.known.values, case.known.wrong, case.folds))
        for setting, case in cases(given.data, given.seeds)
    ]
    signals = dict.fromkeys(name for _, case, _ in found for name in case.known.values if name != Confidence.name)
    left_out = {name: {name} for name in signals} | {"all but confidence": set(signals)}
    if given.together:
        left_out["those together"] = set(given.together)
    print_table(
        ("Signal", "In distribution", "Under shift", "Most", "Least"),
        ((name, *summary(falls(found, names))) for name, names in left_out.items()),
    )


if __name__ == "__main__":
    main()
