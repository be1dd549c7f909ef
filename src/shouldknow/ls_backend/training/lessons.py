"""What a network is taught."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

from shouldknow.analysis.core.records import Instance


@dataclass(frozen=True)
class TrainingSet:
    instances: Sequence[Instance]
    weights: Mapping[str, float]
    rationales: Mapping[str, Set[int]]
