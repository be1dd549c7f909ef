"""Retraining a model from what people said, and measuring it against the one before."""

from shouldknow.analysis.repair.options import RepairOptions
from shouldknow.analysis.repair.summary import RepairSummary
from shouldknow.ls_backend.repair.comparing import compare_models
from shouldknow.ls_backend.repair.retraining import repair

__all__ = ["RepairOptions", "RepairSummary", "compare_models", "repair"]
