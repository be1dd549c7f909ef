"""ERASER's results format: for each item, the rationales, the prediction, and the predictions with words erased."""

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field, FiniteFloat, StrictInt, model_validator

from shouldknow.analysis.core.records import Span
from shouldknow.analysis.io.files import write_json_lines, writing
from shouldknow.analysis.io.formats.base import Name

VERSION = 1


def _has_mass(scores: dict[str, float]) -> dict[str, float]:
    if not any(scores.values()):
        raise ValueError("no class has any probability. For an input erased whole, give the model's answer to no text")
    return scores


Probabilities = Annotated[dict[str, Annotated[FiniteFloat, Field(ge=0)]], AfterValidator(_has_mass)]


class Stretch(BaseModel, frozen=True):
    start_token: int
    end_token: int


class Rationale(BaseModel, frozen=True):
    docid: Name
    hard_rationale_predictions: list[Stretch] | None = None
    soft_rationale_predictions: list[FiniteFloat] | None = None
    soft_sentence_predictions: list[FiniteFloat] | None = None

    @property
    def spans(self) -> set[Span]:
        return {(stretch.start_token, stretch.end_token) for stretch in self.hard_rationale_predictions or ()}

    @model_validator(mode="after")
    def _spans_are_apart(self) -> Self:
        for one, next_one in pairwise(sorted(span for span in self.spans if span[0] < span[1])):
            if next_one[0] < one[1]:
                raise ValueError(f"the spans {one[0]}–{one[1]} and {next_one[0]}–{next_one[1]} overlap. Merge them")
        return self


class Erased(BaseModel, frozen=True):
    """The probabilities without the weightiest `threshold` of the words, and with only those."""

    threshold: FiniteFloat
    comprehensiveness_classification_scores: Probabilities
    sufficiency_classification_scores: Probabilities


class Result(BaseModel, frozen=True):
    annotation_id: StrictInt | Name
    rationales: list[Rationale] = []
    classification: Name | None = None
    classification_scores: Probabilities | None = None
    comprehensiveness_classification_scores: Probabilities | None = None
    sufficiency_classification_scores: Probabilities | None = None
    thresholded_scores: list[Erased] | None = None
    random_thresholded_scores: list[Erased] | None = None
    """Ours, which the official scorer ignores: the mean over random orders of the words."""
    shouldknow: int = Field(default=VERSION, le=VERSION)

    @property
    def id(self) -> str:
        return str(self.annotation_id)

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if len({rationale.docid for rationale in self.rationales}) < len(self.rationales):
            raise ValueError("a document is listed twice in the rationales. Merge the two")
        erased = [self.comprehensiveness_classification_scores, self.sufficiency_classification_scores]
        for step in (self.thresholded_scores or []) + (self.random_thresholded_scores or []):
            erased += [step.comprehensiveness_classification_scores, step.sufficiency_classification_scores]
        classes = (self.classification_scores or {}).keys()
        if (classes or any(erased)) and self.classification not in classes:
            raise ValueError('"classification_scores" must hold the class that "classification" names')
        if any(scores.keys() != classes for scores in erased if scores):
            raise ValueError('the scores with words erased must name the same classes as "classification_scores"')
        return self


def write_results(path: Path | str, results: Iterable[Result]) -> None:
    """Write the results as JSON lines."""
    with writing(path) as stream:
        write_json_lines(stream, (result.model_dump(exclude_none=True) for result in results))
