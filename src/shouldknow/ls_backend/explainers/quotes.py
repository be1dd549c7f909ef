"""An LLM's own explanation: the words that it quotes, and whether its answer really rests on them."""

from collections.abc import Sequence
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

    def calls(self, model: SupportsQuotes, instances: Sequence[Instance]) -> int:
        return sum(
            sum(not model.knows(changed) for changed in self._tests(model, instance).values())
            if model.knows(instance)
            else 1 + 2 * self.tested
            for instance in instances
        )

    def attribute(self, model: Model, instance: Instance, probabilities: np.ndarray) -> Attribution:
        llm = cast(SupportsQuotes, model)
        answer, weights = llm.answer(instance), np.zeros(len(instance.words))
        weights[list(answer.evidence)] = 1
        diagnostics = {QUOTES: answer.quotes, UNMATCHED: answer.unmatched}
        for name, changed in self._tests(llm, instance).items():
            with suppress(NoPredictionError):
                stays = llm.answer(changed).probabilities.argmax() == probabilities.argmax()
                diagnostics[name] = int(stays if name == ENOUGH else not stays)
        return Attribution(weights, diagnostics)

    def _tests(self, model: SupportsQuotes, instance: Instance) -> dict[str, Instance]:
        """Return the text without the evidence and the evidence alone, where there is a claim to test."""
        answer = model.answer(instance)
        # No removal can take away a relation that is not there.
        positive = model.labels[answer.probabilities.argmax()] != NO_RELATION
        if not (self.tested and positive and is_testable(instance, answer.evidence)):
            return {}
        edits = {NEEDED: remove_words(instance, answer.evidence), ENOUGH: keep_words(instance, answer.evidence)}
        return {name: edit.instance for name, edit in edits.items() if edit}
