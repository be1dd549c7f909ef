"""A project's stored findings: those that its flags name, managers' rulings, and how later versions do on them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from shouldknow.analysis.core.answers import is_metered
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.core.suite import Suite, SuiteTest
from shouldknow.analysis.findings.causes import Cause
from shouldknow.analysis.findings.records import Finding, FindingStatus
from shouldknow.analysis.findings.search import Findings, find
from shouldknow.analysis.suite.building import build_suite, tests_of
from shouldknow.analysis.suite.run import run_suite
from shouldknow.ls_backend.project.flags import assess_tasks
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.store import ProjectStore
from shouldknow.ls_backend.store.findings import (
    FINDING_LIST,
    SAVED_TESTS,
    FindingDetail,
    FindingEntry,
    Retest,
    Ruling,
    detail_of,
)
from shouldknow.ls_backend.store.projects import ProjectRecord
from shouldknow.ls_backend.store.state import FINDINGS, StoredFindings

_FEWEST_COMPLETE = 100
_GROWTH = 1.1
"""A search asks the model thousands of times, so it waits until the complete items have grown by this much."""


def update_findings(workspace: Workspace, project_id: int) -> bool:
    """Search again if the model is new or enough items are. Returns whether it did.

    A model that is paid by the call is searched only for a report, which someone has asked for.
    """
    record, store = workspace.find(project_id), workspace.store.of(project_id)
    complete, stored = store.count_complete(), store.get(FINDINGS)
    fresh = stored.explanation_key == record.explanation_key and complete < _GROWTH * stored.complete
    wanted = complete >= _FEWEST_COMPLETE or store.get(FINDING_LIST)
    if fresh or not wanted or (model := workspace.model_of(record)) is None or is_metered(model):
        return False
    dataset, items = assess_tasks(workspace, record, store.each_work())
    found = find(items, record.file.analysis, exhaustive=dataset.exhaustive, model=model)
    store_findings(workspace, record, found, build_suite(items, found.ranked), max(complete, 1))
    return True


def store_findings(
    workspace: Workspace, record: ProjectRecord, findings: Findings, suite: Suite, complete: int
) -> None:
    """Store the findings of a search that began with so many complete items, and test the earlier ones again."""
    store, version = workspace.store.of(record.id), record.model_version or ""
    with workspace.locked(record.id) as now:
        if now.explanation_key != record.explanation_key:
            return
        earlier = store.get(FINDING_LIST)
        found = [_entered(store, earlier, finding, tests_of(suite, finding), version) for finding in findings.causes]
        gone = [entry for entry in earlier if entry.key not in {other.key for other in found}]
        # More items can show that a finding was chance. One that a manager has ruled on stays.
        for entry in (refuted := [entry for entry in gone if entry.found_in == [version] and not entry.ruling]):
            store.drop(detail_of(entry.key))
        store.put(FINDING_LIST, found + [entry for entry in gone if entry not in refuted])
        causes = list(map(Cause.of, findings.causes))
        _name_causes(store, now, StoredFindings(explanation_key=now.explanation_key, complete=complete, causes=causes))
    if model := workspace.model_of(record):
        retest(workspace, record, version, model)


def _entered(
    store: ProjectStore, earlier: Sequence[FindingEntry], finding: Finding, tests: tuple[SuiteTest, ...], version: str
) -> FindingEntry:
    """Save a finding's detail, and return its entry. One that is known keeps its history and its first test."""
    known, taken = next((e for e in earlier if e.is_about(finding)), None), {entry.key for entry in earlier}
    keys = (finding.id, *(f"{finding.id}-{n}" for n in range(2, len(taken) + 2)))
    key = known.key if known else next(key for key in keys if key not in taken)
    first = store.get(detail_of(key)) if known else None
    hidden: dict[str, Any] = {"instance_ids": finding.instance_ids, "trials": finding.trials, "cues": finding.cues}
    tests = first.tests if first and (first.tests or (known and known.found_in != [version])) else tests
    store.put(detail_of(key), FindingDetail(finding=finding, version=version, tests=tests, **hidden))
    fields: dict[str, Any] = {"words": finding.words, "claim": finding.claim, "note": finding.note}
    fields |= {"confirmed": finding.status is FindingStatus.CONFIRMED}
    fields |= {"found_in": list(dict.fromkeys([*(known.found_in if known else ()), version]))}
    return known.model_copy(update=fields) if known else FindingEntry(key=key, id=finding.id, **fields)


