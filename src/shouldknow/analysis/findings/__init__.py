"""Recurring gaps in a model's reasoning."""

from shouldknow.analysis.findings.records import Finding, FindingKind, FindingStatus, Trial

__all__ = ["Finding", "FindingKind", "FindingStatus", "Trial"]
