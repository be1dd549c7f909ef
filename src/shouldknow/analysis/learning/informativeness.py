"""Whether highlights say more about the labels than any other words would."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from shouldknow.analysis.learning.items import TrainingItem
from shouldknow.analysis.stats.intervals import mean_bounds

RISK = 0.025
"""About how often highlights at random places pass."""
_IMAGINED = 2
"""Items that pull a rare word's association towards none."""


def marks_are_informative(items: Sequence[TrainingItem], risk: float = RISK) -> bool:
    """Return whether, going by the other groups, marked words point to an item's label more than unmarked ones.

    The association of a word with a label is counted in whole texts, so no highlight vouches for another.
    """
    groups: dict[str, list[TrainingItem]] = defaultdict(list)
    for item in items:
        groups[item.instance.group_key].append(item)
    everywhere, margins = _counts(items), []
    for group in groups.values():
        if compared := [item for item in group if item.rationale and item.unmarked]:
            own = _counts(group)
            margins.append(fmean(_margin(item, everywhere, own) for item in compared))
    return mean_bounds(margins, risk=risk).low > 0


_Counts = Counter[tuple[str | None, str | None]]
"""Items by word and label. None stands for any."""


def _counts(items: Sequence[TrainingItem]) -> _Counts:
    return Counter(
        (word, label)
        for item in items
        for word in {None, *map(str.casefold, item.instance.words)}
        for label in (None, item.instance.label)
    )


def _margin(item: TrainingItem, everywhere: _Counts, own: _Counts) -> float:
    def elsewhere(word: str | None, label: str | None) -> int:
        return everywhere[word, label] - own[word, label]

    label = item.instance.label
    share = elsewhere(None, label) / max(elsewhere(None, None), 1)

    def association(position: int) -> float:
        word = item.instance.words[position].casefold()
        return (elsewhere(word, label) + _IMAGINED * share) / (elsewhere(word, None) + _IMAGINED)

    return fmean(map(association, item.rationale)) - fmean(map(association, item.unmarked))
