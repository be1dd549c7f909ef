"""A scikit-learn pipeline that is linear in its words, so that its explanation is exact."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from shouldknow.analysis.core.records import Instance, Span
from shouldknow.analysis.learning.linear import against_rivals
from shouldknow.ls_backend.models.base import ModelInfo
from shouldknow.ls_backend.models.spec import ModelSpec
from shouldknow.ls_backend.models.text_model import Classify, TextModel


@dataclass(frozen=True)
class LinearPipeline:
    steps: Sequence[Any]
    """A vectoriser of words, and perhaps its TF-IDF."""
    weights: np.ndarray
    """(terms, labels)"""
    intercepts: np.ndarray

    @classmethod
    def of(cls, pipeline: Any) -> Self | None:
        """Return the pipeline's parts, or None unless each is of a kind whose arithmetic is known."""
        from scipy.sparse import issparse
        from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
        from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, RidgeClassifier, SGDClassifier
        from sklearn.pipeline import Pipeline
        from sklearn.svm import LinearSVC

        pipeline = getattr(pipeline, "best_estimator_", pipeline)
        if type(pipeline) is not Pipeline or len(pipeline) < 2:
            return None
        words, *between, last = (step for _, step in pipeline.steps)
        if (
            type(words) not in (CountVectorizer, TfidfVectorizer)
            or (words.analyzer, words.preprocessor, words.tokenizer) != ("word", None, None)
            or any(type(step) is not TfidfTransformer for step in between)
            or type(last) not in (LogisticRegression, LogisticRegressionCV, RidgeClassifier, SGDClassifier, LinearSVC)
        ):
            return None
        weights = np.atleast_2d(last.coef_.toarray() if issparse(last.coef_) else last.coef_).T
        intercepts = np.broadcast_to(last.intercept_, weights.shape[1])
        if weights.shape[1] == 1:
            weights, intercepts = np.c_[np.zeros(len(weights)), weights], np.r_[0, intercepts]
        return cls((words, *between), weights, intercepts)


class TermModel(TextModel):
    def __init__(self, info: ModelInfo, spec: ModelSpec, classify: Classify, linear: LinearPipeline) -> None:
        super().__init__(info, spec, classify)
        self._linear, words = linear, linear.steps[0]
        self._prepare, self._token = words.build_preprocessor(), re.compile(words.token_pattern)
        self._stop, self._columns = words.get_stop_words() or (), words.vocabulary_
        self._lengths = range(words.ngram_range[0], words.ngram_range[1] + 1)

    def contributions(self, instances: Sequence[Instance], labels: Sequence[int]) -> Iterator[np.ndarray]:
        marked = [self._marking.apply(instance) for instance in instances]
        texts = [self._with_query(instance, shown.text) for instance, shown in zip(instances, marked, strict=True)]
        table: Any = texts
        for step in self._linear.steps:
            table = step.transform(table)
        weights = self._linear.weights
        contrasts = against_rivals(table @ weights + self._linear.intercepts, np.array(labels))
        rows = np.repeat(np.arange(len(texts)), np.diff(table.indptr))
        columns, added = (
            table.indices.tolist(),
            (table.data * (weights[table.indices] * contrasts[rows]).sum(1)).tolist(),
        )
        for text, shown, (start, end) in zip(texts, marked, pairwise(table.indptr), strict=True):
            lead, found = len(text) - len(shown.text), [0.0] * len(shown.offsets)
            uses = self._uses(text, [(lead + first, lead + last) for first, last in shown.offsets])
            for column, part in zip(columns[start:end], added[start:end], strict=True):
                for positions in uses.get(column, ()):
                    for position in positions:
                        found[position] += part / len(uses[column]) / len(positions)
            yield np.array(found)

    def _uses(self, text: str, offsets: Sequence[Span]) -> dict[int, list[list[int]]]:
        """Return, for each term of the text, the words that each use of it is read from."""
        prepared = self._prepare(text)
        if not text.isascii():
            # Dropping accents, and even lowering case, can move the words.
            moved = np.cumsum([0, *(len(self._prepare(character)) for character in text)]).tolist()
            offsets = [(moved[start], moved[end]) for start, end in offsets]
        tokens, sources, first = [], [], 0
        for match in self._token.finditer(prepared):
            start, end = match.span(self._token.groups)
            while first < len(offsets) and offsets[first][1] <= start:
                first += 1
            last = first
            while last < len(offsets) and offsets[last][0] < end:
                last += 1
            if (token := prepared[start:end]) not in self._stop:
                tokens.append(token)
                sources.append(range(first, last))
        uses: dict[int, list[list[int]]] = {}
        for length in self._lengths:
            for n in range(len(tokens) - length + 1):
                if (column := self._columns.get(" ".join(tokens[n : n + length]))) is not None:
                    uses.setdefault(column, []).append([p for source in sources[n : n + length] for p in source])
        return uses


def text_model(info: ModelInfo, spec: ModelSpec, classify: Classify, linear: LinearPipeline | None) -> TextModel:
    """Return a model that offers its coefficients if it is `linear`."""
    return TermModel(info, spec, classify, linear) if linear else TextModel(info, spec, classify)
