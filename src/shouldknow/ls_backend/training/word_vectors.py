"""Word vectors for the LSTM: from a file in GloVe's format, or from an encoder's input table."""

from collections.abc import Set
from pathlib import Path
from typing import Any

import numpy as np

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.io.files import TextFile

_COMMON_WORDS = 50_000
"""Kept besides the training words, so that the model can read words it was not trained on."""
_REMEDY = "Each line should hold a word and then its numbers, as in GloVe's files."


def read_glove(path: Path, wanted: Set[str]) -> dict[str, np.ndarray]:
    """Return the vectors of `wanted`, and of the file's first words, which are the most frequent."""
    vectors: dict[str, np.ndarray] = {}
    dimensions = 0
    with TextFile.read(path).open(newline=None) as stream:
        for number, line in enumerate(stream, 1):
            word = line.partition(" ")[0]
            if not line.strip() or (number > _COMMON_WORDS and word not in wanted):
                continue
            fields = line.rstrip().split(" ")
            # word2vec and fastText write the same lines under a header of two counts.
            if number == 1 and len(fields) == 2 and all(field.isdecimal() for field in fields):
                continue
            dimensions = dimensions or len(fields) - 1
            # Some of GloVe's words hold spaces, so the numbers are counted from the end.
            vectors.setdefault(" ".join(fields[:-dimensions]), _vector(fields, dimensions, path, number))
    if not vectors.keys() & wanted:
        raise InputError(f"has a vector for no word of the training data. {_REMEDY}", path=path)
    return vectors


def _vector(fields: list[str], dimensions: int, path: Path, line: int) -> np.ndarray:
    try:
        vector = np.array(fields[-dimensions:], np.float32)
        if 0 < dimensions < len(fields) and np.isfinite(vector).all():
            return vector
    except ValueError:
        pass
    raise InputError(f"this is not a word with a whole vector. {_REMEDY}", path=path, place=f"line {line}")


def from_encoder(table: np.ndarray, tokenizer: Any, wanted: Set[str]) -> dict[str, np.ndarray]:
    """Return the mean of each word's pieces, for `wanted` and for the words in the encoder's own vocabulary."""
    own = tokenizer.batch_decode([[id] for id in range(min(len(tokenizer), _COMMON_WORDS))])
    words = sorted({word.strip() for word in own if word.strip().isalnum()} | wanted)
    pieces = tokenizer([f" {word}" for word in words], add_special_tokens=False)["input_ids"]
    return {word: table[ids].mean(axis=0) for word, ids in zip(words, pieces, strict=True) if ids}
