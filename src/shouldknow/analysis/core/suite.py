"""A regression suite: texts, and what must hold of any model's answers to them."""

from collections import Counter
from dataclasses import dataclass

from shouldknow.analysis.core.records import Instance


@dataclass(frozen=True)
class SuiteCase:
    instance: Instance
    """In a suite that was read from a file, its id is its place there, such as "line 12"."""
    label: str
    expected: bool
    """True if the answer must be `label`, and False if it must be any other."""
    source: str = ""
    """The id of the item that the text was made from."""

    def holds(self, answer: str | None) -> bool:
        """Return whether the answer is as it must be. No answer never is."""
        return answer is not None and (answer == self.label) is self.expected


@dataclass(frozen=True)
class SuiteTest:
    name: str
    cases: tuple[SuiteCase, ...]
    about: str = ""
    tolerance: float = 0.0
    """The share of the cases that may fail."""


@dataclass(frozen=True)
class Suite:
    tests: tuple[SuiteTest, ...] = ()
    labels: tuple[str, ...] = ()
    """All the classes of the task, if known. A case may name no other."""

    @property
    def cases(self) -> list[SuiteCase]:
        return [case for test in self.tests for case in test.cases]

    @property
    def label_counts(self) -> Counter[str]:
        """What to match a model's labels to."""
        return Counter(self.labels or {case.label for case in self.cases})
