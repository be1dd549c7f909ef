"""Which predictions are probably wrong, before anyone has checked them."""

from shouldknow.analysis.risk.model import RiskModel, fit_risk
from shouldknow.analysis.risk.records import Aids, Outcome, Prediction, Risk, check, predict
from shouldknow.analysis.risk.summary import Foresight, RiskSummary, foresee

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
