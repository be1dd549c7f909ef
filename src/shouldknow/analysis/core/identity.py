"""The keys that say whether two items have the same input, text or group."""

import hashlib
import json


def digest(*parts: object) -> str:
    """A hash of JSON-like values that is the same in every process."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def stable_fraction(*parts: object) -> float:
    """A number in [0, 1) that depends only on `parts`."""
    return int(digest(*parts)[:12], 16) / 16**12
