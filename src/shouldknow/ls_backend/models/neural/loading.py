"""Loading through transformers, without its reports and progress bars."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from transformers import AutoTokenizer
from transformers.utils import logging

from shouldknow.analysis.core.errors import InputError
from shouldknow.ls_backend.models.failures import blaming


@contextmanager
def loading(source: str, *, remedy: str) -> Iterator[None]:
    """Silence transformers in the block, and turn its errors into ones that a user can act on."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    with blaming(source, remedy=remedy):
        try:
            yield
        except ValueError as error:
            if "trust_remote_code" not in str(error):
                raise
            cause = "needs to run code of its own. If you trust it, add --allow-remote-code."
            raise InputError(cause, path=source) from None


def load_tokenizer(source: str, *, allow_remote_code: bool, allow_slow: bool = False) -> Any:
    """Return the model's tokenizer, or refuse one that cannot be used."""
    tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=allow_remote_code)
    # Without its files, transformers builds a tokenizer that knows only the special tokens.
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise InputError("has no usable tokenizer. Save its tokenizer.json beside the weights.", path=source)
    if not (tokenizer.is_fast or allow_slow):
        raise InputError(
            "has only a slow tokenizer, which cannot say where each piece lies. Choose another.", path=source
        )
    return tokenizer
