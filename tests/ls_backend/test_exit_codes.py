"""Only a verdict exits with a gate's code."""

import logging
import os
import subprocess
import sys

import pytest

from shouldknow.ls_backend.cli import main
from tests.released.stored import FIXTURES

GATE = ["diagnose", FIXTURES / "export.jsonl", "--explanations", FIXTURES / "explanations.jsonl", "--gate"]


@pytest.fixture
def exit_code(monkeypatch, tmp_path):
    logger = logging.getLogger("shouldknow")
    for name, value in {"handlers": [], "propagate": True, "level": logger.level}.items():
        monkeypatch.setattr(logger, name, value)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", list(map(str, ("shouldknow", *arguments, "--out", tmp_path))))
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code

    return run


@pytest.mark.parametrize(
    "error",
    [ZeroDivisionError(), MemoryError(), EOFError(), OSError(), *map(SystemExit, (None, 0, 1, 3, "why"))],
    ids=repr,
)
def test_a_crash_has_a_code_of_its_own(error, exit_code, monkeypatch, capsys):
    def crash(*arguments, **options):
        raise error

    monkeypatch.setattr("shouldknow.ls_backend.cli.outputs.check_outputs", crash)
    assert exit_code(*GATE, "--precision", 0.5) == 70
    assert type(error).__name__ in capsys.readouterr().err


def test_ctrl_c_has_a_code_of_its_own(exit_code, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr("shouldknow.ls_backend.cli.outputs.check_outputs", interrupt)
    assert exit_code(*GATE, "--precision", 0.5) == 130


def test_a_broken_installation_is_a_crash(exit_code, monkeypatch):
    monkeypatch.setitem(sys.modules, "shouldknow.ls_backend.cli.program", None)
    assert exit_code(*GATE) == 70


def test_verdicts_and_bad_input_keep_their_codes(exit_code):
    assert exit_code(*GATE, "--precision", 0.5) == 3
    assert exit_code(*GATE, "--precision", 0.9999) == 1
    assert exit_code(*GATE) == exit_code(*GATE, "--no-such-flag") == 2
    assert exit_code("convert", "long" * 100) == 2
    assert exit_code("convert", "--help") == 0


@pytest.mark.parametrize("flags", [["--json"], []], ids=["print", "rich"])
def test_a_closed_pipe_has_a_code_of_its_own(flags):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "shouldknow", "agreement", FIXTURES / "export.jsonl", *flags]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert done.returncode == 141 and "Error" not in done.stderr
