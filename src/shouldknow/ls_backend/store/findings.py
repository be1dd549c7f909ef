"""Findings as a manager follows them: from the version that showed one, through a decision, to its repair."""

from datetime import datetime
from enum import StrEnum

from pydantic import BaseModel

from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.suite import SuiteTest
from shouldknow.analysis.findings.records import Finding, Trial
from shouldknow.ls_backend.store.state import StateKey

_BETTER = 0.6
"""Of the cases that the first version failed, a better one fails at most this share."""


class Ruling(StrEnum):
    UPHELD = "upheld"
    DISMISSED = "dismissed"


class Outcome(StrEnum):
    OPEN = "open"
    STILL_THERE = "still there"
    BETTER = "better"
    FIXED = "fixed"
    UNKNOWN = "not tested"


class Retest(BaseModel):
    """How a version did on the edited texts that first confirmed a finding."""

    failed: int
    cases: int
    passed: bool


class FindingEntry(BaseModel):
    key: str
    """The finding's id, with a suffix if an earlier finding about other words had that id."""
    id: str
    words: tuple[str, ...]
    claim: str
    confirmed: bool
    note: bool
    found_in: list[str]
    """The versions that showed it, the first one first."""
    retests: dict[str, Retest] = {}
    ruling: Ruling | None = None
    ruled_at: datetime | None = None
    ruled_on: str | None = None
    """The version in use at the time."""

    def is_about(self, finding: Finding) -> bool:
        return self.id == finding.id and (self.words == finding.words or bool(set(self.words) & set(finding.words)))

    def ruling_for(self, version: str | None) -> Ruling | None:
        """Return the ruling that holds. A dismissal outlasts the version; an upheld fault is looked at again."""
        return self.ruling if self.ruling is Ruling.DISMISSED or self.ruled_on == version else None

    def outcome(self, version: str | None) -> Outcome:
        """Return how a version stands. That a search no longer finds it is not enough for `FIXED`."""
        if version == self.found_in[0]:
            return Outcome.OPEN
        first, now = self.retests.get(self.found_in[0]), self.retests.get(version or "")
        if first is None or now is None or first.passed:
            return Outcome.STILL_THERE if version in self.found_in else Outcome.UNKNOWN
        if now.passed and version not in self.found_in:
            return Outcome.FIXED
        return Outcome.BETTER if now.failed <= _BETTER * first.failed else Outcome.STILL_THERE


class FindingDetail(BaseModel):
    """A finding from its latest search, with the fields that its own JSON leaves out."""

    finding: Finding
    version: str
    instance_ids: tuple[str, ...]
    trials: tuple[Trial, ...]
    cues: dict[str, str]
    tests: tuple[SuiteTest, ...]
    """From the search that first confirmed it: its own test, then any controls."""

    @property
    def whole(self) -> Finding:
        return self.finding.model_copy(
            update={name: getattr(self, name) for name in ("instance_ids", "trials", "cues")}
        )


FINDING_LIST = StateKey[list[FindingEntry]]("finding_list", list[FindingEntry], [])
"""Those of the latest search in its order, then the earlier ones."""
SAVED_TESTS = StateKey[list[SuiteTest]]("saved_tests", list[SuiteTest], [])
"""The edited texts that managers have saved."""


def detail_of(key: str) -> StateKey[FindingDetail | None]:
    """Return where the detail of the entry with this key is kept."""
    return StateKey(f"finding {key}", FindingDetail | None, None)


def tests_key(tests: list[SuiteTest]) -> str:
    """Return a digest of saved tests. Each one's name is a digest of its text."""
    return digest([(test.name, [case.label for case in test.cases]) for test in tests])[:16]
