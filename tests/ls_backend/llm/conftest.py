import logging

import pytest
from typer.testing import CliRunner

from shouldknow.ls_backend.cli.program import app
from shouldknow.ls_backend.models import ModelSpec, load_model
from tests.mock_llm import mock_llm


@pytest.fixture
def server(caplog):
    caplog.set_level(logging.INFO, "shouldknow")
    with mock_llm() as started:
        yield started


@pytest.fixture
def llm(server, tmp_path):
    """Load the mock afresh, as a new run does, with these settings in its file."""
    return lambda **settings: load_model(ModelSpec(source=str(server.file(tmp_path / "llm.yaml", **settings))))


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda command: CliRunner().invoke(app, command, catch_exceptions=False)
