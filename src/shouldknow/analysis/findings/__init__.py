"""Recurring gaps in a model's reasoning."""

from shouldknow.analysis.findings.records import Finding, FindingKind, Status

__all__ = ["Finding", "FindingKind", "Status"]
