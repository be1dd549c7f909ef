"""Switching a project's model, which needs no Label Studio."""

import shutil
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from shouldknow import ShouldKnowError
from shouldknow.analysis.core.records import Dataset
from shouldknow.ls_backend.models import ModelSpec, describe_model
from shouldknow.ls_backend.project import retraining, versions
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.store.projects import ProjectConfig
from shouldknow.ls_config.scheme import ProjectFile
from tests.e2e.harness import MODELS
from tests.model_zoo import REVIEWS, spec_of


def project_with(spec, home):
    workspace, info = Workspace(Settings.given(home=home)), describe_model(spec)
    file = ProjectFile(title="Reviews", task="classification", labels=list(info.labels))
    config = ProjectConfig(id=1, created_at=datetime.now(UTC), file=file, model=spec, model_version=info.version)
    workspace.store.of(1).add_project(config)
    return workspace


@pytest.mark.parametrize("synced_before", [False, True])
def test_a_push_to_the_hub_waits_for_someone_to_choose_it(synced_before, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.utils._cache_manager.HF_HUB_CACHE", str(tmp_path / "hub"), raising=False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    repository, named = tmp_path / "hub" / "models--team--reviews", ModelSpec(source="team/reviews")

    def push(kind, commit):
        shutil.copytree(spec_of(kind).source, repository / "snapshots" / commit)
        (repository / "refs").mkdir(exist_ok=True)
        (repository / "refs" / "main").write_text(commit)
        return describe_model(named).version

    first, workspace = push("bert", "a" * 40), project_with(named, tmp_path)
    if synced_before:
        versions.follow_model(workspace, 1)
    second = push("electra", "b" * 40)
    assert workspace.model_of(workspace.find(1)).version == first != second
    versions.follow_model(workspace, 1)
    assert (workspace.find(1).model_version, workspace.find(1).model.revision) == (first, "a" * 40)
    assert versions.use_model(workspace, workspace.find(1), named) == second
    assert versions.roll_back(workspace, workspace.find(1)) == first


def test_a_model_that_is_trained_again_in_its_folder_is_taken_up(tmp_path):
    spec = ModelSpec(source=str(shutil.copytree(spec_of("bert").source, tmp_path / "model")))
    workspace = project_with(spec, tmp_path)
    shutil.copytree(spec_of("electra").source, spec.source, dirs_exist_ok=True)
    before = workspace.find(1).model_version
    versions.follow_model(workspace, 1)
    assert before != workspace.find(1).model_version == describe_model(spec).version


def test_a_slow_switch_does_not_undo_a_later_one(tmp_path):
    first, second = (ModelSpec(source=f"{MODELS}:{name}") for name in ("predict", "retrained"))
    workspace = project_with(first, tmp_path)
    seen = workspace.find(1)
    chosen = versions.use_model(workspace, seen, second)
    with pytest.raises(ShouldKnowError, match="while the model was loading"):
        versions.use_model(workspace, seen, first)
    assert workspace.find(1).model_version == chosen


@pytest.mark.slow
def test_a_version_trained_from_a_classifier_keeps_its_markers_and_renaming(tmp_path, monkeypatch):
    spec = spec_of("bert").model_copy(update={"rename": {"good": "fine"}})
    workspace = project_with(spec, tmp_path)
    dataset = Dataset(tuple(replace(review, label=review.label.replace("good", "fine")) for review in REVIEWS))
    monkeypatch.setattr(retraining, "dataset_of", lambda *_: dataset)
    trained = retraining.train_version(workspace, 1)
    assert (trained.spec.markers, trained.spec.rename) == (spec.markers, spec.rename)
    assert "as a Hugging Face classifier" in trained.trained
    assert versions.use_model(workspace, workspace.find(1), trained) == trained.version
