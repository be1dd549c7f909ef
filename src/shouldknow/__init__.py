"""Find what a text model does not know. The names here are the Python API; all else is internal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shouldknow.analysis.core.errors import ShouldKnowError
    from shouldknow.analysis.core.options import AnalysisOptions
    from shouldknow.ls_backend.api import connect
    from shouldknow.ls_backend.library.auditing import compare, diagnose, run_suite, write_report
    from shouldknow.ls_backend.library.data import measure_agreement, read_data, read_explanations, write_data
    from shouldknow.ls_backend.library.explaining import explain, explain_all, get_explainer
    from shouldknow.ls_backend.library.models import load_model
    from shouldknow.ls_backend.library.training import curve, repair, train
    from shouldknow.ls_backend.models import ModelSpec

__all__ = [
    "AnalysisOptions",
    "ModelSpec",
    "ShouldKnowError",
    "compare",
    "connect",
    "curve",
    "diagnose",
    "explain",
    "explain_all",
    "get_explainer",
    "load_model",
    "measure_agreement",
    "read_data",
    "read_explanations",
    "repair",
    "run_suite",
    "train",
    "write_data",
    "write_report",
]

_HOMES = {
    "AnalysisOptions": "analysis.core.options",
    "ModelSpec": "ls_backend.models",
    "ShouldKnowError": "analysis.core.errors",
    "compare": "ls_backend.library.auditing",
    "connect": "ls_backend.api",
    "curve": "ls_backend.library.training",
    "diagnose": "ls_backend.library.auditing",
    "explain": "ls_backend.library.explaining",
    "explain_all": "ls_backend.library.explaining",
    "get_explainer": "ls_backend.library.explaining",
    "load_model": "ls_backend.library.models",
    "measure_agreement": "ls_backend.library.data",
    "read_data": "ls_backend.library.data",
    "read_explanations": "ls_backend.library.data",
    "repair": "ls_backend.library.training",
    "run_suite": "ls_backend.library.auditing",
    "train": "ls_backend.library.training",
    "write_data": "ls_backend.library.data",
    "write_report": "ls_backend.library.auditing",
}


def __getattr__(name: str) -> Any:
    # On first use, so that the command line does not load the whole product to print its help.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
