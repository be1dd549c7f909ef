"""One module for each format."""

from shouldknow.analysis.io.formats.datasets import read_data, write_data

__all__ = ["read_data", "write_data"]
