"""Which of the tasks that nobody has judged the model probably gets wrong, by its risk or by people's rules."""

from collections.abc import Sequence

from shouldknow.analysis.core.leakage import is_evaluation
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Flag
from shouldknow.analysis.risk import LabelledPrediction, Prediction, RiskInputs, RiskModel
from shouldknow.analysis.rules import RuleCheck
from shouldknow.ls_backend.project.dataset import dataset_of, explanations_of, trained_on
from shouldknow.ls_backend.project.flags import assess_all
from shouldknow.ls_backend.project.push import publish_flags
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.store.projects import ProjectRecord
from shouldknow.ls_backend.store.results import ErrorPrediction
from shouldknow.ls_backend.store.state import PREDICTED_FROM


def update_error_predictions(workspace: Workspace, project_id: int) -> None:
    """Make the error predictions again if anything has changed since the last, and publish them."""
    record = workspace.find(project_id)
    if workspace.store.of(project_id).get(PREDICTED_FROM) == record.report_key:
        return
    forecasts = _forecasts(workspace, record) if record.model and record.file.likely_errors else []
    with workspace.open(project_id) as project:
        project.store.replace_error_predictions(forecasts)
        # The explanation key alone shows them, and leaves them due in case publishing fails.
        project.store.put(PREDICTED_FROM, record.explanation_key)
        publish_flags(project)
        project.store.put(PREDICTED_FROM, record.report_key)


def _forecasts(workspace: Workspace, record: ProjectRecord) -> list[ErrorPrediction]:
    tasks, options = workspace.store.of(record.id).work(), record.file.analysis
    dataset = dataset_of(workspace, record, tasks)
    explanations = explanations_of(workspace, record, dataset.instances)
    explained = [instance for instance in dataset.instances if instance.id in explanations]
    open_ids = {task.instance.id for task in tasks if not task.submissions and not record.file.is_blind(task.instance)}
    unseen = [Prediction(instance, explanations[instance.id]) for instance in explained if instance.id in open_ids]
    if not unseen:
        return []
    # The model is right about what it was trained on, which says nothing of its errors elsewhere.
    learnt = {instance.id for instance in trained_on(workspace, record, tasks)}
    judged = dataset.only(i for i in explained if dataset.judgments_of(i.id) and i.id not in learnt)
    checked = assess_all(record, judged, explanations)
    model = RiskModel.fit(
        list(filter(None, map(LabelledPrediction.of, checked))), RiskInputs(negative_label=options.negative_label)
    )
    contradictions = rule_flags(dataset, unseen, options)
    forecasts = [
        ErrorPrediction(
            instance_id=risk.instance_id, risk=risk.risk, flags=sorted(flags, key=lambda flag: -flag.priority)
        )
        for risk in model.predict(unseen)
        if (flags := [flag for flag in (risk.flag, contradictions.get(risk.instance_id)) if flag])
    ]
    return sorted(forecasts, key=lambda found: (-found.flags[0].priority, -(found.risk or 0), found.instance_id))


def rule_flags(dataset: Dataset, predictions: Sequence[Prediction], options: AnalysisOptions) -> dict[str, Flag]:
    """Where a rule from people's explanations, which has proved itself on other items, contradicts the model."""
    taught = dataset.only(i for i in dataset.instances if dataset.judgments_of(i.id) and not is_evaluation(i))
    check = RuleCheck.fit(taught, options)
    return {p.instance.id: flag for p in predictions if (flag := check.flag(p.instance, p.explanation))}
