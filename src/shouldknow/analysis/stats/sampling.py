"""Samples that are the same in every run, whatever the order of the rows."""

from hashlib import blake2b

from shouldknow.analysis.core.records import Instance


def sample_key(instance: Instance) -> bytes:
    """Sort by this, and any first part is a fair sample."""
    return blake2b(instance.id.encode(), digest_size=8).digest()


def group_digest(instance: Instance) -> bytes:
    """The same for all the instances of a group."""
    return blake2b(instance.group_key.encode(), digest_size=8).digest()
