"""What the pages of one finding and of one comparison show."""

from dataclasses import dataclass

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.leakage import is_evaluation
from shouldknow.analysis.core.records import Flag
from shouldknow.analysis.diagnosis.comparison.advice import Advice, advise
from shouldknow.analysis.findings.records import Trial
from shouldknow.ls_backend.management.overview import Overview, VersionRow
from shouldknow.ls_backend.project.flags import flag_tasks
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.store.findings import SAVED_TESTS, FindingDetail, FindingEntry, detail_of, tests_key
from shouldknow.ls_backend.store.models import StoredComparison, comparison_of

_EXAMPLES, _EDITS, _FLAGS, _LOOKED_AT = 4, 5, 10, 40


@dataclass(frozen=True)
class FindingView:
    entry: FindingEntry
    detail: FindingDetail
    examples: list[Assessment]
    """As the version in use reads them. None is of the evaluation set, so that none sways its labels."""
    edits: list[Trial]
    flagged: list[tuple[Assessment, Flag, str]]
    """A few, each with the link to its task."""
    open_flags: int
    """Its items that have an open flag."""


def finding_view(workspace: Workspace, now: Overview, key: str) -> FindingView | None:
    """Return a finding's page, or None if the project has no such finding."""
    record, store = now.record, workspace.store.of(now.record.id)
    entry = next((entry for entry in now.findings if entry.key == key), None)
    if entry is None or (detail := store.get(detail_of(key))) is None:
        return None
    flagged_ids = store.flagged(detail.instance_ids)
    failed = sorted(detail.trials, key=lambda trial: trial.held)[:_LOOKED_AT]
    shown = dict.fromkeys((*detail.finding.examples, *detail.instance_ids[:_LOOKED_AT], *flagged_ids[:_FLAGS]))
    tasks = store.work((*shown, *(trial.original_id for trial in failed)))
    tasks = [task for task in tasks if not is_evaluation(task.instance)]
    links = {task.instance.id: workspace.studio.link(record.id, task=task.task_id) for task in tasks}
    items = {item.instance.id: (item, flags) for item, flags in flag_tasks(workspace, record, tasks)[1]}
    ordered = [items[id] for id in shown if id in items]
    telling = sorted((item for item, _ in ordered), key=lambda i: (not i.consensus.rationale, i.correct is not False))
    return FindingView(
        entry=entry,
        detail=detail,
        examples=telling[:_EXAMPLES],
        edits=[trial for trial in failed if trial.original_id in items][:_EDITS],
        flagged=[(item, flags[0], links[item.instance.id]) for item, flags in ordered if flags][:_FLAGS],
        open_flags=len(flagged_ids),
    )


@dataclass(frozen=True)
class ComparisonView:
    stored: StoredComparison
    advice: Advice
    outdated: bool
    """The evaluation set, its answers, the targets or the saved tests have changed since."""


def comparison_view(
    workspace: Workspace, now: Overview, before: VersionRow, after: VersionRow
) -> ComparisonView | None:
    """Return the stored comparison of two versions, if there is one."""
    store = workspace.store.of(now.record.id)
    if (stored := store.get(comparison_of(before.model.version, after.model.version))) is None:
        return None
    same = stored.after.evaluation_key == now.snapshot.evaluation_key and now.measured
    return ComparisonView(
        stored,
        advise(stored.comparison, before.name, after.name, stored.after.readiness),
        outdated=not same or stored.tests_key != tests_key(store.get(SAVED_TESTS)),
    )
