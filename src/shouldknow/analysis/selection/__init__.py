"""Which items of a pool to annotate next."""

from shouldknow.analysis.selection.rounds import Choice, Ground, Guidance, select

__all__ = ["Choice", "Ground", "Guidance", "select"]
