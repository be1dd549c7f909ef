"""Messages are written for the command line. In Python, their flags are spelt as the arguments that do the same."""

import inspect
import logging
import re
import shlex
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import wraps

from shouldknow.analysis.core.errors import ShouldKnowError
from shouldknow.ls_backend.library.arguments import P, R, checked

_PAIR = r"""(?=['"]|\S+=)(?:'[^']*'|"'"|[^\s'"\\])+(?<![.,])"""
"""OLD=NEW as a shell reads it, less the punctuation of the sentence around it."""
_PAIRS = re.compile(rf"(?<!\S)--(column|rename) {_PAIR}(?: --\1 {_PAIR})*")
_FLAG = re.compile(r"(?<!\S)--([a-z][a-z-]*[a-z])\b")
_SWITCHES = ("allow_pickle", "allow_remote_code", "negatives", "rationales", "from_scratch", "queue")
_RENAMED = {"column": "columns", "train": "training"}
_ELSEWHERE = {
    **dict.fromkeys(("allow_pickle", "allow_remote_code", "markers", "rename"), "load_model(…, {})"),
    **dict.fromkeys(
        ("columns", "encoding", "format", "judgments", "labeling_config", "negatives", "sheet"), "read_data(…, {})"
    ),
    **dict.fromkeys(("negative_label", "by", "expert", "sample"), "AnalysisOptions({})"),
}


def public(function: Callable[P, R]) -> Callable[P, R]:
    """Check the function's arguments, and have its messages name arguments where a command's would name flags."""
    own, inner = inspect.signature(function).parameters, checked(function)

    @wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> R:
        try:
            with _notices(own):
                return inner(*arguments, **keywords)
        except ShouldKnowError as error:
            error.args = (in_python(str(error), own),)
            raise

    return call


@contextmanager
def _notices(own: Collection[str]) -> Iterator[None]:
    """Say on stderr what a command would, such as which columns were read, unless the program has set up logging."""
    logger = logging.getLogger("shouldknow")
    if logger.hasHandlers():
        yield
        return

    class Formatter(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            return in_python(super().format(record), own)

    handler, level = logging.StreamHandler(), logger.level
    handler.setFormatter(Formatter())
    logger.addHandler(handler)
    logger.setLevel(level or logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def in_python(message: str, own: Collection[str]) -> str:
    """Return the message with each flag as one of the `own` arguments, or as that of the function which has it."""

    def spelt(flag: re.Match[str], value: str = "") -> str:
        name = _RENAMED.get(flag[1], flag[1].replace("-", "_"))
        keyword = f"{name}={value or ('True' if name in _SWITCHES else '…')}"
        return keyword if name in own else _ELSEWHERE[name].format(keyword) if name in _ELSEWHERE else flag[0]

    def pairs(flags: re.Match[str]) -> str:
        return spelt(flags, repr(dict(word.partition("=")[::2] for word in shlex.split(flags[0])[1::2])))

    return _FLAG.sub(spelt, _PAIRS.sub(pairs, message))
