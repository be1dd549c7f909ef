"""Only a verdict exits with a gate's code."""

import json
import logging
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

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


def test_absurd_weights_are_bad_input(exit_code, tmp_path_factory, capsys):
    line = json.loads(GATE[3].read_text().splitlines()[0])
    path = tmp_path_factory.mktemp("in") / "huge.jsonl"
    path.write_text(json.dumps(line | {"weights": [1.7e308] * len(line["weights"])}))
    assert exit_code(*GATE[:3], path) == 2
    assert re.search("huge.jsonl, line 1: .* beyond the limit", capsys.readouterr().err)


def test_a_terminated_command_leaves_no_draft(tmp_path):
    script = """
import signal
from shouldknow.analysis.io.formats.jsonl import writing
from shouldknow.ls_backend.cli import main
writing.write_json_lines = lambda *arguments: signal.raise_signal(signal.SIGTERM)
main()
"""
    done = subprocess.run([sys.executable, "-c", script, "convert", GATE[1], "--to", "jsonl", "--out", tmp_path / "o"])
    assert (done.returncode, list(tmp_path.iterdir())) == (-signal.SIGTERM, [])


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_workbook_on_a_full_disk_ends_in_one_plain_line():
    command = [sys.executable, "-m", "shouldknow", "convert", GATE[1], "--to", "xlsx", "--out", "/dev/full"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.endswith("cannot be written (No space left on device). Choose another place.\n")
