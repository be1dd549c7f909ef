"""A project's diagnosis, its readiness, and the dated reports that managers keep."""

from dataclasses import replace
from datetime import UTC, datetime

from shouldknow.analysis.core.garbage import collecting_seldom
from shouldknow.analysis.core.leakage import is_evaluation
from shouldknow.analysis.core.suite import Suite
from shouldknow.analysis.diagnosis.run import Diagnosis, diagnose
from shouldknow.analysis.evaluation.readiness import Readiness, readiness_of
from shouldknow.analysis.report.page import ReportLinks, render_page
from shouldknow.ls_backend.project.dataset import explained_dataset
from shouldknow.ls_backend.project.explanations import count_pending
from shouldknow.ls_backend.project.findings import store_findings, suite_of
from shouldknow.ls_backend.project.flags import assess_tasks
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.store.findings import FINDING_LIST, SAVED_TESTS
from shouldknow.ls_backend.store.projects import NO_PRECISION, ProjectRecord
from shouldknow.ls_backend.store.results import ReportRecord

_KEPT = 20
"""The newest reports. Of older ones, the last of each day and model stays."""


@collecting_seldom()
def diagnose_project(workspace: Workspace, record: ProjectRecord) -> Diagnosis:
    """Diagnose what the store holds, exactly as `diagnose` does on the project's export.

    The flags of a cause that a manager has settled are closed, and the suite has the tests that managers saved.
    """
    store = workspace.store.of(record.id)
    dataset, explanations = explained_dataset(workspace, record, store.each_work())
    evaluation = {instance.id for instance in dataset.instances if is_evaluation(instance)}
    settled = [entry for entry in store.get(FINDING_LIST) if entry.ruling_for(record.model_version)]
    found = diagnose(
        dataset,
        explanations,
        record.file.analysis,
        model=workspace.model_of(record),
        evaluation=evaluation,
        settled=lambda finding: any(entry.is_about(finding) for entry in settled),
    )
    if saved := suite_of(record, store.get(SAVED_TESTS)).tests:
        found = replace(found, suite=Suite((*found.suite.tests, *saved), tuple(record.file.label_names)))
    return (
        replace(found, summary=replace(found.summary, no_precision=NO_PRECISION)) if record.lacks_negatives else found
    )


def project_readiness(workspace: Workspace, record: ProjectRecord) -> Readiness | None:
    """Return the verdict from the evaluation set alone, which is quick. None without targets or a model."""
    if record.model_version is None or not record.file.analysis.targets.listed():
        return None
    dataset, items = assess_tasks(workspace, record, workspace.store.of(record.id).evaluation())
    return readiness_of(items, dataset.by_id, record.file.analysis)


def keep_report(workspace: Workspace, project_id: int) -> bool:
    """Keep a dated report, unless items are still to be explained. Returns whether it did."""
    record, store = workspace.find(project_id), workspace.store.of(project_id)
    if count_pending(workspace, record):
        return False
    diagnosis = diagnose_project(workspace, record)
    summary = diagnosis.summary
    store_findings(workspace, record, summary.findings, diagnosis.suite, store.count_complete())
    judged = summary.counts.correct + summary.counts.incorrect
    report = ReportRecord(
        at=datetime.now(UTC),
        report_key=record.report_key,
        model_version=record.model_version,
        figures={
            "readiness": summary.readiness.headline if summary.readiness else None,
            "complete": store.count_complete(),
            "accuracy": summary.counts.correct / judged if judged else None,
            "held_out_f1": headline.value if (headline := summary.alignment["all"].held_out.f1) else None,
            "label_alpha": summary.agreement.label_alpha,
            "flags": sum(figures.open for figures in summary.flags.values()),
        },
        findings={found.id: found.claim for found in summary.findings.ranked},
    )
    links = ReportLinks(
        page=record.manager_page,
        download=record.manager_page and f"{record.manager_page}/reports/{report.key}?save=1",
        tasks={task.instance.id: workspace.studio.link(record.id, task=task.task_id) for task in store.each_work()},
    )
    name = store.version_names().get(record.model_version or "")
    title = ", ".join(filter(None, (record.file.title, name, f"{report.at:%Y-%m-%d %H:%M} UTC")))
    store.save_report(report, render_page(diagnosis, title=title, links=links))
    reports, days = store.reports(), set()
    for number, old in enumerate(reports):
        day = old.at.date(), old.model_version
        if number >= _KEPT and day in days:
            store.delete_report(old.key)
        days.add(day)
    return True
