"""Running a suite on a model, and what came of it."""

import re
from typing import Literal

from pydantic import BaseModel, ConfigDict, computed_field

from shouldknow.analysis.core.answers import answered
from shouldknow.analysis.core.errors import InputError, unknown_name
from shouldknow.analysis.core.leakage import training_texts_of
from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.core.suite import Suite, SuiteCase
from shouldknow.analysis.core.wording import counted, shortened
from shouldknow.analysis.counterfactuals.runner import EditRunner

_QUOTED_CHARACTERS = 200


class CaseFailure(BaseModel):
    model_config = ConfigDict(frozen=True)

    place: str
    """Where the suite has the case, such as "line 12"."""
    text: str
    must_be: str | None
    must_not_be: str | None
    answer: str | None
    """None if the model gave none."""

    def __str__(self) -> str:
        said = "no answer" if self.answer is None else self.answer
        wanted = f"must not be {self.must_not_be}" if self.must_be is None else f"must be {self.must_be}"
        # On one line, and without the codes that a terminal would act on.
        text = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", shortened(self.text, _QUOTED_CHARACTERS))
        return f"{self.place}: {said}, but {wanted}: {text}"


class SuiteTestResult(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    about: str
    cases: int
    allowed: int
    """How many of them may fail."""
    failures: tuple[CaseFailure, ...]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return len(self.failures) <= self.allowed

    @property
    def tally(self) -> str:
        return f"{len(self.failures):,} of {counted(self.cases, 'case')} failed, and {self.allowed or 'none'} may"


class SuiteResult(BaseModel):
    model_config = ConfigDict(frozen=True)

    model: str
    """Its version."""
    tests: tuple[SuiteTestResult, ...]
    unanswered: int
    """Cases on which the model failed or gave no prediction. Each is among the failures."""
    trained_on: int
    """Cases whose text the model records as learnt."""
    shouldknow: Literal[1] = 1

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return all(test.passed for test in self.tests)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def headline(self) -> str:
        if not self.tests:
            return "The suite has no tests, so nothing was checked."
        parts = [f"Passed {sum(test.passed for test in self.tests):,} of {counted(len(self.tests), 'test')}."]
        if self.unanswered:
            parts.append(f"The model gave no answer in {counted(self.unanswered, 'case')}, counted as failed.")
        if self.trained_on:
            parts.append(f"The model learnt the text of {counted(self.trained_on, 'case')}, which proves little.")
        return " ".join(parts)


def run_suite(suite: Suite, model: Classifier) -> SuiteResult:
    """Return each test's outcome on a model that has the suite's labels."""
    _check_labels(suite, model)
    instances = [case.instance for case in suite.cases]
    rows = EditRunner(model, ()).attempt(instances)
    said = {i.content_key: model.labels[row.argmax()] for i, row in zip(instances, rows, strict=True) if answered(row)}
    tests = []
    for test in suite.tests:
        answers = ((case, said.get(case.instance.content_key)) for case in test.cases)
        failures = tuple(_failure(case, answer) for case, answer in answers if not case.holds(answer))
        allowed = int(round(test.tolerance * len(test.cases), 9))
        tests.append(
            SuiteTestResult(name=test.name, about=test.about, cases=len(test.cases), allowed=allowed, failures=failures)
        )
    return SuiteResult(
        model=getattr(model, "version", ""),
        tests=tuple(tests),
        unanswered=sum(instance.content_key not in said for instance in instances),
        trained_on=sum(map(bool, map(training_texts_of(model).has_seen, instances))),
    )


def _check_labels(suite: Suite, model: Classifier) -> None:
    """Refuse a label that may be a mistake: every answer would differ from it, and "must not be" would always hold."""
    known = {*model.labels, *(suite.labels if set(suite.labels) & set(model.labels) else ())}
    for case in suite.cases:
        if case.label not in known:
            raise InputError(unknown_name("label", case.label, model.labels).cause, place=case.instance.id)


def _failure(case: SuiteCase, answer: str | None) -> CaseFailure:
    must_be, must_not_be = (case.label, None) if case.expected else (None, case.label)
    instance = case.instance
    return CaseFailure(place=instance.id, text=instance.text, must_be=must_be, must_not_be=must_not_be, answer=answer)
