"""Which predictions are probably wrong, before anyone has checked them."""

from shouldknow.analysis.risk.model import RiskModel
from shouldknow.analysis.risk.records import LabelledPrediction, Prediction, Risk, RiskInputs, predict
from shouldknow.analysis.risk.summary import ErrorPredictions, RiskSummary, predict_errors

__all__ = [
    "ErrorPredictions",
    "LabelledPrediction",
    "Prediction",
    "Risk",
    "RiskInputs",
    "RiskModel",
    "RiskSummary",
    "predict",
    "predict_errors",
]
