"""An LLM's own explanation: the words that it quotes, and whether its answer really rests on them."""

from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import numpy as np

from shouldknow.analysis.core.answers import NoPredictionError
from shouldknow.analysis.core.records import NO_RELATION, Instance
from shouldknow.analysis.counterfactuals.edits import keep_words, remove_words
from shouldknow.analysis.metrics.quotes import ENOUGH, NEEDED, QUOTES, UNMATCHED, is_testable
from shouldknow.ls_backend.explainers.base import Attribution, Explainer
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.models.base import SupportsQuotes


@dataclass(frozen=True, kw_only=True)
class Quotes(Explainer):
    """Quoted words weigh 1, and the others 0."""

    name = "quotes"
    needs = SupportsQuotes

    tested: bool = True
    """Ask again without the evidence, and with it alone."""

    @property
    def calls(self) -> int:
        return 3 if self.tested else 1

    def attribute(self, model: Model, instance: Instance, probabilities: np.ndarray) -> Attribution:
        llm, label = cast(SupportsQuotes, model), probabilities.argmax()
        answer = llm.answer(instance)
        weights = np.zeros(len(instance.words))
        weights[list(answer.evidence)] = 1
        diagnostics = {QUOTES: answer.quotes, UNMATCHED: answer.unmatched}
        # No removal can take away a relation that is not there.
        if self.tested and model.labels[label] != NO_RELATION and is_testable(instance, answer.evidence):
            for name, change, stays in ((NEEDED, remove_words, False), (ENOUGH, keep_words, True)):
                edit = change(instance, answer.evidence)
                assert edit is not None
                with suppress(NoPredictionError):
                    diagnostics[name] = int((llm.answer(edit.instance).probabilities.argmax() == label) == stays)
        return Attribution(weights, diagnostics)
