"""The results of `train` and `repair`, each of which stands for its new model wherever a model is taken."""

from typing import TYPE_CHECKING, Any, Self

from pydantic import PrivateAttr

from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.repair.summary import RepairSummary
from shouldknow.analysis.report.results import Result, frame
from shouldknow.ls_backend.models import ModelSpec
from shouldknow.ls_backend.training import from_files
from shouldknow.ls_backend.training.prompt_repair import PromptRepair

if TYPE_CHECKING:
    from pandas import DataFrame


class Written(Result):
    if TYPE_CHECKING:
        _spec: ModelSpec | None
        """How to load the model. None if only examples were written."""
        version: Any

    @classmethod
    def at(cls, spec: ModelSpec | None, record: Any) -> Self:
        """Return the record as a result that loads as `spec`, from any working directory."""
        result = cls.of(record)
        result._spec = spec and ModelSpec(**spec.model_dump()).resolved()
        return result


class Trained(Written, from_files.Trained):
    def _gist(self) -> str:
        scores = (f"{name} F1 {found.f1:.3f}" for name, found in self.scores.items())
        return ", ".join([self.model, f"version {self.version}", *scores])

    def to_pandas(self) -> "DataFrame":
        """Return a row of scores for each of `dev` and `test` that was given."""
        rows = ({"split": name} | vars(scores) for name, scores in self.scores.items())
        return frame(rows, ("split", "items", "precision", "recall", "f1"))


class Repaired(Written, RepairSummary):
    _spec: ModelSpec | None = PrivateAttr()

    def _gist(self) -> str:
        examples = counted(sum(self.examples.values()), "example")
        return f"{self.model}, version {self.version}, from {examples}" if self.model else f"{examples}, and no model"

    def to_pandas(self) -> "DataFrame":
        """Return a row for each source of examples, with their number."""
        return frame({"source": source, "examples": count} for source, count in self.examples.items())


class RepairedPrompt(Written, PromptRepair):
    _spec: ModelSpec | None = PrivateAttr()

    def _gist(self) -> str:
        change = f"with {counted(self.examples, 'new example')}" if self.adopted else "unchanged"
        return f"{self.model}, version {self.version}, {change}"

    def to_pandas(self) -> "DataFrame":
        """Return a row for the earlier prompt and one for that with the examples, each with its held-out F1."""
        scores = self.validation
        sides = ((0, scores.before), (self.examples, scores.after))
        return frame({"new_examples": count, "items": scores.items, "f1": f1.value} for count, f1 in sides)
