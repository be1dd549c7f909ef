"""A project's stored findings, which its flags name."""

from shouldknow.analysis.core.answers import is_metered
from shouldknow.analysis.findings.causes import Cause
from shouldknow.analysis.findings.search import Findings, find
from shouldknow.ls_backend.project.flags import assess_tasks
from shouldknow.ls_backend.project.workspace import Workspace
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
    if fresh or complete < _FEWEST_COMPLETE or (model := workspace.model_of(record)) is None or is_metered(model):
        return False
    dataset, items = assess_tasks(workspace, record, store.work())
    found = find(items, record.file.analysis, exhaustive=dataset.exhaustive, model=model)
    store_findings(workspace, record, found, complete)
    return True


def store_findings(workspace: Workspace, record: ProjectRecord, findings: Findings, complete: int) -> None:
    """Replace the stored findings with those of a search that began with so many complete items."""
    causes = list(map(Cause.of, findings.causes))
    stored = StoredFindings(explanation_key=record.explanation_key, complete=complete, causes=causes)
    workspace.store.of(record.id).put(FINDINGS, stored)
