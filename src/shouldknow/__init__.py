"""Find what a text model does not know. The names here are the Python API; all else is internal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shouldknow.analysis.core.errors import ShouldKnowError
    from shouldknow.analysis.core.options import AnalysisOptions
    from shouldknow.analysis.crowd.agreement import measure_agreement
    from shouldknow.analysis.diagnosis.public import diagnose
    from shouldknow.analysis.io.formats.datasets import read_data, write_data
    from shouldknow.analysis.io.formats.explanations import read_explanations
    from shouldknow.analysis.report.folder import write_report
    from shouldknow.ls_backend.api import connect
    from shouldknow.ls_backend.explainers import explain_all, get_explainer
    from shouldknow.ls_backend.models import ModelSpec, load_model

__all__ = [
    "AnalysisOptions",
    "ModelSpec",
    "ShouldKnowError",
    "connect",
    "diagnose",
    "explain_all",
    "get_explainer",
    "load_model",
    "measure_agreement",
    "read_data",
    "read_explanations",
    "write_data",
    "write_report",
]

_HOMES = {
    "AnalysisOptions": "analysis.core.options",
    "ModelSpec": "ls_backend.models",
    "ShouldKnowError": "analysis.core.errors",
    "connect": "ls_backend.api",
    "diagnose": "analysis.diagnosis.public",
    "explain_all": "ls_backend.explainers",
    "get_explainer": "ls_backend.explainers",
    "load_model": "ls_backend.models",
    "measure_agreement": "analysis.crowd.agreement",
    "read_data": "analysis.io.formats",
    "read_explanations": "analysis.io.formats.explanations",
    "write_data": "analysis.io.formats",
    "write_report": "analysis.report.folder",
}


def __getattr__(name: str) -> Any:
    # On first use, so that the command line does not load the whole product to print its help.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
