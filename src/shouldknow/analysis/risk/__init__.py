"""Which predictions are probably wrong, before anyone has checked them."""

from shouldknow.analysis.risk.foresight import Foresight, RiskSummary, foresee
from shouldknow.analysis.risk.records import Aids, Outcome, Prediction, Risk, check, predict
from shouldknow.analysis.risk.scoring import RiskModel, fit_risk

__all__ = [
    "Aids",
    "Foresight",
    "Outcome",
    "Prediction",
    "Risk",
    "RiskModel",
    "RiskSummary",
    "check",
    "fit_risk",
    "foresee",
    "predict",
]
