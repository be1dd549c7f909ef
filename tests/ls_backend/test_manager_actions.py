"""What the manager's buttons do, on a stored project and with no Label Studio."""

import pytest

from shouldknow import ShouldKnowError
from shouldknow.analysis.core.options import Targets
from shouldknow.ls_backend.management.projects import Management
from shouldknow.ls_backend.project.page_settings import targets_key, with_page_settings
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_config.scheme import ProjectFile
from tests.released.stored import sqlite_home


@pytest.fixture
def queued():
    return []


@pytest.fixture
def project(tmp_path, queued):
    return Management(Workspace(Settings.given(home=sqlite_home(tmp_path))), queued.append).project(1)


def test_an_exclusion_is_undone_and_a_second_click_overrules_nothing(project, queued):
    before = project.status()
    name = next(row.name for row in before.annotators if not row.barred and row.figures)
    project.exclude(name)
    assert project.status().progress.not_counted > before.progress.not_counted
    project.reinstate(name)
    project.reinstate(name)
    assert project.status().annotators == before.annotators
    assert name not in project._record().overrides
    assert set(map(str, queued)) == {"sync_project 1"}


def test_a_misspelt_annotator_is_refused(project, queued):
    with pytest.raises(ShouldKnowError, match="no annotator 'nobody'"):
        project.exclude("nobody")
    assert queued == []


def test_training_is_queued_once(project, queued):
    project.request_training()
    project.request_training()
    assert (project.status().training, list(map(str, queued))) == (True, ["train 1"])


def test_an_export_cannot_replace_the_store(project, tmp_path):
    with pytest.raises(ShouldKnowError, match=r"store\.sqlite"):
        project.export(tmp_path / "store.sqlite")
    assert project.status().progress.items == 32


def test_the_page_and_a_project_file_never_overwrite_each_other_unseen(project, caplog):
    file, wanted, other = project.record.file, Targets(precision=0.91), Targets(recall=0.55)
    project.set_targets(targets_key(file.analysis.targets), wanted)
    record = project._record()

    kept = with_page_settings(record, file.changed(open_flags=7), replace=False)["file"]
    assert (kept.analysis.targets, kept.open_flags) == (wanted, 7)
    assert "page has changed `analysis.targets`" in caplog.text
    with pytest.raises(ShouldKnowError, match="--replace-page-settings"):
        with_page_settings(record, file.with_targets(other), replace=False)
    assert with_page_settings(record, file.with_targets(other), replace=True)["file"].analysis.targets == other


def test_targets_may_stand_at_the_top_of_a_project_file():
    file = ProjectFile.model_validate({"title": "Moods", "labels": ["Good", "Bad"], "targets": {"recall": 0.7}})
    assert file.analysis.targets.recall == 0.7
