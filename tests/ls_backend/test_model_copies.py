"""Models between machines: here home folders on one store, with the model's path gone when another asks for it."""

import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from pydantic import SecretStr
from sqlalchemy import func, select

from shouldknow import ShouldKnowError
from shouldknow.analysis.core.records import Dataset
from shouldknow.ls_backend.api import Connection
from shouldknow.ls_backend.management.projects import ManagedProject
from shouldknow.ls_backend.models import ModelSpec, describe_model, load_model
from shouldknow.ls_backend.models.card import Architecture
from shouldknow.ls_backend.models.fingerprint import file_hash
from shouldknow.ls_backend.project import lifecycle, retraining, versions
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.store import copies, tables
from shouldknow.ls_backend.store.projects import ProjectConfig
from shouldknow.ls_backend.store.state import DETACHED
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.trainer import train
from shouldknow.ls_config.scheme import ProjectFile
from tests.model_zoo import RELATIONS, REVIEWS, WORDS, spec_of
from tests.tiny_models import tiny_classifier

pytestmark = pytest.mark.usefixtures("small_chunks")


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(copies, "CHUNK_BYTES", 5000)


@pytest.fixture
def machine(tmp_path):
    """Makes a workspace with a home folder of its own, which has only the secrets."""
    Settings.given(home=tmp_path / "first").secrets()

    def make(name, **settings):
        if not (tmp_path / name).exists():
            (tmp_path / name).mkdir()
            shutil.copy(tmp_path / "first" / "secrets.json", tmp_path / name)
        settings |= {"store_url": SecretStr(f"sqlite:///{tmp_path}/store.sqlite")}
        workspace = Workspace(Settings.given(home=tmp_path / name).model_copy(update=settings))
        workspace.store.project_ids()
        return workspace

    return make


def linear(folder, instances=REVIEWS):
    shutil.rmtree(folder, ignore_errors=True)
    train(instances, folder, options=TrainingOptions(architecture=Architecture.LINEAR, negative_label=None))
    return ModelSpec(source=str(folder))


def project_on(workspace, spec):
    file = ProjectFile(title="Reviews", task="classification", labels=list(describe_model(spec).labels))
    workspace.store.of(1).add_project(ProjectConfig(id=1, created_at=datetime.now(UTC), file=file))
    return versions.use_model(workspace, workspace.find(1), spec)


def chunks_in(workspace):
    with workspace.store.engine.connect() as connection:
        return connection.scalar(select(func.count()).select_from(tables.chunks))


def fetched_by(workspace):
    return [path.name for path in workspace.settings.folder("fetched").iterdir()]


def placed(kind, folder):
    """A model of this kind in a folder that the test may delete."""
    folder.mkdir()
    if kind == "zero-shot":
        tiny_classifier(folder / "nli", WORDS, labels=("contradiction", "neutral", "entailment"))
        (folder / "model.yaml").write_text(
            "{kind: zero-shot, model: nli, labels: {good: It is good., bad: It is bad.}}"
        )
        return ModelSpec(source=str(folder / "model.yaml"))
    spec = spec_of(kind)
    path, colon, name = spec.source.partition(":")
    copied = (shutil.copytree if Path(path).is_dir() else shutil.copy)(path, folder / Path(path).name)
    return spec.model_copy(update={"source": f"{copied}{colon}{name}"})


SLOW = [pytest.param(kind, marks=pytest.mark.slow) for kind in ("trained-roberta", "pa-lstm", "roberta", "zero-shot")]


@pytest.mark.parametrize("kind", ["linear", "bert", "scikit-learn", *SLOW])
def test_another_machine_gets_the_same_model(kind, machine, tmp_path):
    first, other, spec = machine("first"), machine("other", trust_copies=True), placed(kind, tmp_path / "own")
    (tmp_path / "own" / "private.txt").write_text("no part of the model")
    version, expected = project_on(first, spec), load_model(spec).predict(RELATIONS)
    learnt = describe_model(spec).training_texts
    shutil.rmtree(tmp_path / "own")
    model = other.model_of(other.find(1))
    assert np.array_equal(model.predict(RELATIONS), expected)
    assert [model.version] == [version] == fetched_by(other)
    assert describe_model(other.spec_of(other.find(1))).training_texts == learnt
    assert not list(other.settings.home.rglob("private.txt"))


