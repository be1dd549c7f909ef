"""The share of evidence on people's words below which a correct prediction has the wrong reasons."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.options import AnalysisOptions

DEFAULT_THRESHOLD = round(1 / 3, 9)
"""What XCrowd's CoNLL04 judgments calibrate to."""
_LOWEST = 0.01
"""However badly people agree, a model with almost no weight on any of their words has the wrong reasons."""
_HIGHEST = 0.5
"""However well people agree, a model with most of its weight on their words has the right reasons."""
_ENOUGH_CASES = 20


def held_out_shares(items: Iterable[Assessment]) -> Iterator[float]:
    """Yield, for each annotator in the model's place, the share of their words that another annotator marked."""
    for item in items:
        marks = [rationale - item.instance.entity_words for rationale in item.consensus.rationales]
        if len(marks := [own for own in marks if own]) > 1:
            times = Counter(chain(*marks))
            yield from (round(sum(times[word] > 1 for word in own) / len(own), 9) for own in marks)


def calibrate_threshold(shares: Iterable[float], options: AnalysisOptions) -> float:
    """Return a threshold that flags at most `false_alarm_rate` of the held-out shares, or else only those near 0.

    Harrell and Davis's quantile (Biometrika, 1982) weighs every share, so that no single highlight moves it far.
    """
    from scipy.stats.mstats import hdquantiles

    ordered, rate = sorted(shares), options.false_alarm_rate
    if options.wrong_reasons_below is not None:
        return options.wrong_reasons_below
    if len(ordered) < _ENOUGH_CASES:
        return DEFAULT_THRESHOLD
    first_spared = min(max(int(rate * len(ordered)), ordered.count(0)), len(ordered) - 1)
    smooth = round(float(hdquantiles(ordered, [rate])[0]), 3)
    return max(min(smooth, ordered[first_spared], _HIGHEST), _LOWEST)
