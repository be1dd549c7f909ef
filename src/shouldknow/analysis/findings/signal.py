"""Whether people's marks say anything: if they fall on words at random, an unmarked word means nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from shouldknow.analysis.findings.cases import Case, independent
from shouldknow.analysis.stats.intervals import mean_bounds

_SAMPLE = 2000
_RISK = 0.001


def marks_are_informative(cases: Iterable[Case]) -> bool:
    """Return whether the words marked in one text tend to be those marked in others, or those the model weighs.

    Shuffled marks do neither. Real ones need only do one, so a model that is all wrong can still be found out.
    """
    sample = independent((case for case in cases if 0 < len(case.marked) < len(case.words)), _SAMPLE)
    seen: Counter[str] = Counter()
    surplus: dict[str, float] = defaultdict(float)
    recurring, weighed = [], []
    # Each text is scored by the earlier ones alone, which keeps the scores uncorrelated under chance.
    for case in sample:
        assert case.item.explanation is not None
        context = case.context
        beyond_chance = np.isin(context, case.marked) - len(case.marked) / len(context)
        habits = np.array([surplus[case.words[p]] / (seen[case.words[p]] + 2) for p in context])
        recurring.append(float(habits @ beyond_chance) / len(case.marked))
        weighed.append(float(np.isin(context, list(case.item.evidence)) @ beyond_chance) / len(case.marked))
        for position, gain in zip(context, beyond_chance.tolist(), strict=True):
            seen[case.words[position]] += 1
            surplus[case.words[position]] += gain
    return any(mean_bounds(scores, risk=_RISK).low > 1e-9 for scores in (recurring, weighed))
