"""What the search for one habit gives, and the items that it edits."""

from collections.abc import Iterable
from dataclasses import dataclass

from shouldknow.analysis.findings.cases import Case, independent
from shouldknow.analysis.findings.corpus import Corpus
from shouldknow.analysis.findings.records import Effect, Finding

ITEMS = 60
LEAST_ERRORS = 2
STRICT_RISK = 0.01


@dataclass(frozen=True)
class Behaviour:
    finding: Finding | None = None
    """None unless the data shows that the habit matters here."""
    effects: tuple[Effect, ...] = ()
    """How the model took the edits, with or without a finding."""


def hosts(cases: Iterable[Case], corpus: Corpus, most: int) -> list[Case]:
    """Return independent items to edit, whose prediction no label contradicts.

    They are of the reserved half. Where the data is too small to split, the others make up the number.
    """
    sound = independent(
        (case for case in cases if case.sound and (case.reserved or not corpus.split)), len(corpus.cases)
    )
    return sorted(sound, key=lambda case: not case.reserved)[:most]
