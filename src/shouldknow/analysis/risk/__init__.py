"""Which predictions are probably wrong, before anyone has checked them."""

from shouldknow.analysis.risk.model import RiskModel, fit_risk
from shouldknow.analysis.risk.records import LabelledPrediction, Prediction, Risk, RiskInputs, check, predict
from shouldknow.analysis.risk.summary import ErrorPredictions, RiskSummary, predict_errors

__all__ = [
    "ErrorPredictions",
    "LabelledPrediction",
    "Prediction",
    "Risk",
    "RiskInputs",
    "RiskModel",
    "RiskSummary",
    "check",
    "fit_risk",
    "predict",
    "predict_errors",
]
