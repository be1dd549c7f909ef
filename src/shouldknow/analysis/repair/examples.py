"""One thing to learn from."""

from dataclasses import dataclass
from enum import StrEnum

from shouldknow.analysis.core.records import Instance


class ExampleOrigin(StrEnum):
    GOLD = "gold"
    CROWD = "crowd"
    VERDICT = "verdict"
    COUNTER_EXAMPLE = "counter_example"
    RULE = "rule"
    REHEARSAL = "rehearsal"


@dataclass(frozen=True)
class Example:
    instance: Instance
    """It carries the label to learn."""
    source: ExampleOrigin
    weight: float = 1.0
    rationale: frozenset[int] = frozenset()
    """The words outside the entities that people marked for that label."""
