"""What the manager's buttons do, on a stored project and with no Label Studio."""

import pytest

from shouldknow import ShouldKnowError
from shouldknow.ls_backend.management.projects import Management
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.settings import Settings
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
