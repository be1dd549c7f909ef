"""Counts one person's repeated judgment of an item once."""

from collections.abc import Sequence
from dataclasses import replace

from shouldknow.analysis.core.records import Judgment
from shouldknow.analysis.io.account import Account

_ANONYMOUS = frozenset({"", "unknown", "anonymous", "anon"})
"""Names that may stand for several people."""


def without_repeats(judgments: Sequence[Judgment], account: Account, *, keep: bool = False) -> tuple[Judgment, ...]:
    """Return the judgments less those that the same person made again later. With `keep`, those stay, uncounted."""
    latest: dict[tuple[str, str], int] = {}
    replaced = set()
    for number, judgment in enumerate(judgments):
        name = judgment.annotator.casefold()
        if judgment.counts and name not in _ANONYMOUS:
            key = judgment.instance_id, name
            if key in latest:
                replaced.add(latest[key])
                place = f"{judgment.annotator} on item {judgment.instance_id}"
                account.leave_out(
                    "vote" if keep else "judgment", "replaced by the same annotator's later one", place=place
                )
            latest[key] = number
    if keep:
        return tuple(replace(j, counts=False) if n in replaced else j for n, j in enumerate(judgments))
    return tuple(judgment for number, judgment in enumerate(judgments) if number not in replaced)
