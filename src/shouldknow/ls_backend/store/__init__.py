"""The store: the answers that annotators must not see, and whatever was computed."""

from shouldknow.ls_backend.store.database import Store
from shouldknow.ls_backend.store.project_store import ProjectStore

__all__ = ["ProjectStore", "Store"]
