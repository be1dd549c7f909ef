"""The store: the answers that annotators must not see, and whatever was computed.

Records are kept as JSON. A field may be added with a default; any other change needs a migration.
"""

from shouldknow.ls_backend.store.database import ProjectStore, Store

__all__ = ["ProjectStore", "Store"]
