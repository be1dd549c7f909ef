"""Loading through transformers quietly, with its failures put into a line that a user can act on."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from transformers import AutoTokenizer
from transformers.utils import logging

from shouldknow.analysis.errors import InputError, ShouldKnowError


@contextmanager
def loading(source: str, *, remedy: str) -> Iterator[None]:
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except ShouldKnowError:
        raise
    except Exception as error:
        # The tokenizers library raises bare Exception, so no narrower class will do.
        reason = (str(error).strip() or type(error).__name__).splitlines()[0][:160].rstrip(".:")
        raise InputError(f"cannot be loaded ({reason}). {remedy}", path=source) from error


def load_tokenizer(source: str, *, allow_remote_code: bool) -> Any:
    tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=allow_remote_code)
    # Without its files, transformers builds a tokenizer that knows only the special tokens.
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise InputError("has no usable tokenizer. Save its tokenizer.json beside the weights.", path=source)
    return tokenizer