def _name_causes(store: ProjectStore, record: ProjectRecord, stored: StoredFindings) -> None:
    """Store the causes with their rulings, and have the items assessed again whose flags that opens or closes."""
    version, before = record.model_version, store.get(FINDINGS)
    current = (entry for entry in reversed(store.get(FINDING_LIST)) if version in entry.found_in)
    rulings = {entry.id: entry.ruling_for(version) for entry in current}
    stored = stored.model_copy(update={"settled": {id: str(ruling) for id, ruling in rulings.items() if ruling}})
    store.put(FINDINGS, stored)
    old, new = ({id for c in one.causes if c.id in one.settled for id in c.instance_ids} for one in (before, stored))
    store.outdate(old | new if (before.settled, before.causes) != (stored.settled, stored.causes) else ())


def retest(
    workspace: Workspace, record: ProjectRecord, version: str, model: Classifier, found: Iterable[Finding] = ()
) -> None:
    """Run each stored finding's test on a version that has not had it. `found` are findings that the version showed."""
    store, results = workspace.store.of(record.id), {}
    for entry in store.get(FINDING_LIST):
        if version not in entry.retests and (detail := store.get(detail_of(entry.key))) and detail.tests:
            result = run_suite(suite_of(record, detail.tests), model)
            own = result.tests[0]
            results[entry.key] = Retest(failed=len(own.failures), cases=own.cases, passed=result.passed)
    confirmed = [finding for finding in found if finding.status is FindingStatus.CONFIRMED]
    with workspace.locked(record.id):
        entries = store.get(FINDING_LIST)
        for entry in entries:
            entry.retests |= {version: results[entry.key]} if entry.key in results else {}
            entry.found_in += [version] * (version not in entry.found_in and any(map(entry.is_about, confirmed)))
        store.put(FINDING_LIST, entries)


def suite_of(record: ProjectRecord, tests: Iterable[SuiteTest]) -> Suite:
    """Return stored tests as a suite, in today's labels."""
    renaming = record.file.renaming
    renamed = (replace(test, cases=tuple(map(renaming.of, test.cases))) for test in tests)
    return Suite(tuple(renamed), tuple(record.file.label_names))


def stored_suite(store: ProjectStore, record: ProjectRecord) -> Suite:
    """Return the tests of every finding that nobody has dismissed, fixed ones too, and those that managers saved."""
    tests = []
    for entry in store.get(FINDING_LIST):
        if entry.ruling is not Ruling.DISMISSED and (detail := store.get(detail_of(entry.key))):
            names = f"{detail.finding.kind}-{entry.key}", f"controls-{entry.key}"
            tests += [replace(test, name=name) for test, name in zip(detail.tests, names, strict=False)]
    return suite_of(record, [*tests, *store.get(SAVED_TESTS)])


def rule_on(workspace: Workspace, project_id: int, key: str, ruling: Ruling | None) -> None:
    """Uphold or dismiss a cause as a whole, which closes its flags and changes no label. None takes that back."""
    store = workspace.store.of(project_id)
    with workspace.locked(project_id) as record:
        entries = store.get(FINDING_LIST)
        if (entry := next((entry for entry in entries if entry.key == key), None)) is None:
            raise InputError("That finding is no longer listed, so nothing was changed.")
        if entry.ruling_for(record.model_version) is not ruling:
            entry.ruling, entry.ruled_on, entry.ruled_at = ruling, record.model_version, datetime.now(UTC)
            store.put(FINDING_LIST, entries)
            _name_causes(store, record, store.get(FINDINGS))


def ruled(store: ProjectStore, record: ProjectRecord, ruling: Ruling) -> list[FindingEntry]:
    """Return the findings for which this ruling holds."""
    return [entry for entry in store.get(FINDING_LIST) if entry.ruling_for(record.model_version) is ruling]
