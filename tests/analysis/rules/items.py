"""Model-written items, and an embedder whose synonyms are known."""

import zlib

import numpy as np

from shouldknow.analysis.core.records import Entity, Instance
from shouldknow.analysis.core.text import instance_from_text

_SYNONYMS = {"established": "founded", "created": "founded", "tasty": "delicious"}


def item(text, subject=None, object=None, types=("", ""), id="a", **fields):
    names = {"subject": subject, "object": object}
    for (role, name), type in zip(names.items(), types, strict=True):
        fields[role] = name and (text.index(name), text.index(name) + len(name), type)
    return instance_from_text(id, text, **fields)


def embed(words):
    """Synonyms have a cosine of about 0.6, and other words of about 0."""

    def direction(word):
        return np.random.default_rng(zlib.crc32(word.encode())).normal(size=2048)

    rows = np.array([direction(w) + (0.75 * direction(_SYNONYMS[w]) if w in _SYNONYMS else 0) for w in words])
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


FOUNDING = item(
    "In 1990, Acme Corp was founded by the young Ada Lovelace, who later died in Paris.",
    "Ada Lovelace",
    "Acme Corp",
    ("Peop", "Org"),
)
_TREEBANK = "Ada 's daughter , Bo , said that he did n't die -LRB- yet -RRB- ."
TREEBANK = Instance.from_words("a", _TREEBANK.split(), subject=Entity(0, 1, "PERSON"), object=Entity(4, 5, "PERSON"))
SOUP = item("The soup was not very good, but I loved the dellicious bread.", "soup")
FILM = item("A dull, dull film that I didn't enjoy at all!")