def test_one_machine_stores_no_copy_until_a_second_comes(machine, tmp_path):
    first, spec = machine("first"), linear(tmp_path / "model")
    version = project_on(first, spec)
    versions.follow_model(machine("first"), 1)
    assert chunks_in(first) == 0
    shutil.copytree(first.settings.home, tmp_path / "other")
    other = machine("other")
    versions.follow_model(machine("first", copy_models="never"), 1)
    hidden = shutil.move(spec.source, tmp_path / "hidden")
    with pytest.raises(ShouldKnowError, match=r"no copy yet\. Run `shouldknow sync` on the machine that has it"):
        other.model_of(other.find(1))
    shutil.move(hidden, spec.source)
    versions.follow_model(first, 1)
    shutil.rmtree(spec.source)
    assert other.model_of(other.find(1)).version == version


def test_the_home_folders_own_store_never_holds_a_copy(tmp_path):
    workspace = Workspace(Settings.given(home=tmp_path / "home").model_copy(update={"copy_models": "always"}))
    project_on(workspace, linear(tmp_path / "model"))
    assert chunks_in(workspace) == 0


def test_a_version_is_trained_from_a_copy_and_used_and_rolled_back_anywhere(machine, tmp_path, monkeypatch):
    first, trainer, third = map(machine, ("first", "trainer", "third"))
    earlier = project_on(first, spec := linear(tmp_path / "model", REVIEWS[:8]))
    shutil.rmtree(spec.source)
    monkeypatch.setattr(retraining, "dataset_of", lambda *_: Dataset(tuple(REVIEWS)))
    trained = retraining.train_version(trainer, 1)
    shutil.rmtree(trainer.settings.home)
    assert versions.use_model(third, third.find(1), trained) == trained.version != earlier
    assert first.model_of(first.find(1)).version == trained.version
    assert versions.roll_back(third, third.find(1)) == earlier
    assert third.find(1).model == spec


def test_a_model_trained_again_is_followed_only_where_it_was(machine, tmp_path):
    first, other = machine("first"), machine("other")
    version = project_on(first, spec := linear(tmp_path / "model"))
    second = describe_model(linear(tmp_path / "model", REVIEWS[:8])).version
    versions.follow_model(other, 1)
    assert other.find(1).model_version == other.model_of(other.find(1)).version == version
    versions.follow_model(first, 1)
    assert first.find(1).model_version == second
    assert versions.roll_back(first, first.find(1)) == version
    versions.follow_model(first, 1)
    assert (first.find(1).model_version, first.find(1).model) == (version, spec)


def test_a_registered_model_can_be_chosen_on_another_machine(machine, tmp_path):
    first, other = machine("first"), machine("other")
    project_on(first, linear(tmp_path / "model"))
    version = describe_model(spec := linear(tmp_path / "offered", REVIEWS[:8])).version
    Connection(first).register_model("offered", spec)
    shutil.rmtree(spec.source)
    ManagedProject(other, other.find(1), lambda job: None).use_registered("offered")
    assert first.find(1).model_version == version


@pytest.mark.parametrize("harm", ["changed", "lost", "another model", "outside"])
def test_a_damaged_copy_is_never_installed_and_is_made_again(harm, machine, tmp_path):
    first, other = machine("first"), machine("other")
    version = project_on(first, spec := linear(tmp_path / "model"))
    rows, weights = first.copies.rows, file_hash(tmp_path / "model" / "weights.safetensors")
    copy, own = rows.copies()[version], (tables.chunks.c.file_hash == weights) & (tables.chunks.c.number == 0)
    if harm == "another model":
        wrong = linear(tmp_path / "wrong", REVIEWS[:8])
        first.copies.publish(wrong, "0" * 12)
        rows.save_copy(copy.model_copy(update={"files": rows.copies()["0" * 12].files}), {})
    elif harm == "outside":
        rows.save_copy(copy.model_copy(update={"files": copy.files | {"../../outside": weights}}), {})
    else:
        with rows.engine.begin() as connection:
            change = tables.chunks.delete() if harm == "lost" else tables.chunks.update().values(content=b"0")
            connection.execute(change.where(own))
    hidden = shutil.move(spec.source, tmp_path / "hidden")
    with pytest.raises(ShouldKnowError, match=f"copy of model {version} is damaged"):
        other.model_of(other.find(1))
    assert fetched_by(other) == [] and not list(tmp_path.rglob("outside"))
    shutil.move(hidden, spec.source)
    versions.follow_model(first, 1)
    shutil.rmtree(spec.source)
    assert other.model_of(other.find(1)).version == version


