"""Naming the finding behind each flag, so that a manager can settle one cause and not many items."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from shouldknow.analysis.core.records import Flag, FlagKind
from shouldknow.analysis.findings.records import Finding, FindingKind
from shouldknow.analysis.flags.policy import PREDICTED, Flagged

_ABOUT_THE_MODEL = (FlagKind.MODEL_DISAGREES, FlagKind.WRONG_REASONS, *PREDICTED)


@dataclass(frozen=True)
class Cause:
    """As much of a finding as flags need, and as a project stores."""

    id: str
    kind: FindingKind
    claim: str
    instance_ids: tuple[str, ...]

    @classmethod
    def of(cls, finding: Finding) -> "Cause":
        return cls(finding.id, finding.kind, finding.claim, finding.instance_ids)


def with_causes(flagged: Flagged, causes: Sequence[Cause], settled: Collection[str] = ()) -> Flagged:
    """Return the items, with each flag about the model naming the first of the causes that its item shows.

    A flag whose cause has its id in `settled` is closed.
    """
    first = {id: cause for cause in reversed(causes) for id in cause.instance_ids}
    named = ((item, _named(flags, first.get(item.instance.id))) for item, flags in flagged)
    return [(item, [flag for flag in flags if flag.finding not in settled]) for item, flags in named]


def _named(flags: Iterable[Flag], cause: Cause | None) -> Iterable[Flag]:
    for flag in flags:
        yield replace(flag, finding=cause.id, cause=cause.claim) if cause and flag.kind in _ABOUT_THE_MODEL else flag
