"""The keys that say whether two items have the same input or the same text.

`Instance` has one key for each purpose: `content_key` for caches, `text_key` for leaks and `group_key` for folds.
"""

import hashlib
import json
import unicodedata


def digest(*parts: object) -> str:
    """Return a hash of JSON-like values that is the same in every process."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def stable_fraction(*parts: object) -> float:
    """Return a number in [0, 1) that depends only on `parts`."""
    return int(digest(*parts)[:12], 16) / 16**12


def text_key(text: str) -> str:
    """Return a hash that ignores case and spaces, so that a tokenised copy of a sentence is still that sentence.

    Model folders store these, so it must never change.
    """
    letters = "".join(unicodedata.normalize("NFKC", text).casefold().split())
    return hashlib.blake2b(letters.encode(errors="replace"), digest_size=8).hexdigest()
