"""A project that its user made: checking that it can be read as asked, and taking out all that we put in."""

import logging
from contextlib import suppress

from shouldknow.analysis.core.errors import InputError, unknown_name
from shouldknow.analysis.io.formats.annotations.markup import Markup
from shouldknow.analysis.io.formats.label_studio.controls import Controls
from shouldknow.analysis.io.formats.label_studio.results import read_markup
from shouldknow.ls_backend.project.prefills import remove_stale_prefills, stop_prefills
from shouldknow.ls_backend.project.pull import WORK_ROLES, gold_label, predicted_label
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.store.projects import Attachment
from shouldknow.ls_backend.store.state import DETACHED
from shouldknow.ls_config.client import Studio
from shouldknow.ls_config.editor.highlighter import without_highlighter
from shouldknow.ls_config.ml_backend import disconnect_webhook
from shouldknow.ls_config.refusals import RefusedError
from shouldknow.ls_config.scheme import ProjectFile
from shouldknow.ls_config.tabs import remove_work_tabs

log = logging.getLogger(__name__)


def surveyed(studio: Studio, id: int, attachment: Attachment, controls: Controls, file: ProjectFile) -> Attachment:
    """Return the attachment, once the project's tasks bear it out. Raises `InputError` where they do not.

    A span label that anyone linked marks entities in every task, so it is taken out of the highlights.
    """
    if controls.drawn and attachment.prefill:
        raise InputError("Drawn relations cannot be pre-filled, as the model needs the entities. Drop --prefill.")
    if controls.drawn and attachment.gold:
        raise InputError("One field cannot give the gold label of each pair. Drop --gold, and star annotations.")
    if attachment.negatives and not controls.drawn:
        raise InputError("Only a project with <Relations> has unlinked pairs. Give --no-negatives.")
    if attachment.predictions and attachment.predictions not in (versions := studio.prediction_versions(id)):
        raise unknown_name("version of stored predictions", attachment.predictions, versions or ["none"])
    named, fields, markups = {*file.analysis.by, attachment.gold} - {""}, set[str](), list[Markup]()
    for page in studio.pages(id) if named or attachment.predictions or controls.drawn else ():
        for task in page:
            fields |= task.data.keys()
            gold_label(task, attachment.gold, file)
            prediction = task.prediction(attachment.predictions)
            if not controls.drawn:
                predicted_label(task, prediction, controls, file)
            elif text := controls.text_of(task.data):
                markups += [read_markup(annotation.result, controls, text) for annotation in task.answers]
    if fields and (missing := named - fields):
        raise unknown_name("field of the tasks", min(missing), sorted(fields))
    if (support := controls.support.without_linked(markups).names) == controls.support.names:
        return attachment
    return attachment.model_copy(update={"controls": attachment.controls.model_copy(update={"highlights": support})})


def detach_project(workspace: Workspace, project_id: int) -> None:
    """Remove our backend, webhooks, tabs, data keys and pre-fills, and stop following the project.

    The store and the review project keep the verdicts for another attach. If cut short, it can be repeated.
    """
    with workspace.open(project_id) as project:
        studio, record, store = project.studio, project.record, project.store
        if record.attachment is None:
            raise InputError(f"shouldknow made project {record.id}, so it cannot be detached. Delete it instead.")
        attachment = record.attachment.model_copy(update={"prefill": False, "flags": False})
        project.update(attachment=attachment, connected=False)
        stop_prefills(project)
        for id in filter(None, (record.id, record.review_id)):
            disconnect_webhook(studio, id)
        remove_work_tabs(studio, record.id, project.columns)
        for page in studio.pages(record.id):
            held = {task.task_id: task for task in store.tasks_by_id((task.id for task in page), WORK_ROLES)}
            for task in page:
                if task.predictions and task.id in held:
                    remove_stale_prefills(project, task, held[task.id])
                if not task.data.keys().isdisjoint(project.columns.cleared):
                    studio.merge_data(record.id, task.id, {}, without=project.columns.cleared)
        if (config := without_highlighter(project.config)) != project.config:
            # Label Studio refuses this while an annotation or a draft has highlights.
            with suppress(RefusedError):
                studio.update_project(record.id, label_config=config)
            if studio.project(record.id).label_config == project.config:
                log.warning("The highlighter stays in the labeling config, since annotations use it.")
        store.put(DETACHED, True)
