"""Testing a project's "wrong reasons" flags on its model before they are stored."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.flags.ablation import ablated
from shouldknow.analysis.flags.pipeline import suspicion
from shouldknow.analysis.flags.wrong_reasons import Outcome
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.store.projects import ProjectRecord

log = logging.getLogger(__name__)


def suspects(record: ProjectRecord, items: Sequence[Assessment]) -> list[Assessment]:
    """Return the items whose flag has yet to be tested."""
    return [item for item in items if suspicion(item, record.fitted, record.file.analysis) is Outcome.UNTESTED]


def put_to_the_model(workspace: Workspace, record: ProjectRecord, item: Assessment) -> None:
    """Test a suspect, and keep the model's answers with its stored explanation."""
    try:
        model = workspace.model_of(record)
        found = ablated(item, model) if model else item
    except Exception as error:
        # The model may be anyone's code, or out of reach. The flag then says that it was not tested.
        log.warning("Could not test the flag of %r on the model: %s", item.instance.id, error)
        return
    if found is not item and found.explanation:
        # The stored one has the model's own labels, and is shared with other projects.
        for stored in workspace.store.explanations([item.instance], record.explanation_key).values():
            both = replace(stored, diagnostics={**stored.diagnostics, **found.explanation.diagnostics})
            workspace.store.save_explanations([(item.instance, both)], record.explanation_key)
