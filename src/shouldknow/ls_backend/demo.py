"""The whole loop from one command: train while the servers start, then fill a project and flag it."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from shouldknow import sample
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.identity import digest, stable_fraction
from shouldknow.analysis.core.records import NO_RELATION, Dataset, Instance
from shouldknow.analysis.io.formats.datasets import DataReader
from shouldknow.analysis.io.label_matching import label_counts
from shouldknow.ls_backend.api import Project
from shouldknow.ls_backend.models import ModelSpec, describe_model, match_model
from shouldknow.ls_backend.project import lifecycle
from shouldknow.ls_backend.project.uploads import describe_upload
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.trainer import labelled, train
from shouldknow.ls_config.ml_backend import fetch_predictions
from shouldknow.ls_config.scheme import ProjectFile, infer_project_file, read_project_file
from shouldknow.sample.datasets import misled

_SENTIMENT_MODEL = ModelSpec(
    source="distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    rename={"NEGATIVE": "negative", "POSITIVE": "positive"},
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Demo:
    work: Dataset
    training: list[Instance]
    """What to train on when no model is given."""
    title: str | None = None
    """None for a bundled sample, which has its own project file."""
    file: Path = sample.PROJECT_FILE
    ready_model: ModelSpec | None = None
    evaluation: Dataset | None = None
    pool: Dataset | None = None
    """What the manager's page draws later rounds from."""

    @classmethod
    def bundled(cls) -> "Demo":
        """Return the demo on relations, in which the first tasks are those that the planted shortcut gets wrong."""
        work, file = sample.work_sample(), read_project_file(sample.PROJECT_FILE)
        first = [instance for instance in misled(work) if not file.is_blind(instance)]
        ordered = (*first, *(instance for instance in work.instances if instance not in first))
        work, training = replace(work, instances=ordered), list(sample.training_sample().instances)
        return cls(work, training, evaluation=sample.evaluation_sample(), pool=sample.pool_sample())

    @classmethod
    def sentiment(cls) -> "Demo":
        return cls(sample.review_sample(), [], file=sample.REVIEWS_FILE, ready_model=_SENTIMENT_MODEL)

    @classmethod
    def of_files(cls, data: Path, judgments: Path | None, training: Path | None, reader: DataReader) -> "Demo":
        work = reader.read(data, judgments=judgments)
        instances = labelled(reader.read_other(training or data, negatives=True).instances)
        if training is None:
            # A model that has seen every item would be right about all of them.
            instances = [instance for instance in instances if stable_fraction("demo", instance.group_key) < 0.5]
        content = digest([(instance.id, instance.content_key) for instance in work.instances])[:4]
        return cls(work, instances, title=f"Demo: {data.stem[:26]} ({content})")

    def model(self, settings: Settings) -> ModelSpec:
        """Return the demo's model, which is trained unless an earlier run left it."""
        if self.ready_model:
            log.info("Fetching %s while Label Studio starts.", self.ready_model.source)
            describe_model(self.ready_model)
            return self.ready_model
        if len({instance.label for instance in self.training}) < 2:
            raise InputError("The data has too few labels to train on. Give --model, or labelled data as --train.")
        name = digest([(instance.content_key, instance.label) for instance in self.training])[:12]
        folder = settings.folder("models") / f"demo-{name}"
        if not folder.exists():
            log.info("Training a model on %d items while Label Studio starts.", len(self.training))
            import torch

            # Label Studio is starting on one core, and threads that fight over it are slower than fewer.
            torch.set_num_threads(max(1, torch.get_num_threads() - 1))
            train(self.training, folder, options=TrainingOptions(negative_label=NO_RELATION))
        return ModelSpec(source=str(folder))

    def project_file(self, model: ModelSpec) -> ProjectFile:
        if self.title is None:
            return read_project_file(self.file)
        model = match_model(model, label_counts(self.work), negative_label=NO_RELATION)
        inferred = infer_project_file(self.work, title=self.title, extra_labels=describe_model(model).labels)
        # One judgment completes a task, so that someone alone sees a flag follow from their own work.
        return inferred.model_copy(update={"overlap": 1})

    def load(self, workspace: Workspace, model: ModelSpec) -> Project:
        """Make or update the demo's project, import its data and sync it."""
        file = self.project_file(model)
        record = lifecycle.find_by_title(workspace, file.title) or lifecycle.create_project(workspace, file, model)
        # A model that was trained or chosen in the project since then stays.
        if all(known.spec.source != model.source for known in workspace.store.of(record.id).models()):
            lifecycle.update_project(workspace, record.id, record.file, model)
        project = Project(workspace, record.id)
        added = project.import_data(self.work)
        store = workspace.store.of(record.id)
        # A demo from an earlier release has no targets, and stays as its user left it.
        if self.evaluation and self.pool and record.file.analysis.targets.listed() and not store.uploads():
            project.import_data(self.evaluation, evaluation=len(self.evaluation.instances))
            store.save_upload(describe_upload("The demo's further sentences", self.pool, []), self.pool)
        project.sync()
        if added.tasks:
            fetch_predictions(workspace.studio, record.id)
        return project