def test_a_fetch_that_was_cut_short_or_a_local_copy_that_changed_is_fetched_again(machine, tmp_path):
    first, other = machine("first"), machine("other")
    version = project_on(first, spec := linear(tmp_path / "model"))
    shutil.rmtree(spec.source)
    (other.settings.folder("fetched") / f".{version}.abcd.part").mkdir()
    linear(Path(other.spec_of(other.find(1)).source), REVIEWS[:8])
    assert describe_model(other.spec_of(other.find(1))).version == version
    assert fetched_by(other) == [version]


def test_a_copy_runs_no_code_and_sends_no_key_unless_this_machine_trusts_the_store(machine, tmp_path, monkeypatch):
    first, other = machine("first"), machine("other")
    pickled = placed("scikit-learn", tmp_path / "own")
    remote = linear(tmp_path / "own" / "model").model_copy(update={"allow_remote_code": True})
    llm = {"kind": "llm", "url": "http://127.0.0.1:18399/v1", "model": "m", "labels": ["a", "b"], "api_key_env": "KEY"}
    (tmp_path / "own" / "llm.yaml").write_text(json.dumps(llm))
    specs = [pickled, remote, ModelSpec(source=str(tmp_path / "own" / "llm.yaml"))]
    known = [(spec, describe_model(spec).version) for spec in specs]
    for spec, version in known:
        first.copies.publish(spec, version)
    shutil.rmtree(tmp_path / "own")
    with monkeypatch.context() as patch:
        patch.setattr("joblib.load", lambda *_: pytest.fail("it was unpickled"))
        for spec, version in known:
            with pytest.raises(ShouldKnowError, match="set SHOULDKNOW_TRUST_COPIES=true here"):
                other.copies.locate(spec, version)
        with pytest.raises(ShouldKnowError, match="is damaged"):
            other.copies.locate(pickled.model_copy(update={"allow_pickle": False}), known[0][1])
    assert fetched_by(other) == []
    trusting = machine("other", trust_copies=True)
    assert all(describe_model(trusting.copies.locate(spec, version)).version == version for spec, version in known)


def test_a_function_stays_where_it_is_and_the_message_says_so(machine, tmp_path, caplog):
    first, other, spec = machine("first"), machine("other"), placed("function", tmp_path / "own")
    version = project_on(first, spec)
    assert "not copied between machines" in caplog.text and chunks_in(first) == 0
    assert describe_model(other.spec_of(other.find(1))).version == version
    with (tmp_path / "own" / "function.py").open("a") as code:
        code.write("# edited\n")
    versions.follow_model(other, 1)
    with pytest.raises(ShouldKnowError, match=rf"lacks version {version}: it is version .* is not copied"):
        other.model_of(other.find(1))
    shutil.rmtree(tmp_path / "own")
    with pytest.raises(ShouldKnowError, match="Put the same code in the same place on each"):
        other.model_of(other.find(1))


def test_equal_files_are_stored_once_and_go_with_the_last_that_needs_them(machine, tmp_path):
    first, _ = machine("first"), machine("other")
    version = project_on(first, spec := linear(tmp_path / "model"))
    rows, once = first.copies.rows, chunks_in(first)
    rows.save_copy(rows.copies()[version].model_copy(update={"kept_until": datetime.now(UTC)}), {})
    renamed = spec.model_copy(update={"rename": {"good": "fine"}})
    first.copies.publish(renamed, other := describe_model(renamed).version, kept=timedelta())
    run = copies.Run(spec=renamed, version=other, expires_at=datetime.now(UTC) + timedelta(hours=1))
    rows.save_run("run", run)
    first.copies.drop_unused()
    assert rows.copies().keys() == {version, other} and chunks_in(first) == once > 0
    first.store.of(1).put(DETACHED, True)
    lifecycle.forget_project(first, 1)
    assert rows.copies().keys() == {other} and chunks_in(first) == once
    rows.save_run("run", run.model_copy(update={"expires_at": datetime.now(UTC)}))
    first.copies.drop_unused()
    assert (rows.copies(), rows.run("run"), chunks_in(first)) == ({}, None, 0)
