"""The program's entry point, which gives each way of ending its exit code."""

import logging
import os
import signal
import sys
import traceback

import typer

from shouldknow.analysis.core.errors import ShouldKnowError

BAD_INPUT, CRASHED, INTERRUPTED, PIPE_CLOSED = 2, 70, 130, 141
"""None is a gate's code. They are those of argparse, sysexits.h, and a shell after SIGINT and SIGPIPE."""


def main() -> None:
    """Run the command in `sys.argv`, and exit."""
    logger = logging.getLogger("shouldknow")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    # On CUDA, torch 2.13 compiles some products with Triton, which fails where there is no C compiler.
    os.environ.setdefault("TORCH_DISABLE_NATIVE_JIT", "1")
    try:
        _run()
    except BaseException as error:
        sys.exit(_exit_code(error))


def _run() -> None:
    try:
        # Here, so that a broken installation is a crash like any other.
        from shouldknow.ls_backend.cli.program import app

        for number in (signal.SIGTERM, signal.SIGHUP):
            # `nohup` has set one to be ignored.
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, _end)
        app(prog_name="shouldknow")
    finally:
        print(end="", flush=True)


def _end(number: int, frame: object) -> None:
    """Let the signal end the process as usual, once no half-written file is left."""
    from shouldknow.analysis.io.files import discard_drafts

    try:
        discard_drafts()
    finally:
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)


def _exit_code(error: BaseException) -> int:
    """Return the code for what ended the command, after saying on stderr what that was."""
    # Typer and Rich exit with 1 while they handle a closed pipe or an EOFError, and a user's model may call sys.exit.
    cause = error.__context__ if isinstance(error, SystemExit) else error
    if isinstance(error, SystemExit) and (isinstance(cause, typer.Exit) or error.code == BAD_INPUT):
        return int(error.code or 0)
    if isinstance(cause, KeyboardInterrupt):
        return INTERRUPTED
    if isinstance(cause, BrokenPipeError):
        # As Python's manual advises: it would otherwise try the pipe again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return PIPE_CLOSED
    known = isinstance(error, ShouldKnowError)
    try:
        print(error if known else "".join(traceback.format_exception(error)).rstrip(), file=sys.stderr)
    except OSError:
        return CRASHED
    return BAD_INPUT if known else CRASHED
