"""What a command and a worker say to each other.

Each batch is one list in Redis: the request, then the worker's signs of life, then its reply. A worker only appends
to a list that exists, so once the command has dropped a batch, nothing that the worker does brings it back.
"""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from shouldknow.analysis.core.records import Explanation, Instance
from shouldknow.analysis.evaluation.explainers import Trial
from shouldknow.ls_backend.explainers import EXPLAINERS, Explainer, get_explainer


class _Message(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    format: Literal[1] = 1


class Method(BaseModel):
    """An explainer, as another process makes it again."""

    name: str
    settings: dict[str, Any]
    key: str

    @classmethod
    def of(cls, explainer: Explainer) -> "Method":
        return cls(name=explainer.name, settings=explainer.settings, key=explainer.key)

    def explainer(self) -> Explainer | None:
        """Return the explainer, or None if this shouldknow has none that gives the same weights."""
        if self.name not in EXPLAINERS:
            return None
        try:
            made = type(get_explainer(self.name))(**self.settings)
        except TypeError:
            return None
        return made if made.key == self.key else None


class Request(_Message):
    methods: list[Method]
    comparing: bool = False
    """Trials of all the `methods` are wanted, and not explanations by the only one."""
    lenient: bool = False
    """An item that the model fails on is left out, as one without a prediction always is."""
    instances: list[Instance] = []


class Reply(_Message):
    explanations: list[Explanation] = []
    trials: list[list[Trial]] = []
    seconds: float = 0
    """Without the loading of the model."""
    cores: int = 1
    trouble: Literal["model", "input", "crash"] | None = None
    """Why there are no results: the model could not be had, an error for the user, or any other."""
    message: str = ""
