"""Asking the model about changed instances, within a budget, and how far its answers move."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random

import numpy as np

from shouldknow.analysis.core.answers import answered
from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.counterfactuals.edits import Edit, keep_words, remove_words, swap_entities
from shouldknow.analysis.counterfactuals.runner import EditRunner
from shouldknow.analysis.findings.cases import Case
from shouldknow.analysis.findings.records import Effect, Finding, FindingStatus, Intervention, Trial
from shouldknow.analysis.stats.intervals import Rate, mean_bounds

MATTERS = 0.1
"""A change in probability that is worth calling an effect."""
RISK = 0.05


@dataclass(frozen=True)
class Outcome:
    """What one edit did to one item."""

    case: Case
    edited: Instance
    label: str
    """The label at issue."""
    answer: str
    moved: bool
    """Whether the label became the answer, or ceased to be it."""
    shift: float


@dataclass(frozen=True)
class ProbeResult:
    intervention: Intervention
    outcomes: Sequence[Outcome]

    @property
    def effect(self) -> Effect:
        moved = Rate.of((outcome.moved, outcome.case.group) for outcome in self.outcomes)
        return Effect(self.intervention, moved, float(np.mean([outcome.shift for outcome in self.outcomes])))

    def trials(self, *, expected: bool) -> list[Trial]:
        """Return the edits of reserved items, each with whether its label must be the answer or must not.

        Left out are those whose original has a wrong prediction, as their edits prove nothing.
        """
        kept = (outcome for outcome in self.outcomes if outcome.case.reserved and outcome.case.sound)
        return [Trial(o.case.instance.id, self.intervention, o.edited, o.label, expected, o.answer) for o in kept]

    def beats(self, control: "ProbeResult | None", *, direction: int, by: float = MATTERS) -> bool:
        """Return whether this moves the probability in `direction` clearly further than the control does."""
        baseline = {o.case.instance.id: o.shift for o in control.outcomes} if control else {}
        gains = [direction * (o.shift - baseline.get(o.case.instance.id, 0.0)) for o in self.outcomes]
        large = min(sum(gains) / len(gains), direction * self.effect.shift) >= by
        return large and mean_bounds(gains, risk=RISK).low > 0


def tested(
    finding: Finding, borne_out: bool | None, results: Iterable[ProbeResult | None], trials: Iterable[Trial] = ()
) -> Finding:
    """Return the finding with the result of its test."""
    effects = tuple(result.effect for result in results if result)
    status = FindingStatus.of(borne_out)
    return finding.model_copy(update={"status": status, "effects": effects, "trials": tuple(trials)})


class Probe(EditRunner):
    """The interventions that test findings. The model is asked about at most `budget` changed texts."""

    def __init__(self, model: Classifier, instances: Iterable[Instance], budget: int) -> None:
        super().__init__(model, instances)
        self.budget = self._limit = budget
        self.asked: set[str] = set()
        self.failed: set[str] = set()

    @property
    def left(self) -> int:
        return self._limit - len(self.asked)

    @contextmanager
    def spending(self, share: float) -> Iterator[None]:
        """Let the block spend at most this share of what is left."""
        limit, self._limit = self._limit, len(self.asked) + int(share * self.left)
        yield
        self._limit = limit

    def ask(self, changed: Sequence[Instance]) -> np.ndarray:
        """Return the probabilities, with NaN where the model fails and for what the budget does not reach."""
        rows, reached = np.full((len(changed), len(self.labels)), np.nan), []
        for number, instance in enumerate(changed):
            if self.left > 0 or instance.content_key in self.asked:
                self.asked.add(instance.content_key)
                reached.append(number)
        rows[reached] = self.attempt([changed[number] for number in reached])
        self.failed.update(changed[number].content_key for number in reached if not answered(rows[number]))
        return rows

    def run(
        self,
        intervention: Intervention,
        cases: Sequence[Case],
        edits: Sequence[Edit | None],
        *,
        towards: Sequence[str] | None = None,
        originals: Sequence[Instance] | None = None,
    ) -> ProbeResult | None:
        """Follow each case's prediction, or else its label in `towards`. None if no edit was answered.

        `originals` are what the edits changed, where that is not the cases' own texts.
        """
        labels = towards or [case.label for case in cases]
        made = [(n, edit.instance) for n, edit in enumerate(edits) if edit and labels[n] in self.labels]
        rows = self.ask([edited for _, edited in made])
        made, after = [pair for pair, given in zip(made, answered(rows), strict=True) if given], rows[answered(rows)]
        before = self.attempt([originals[n] if originals else cases[n].instance for n, _ in made])
        outcomes = []
        for (n, edited), was, now in zip(made, before, after, strict=True):
            if answered(was):
                column = self.labels.index(labels[n])
                moved, shift = (now.argmax() == column) != (was.argmax() == column), now[column] - was[column]
                answer = self.labels[now.argmax()]
                outcomes.append(Outcome(cases[n], edited, labels[n], answer, bool(moved), float(shift)))
        return ProbeResult(intervention, outcomes) if outcomes else None

    def edit(
        self,
        intervention: Intervention,
        cases: Sequence[Case],
        change: Callable[[Case], Edit | None],
        *,
        towards: str | None = None,
    ) -> ProbeResult | None:
        labels = None if towards is None else [towards] * len(cases)
        return self.run(intervention, cases, [change(case) for case in cases], towards=labels)

    def swap_names(self, cases: Sequence[Case]) -> ProbeResult | None:
        # Counter-examples draw their names under seeds from 0 up.
        return self.edit(Intervention.SWAP_NAMES, cases, lambda c: swap_entities(c.instance, self.names, seed=-1))

    def remove_rationale(self, cases: Sequence[Case]) -> ProbeResult | None:
        marked = [case for case in cases if case.marked]
        return self.edit(Intervention.REMOVE_RATIONALE, marked, lambda c: remove_words(c.instance, set(c.marked)))

    def keep_rationale(self, cases: Sequence[Case]) -> ProbeResult | None:
        marked = [case for case in cases if case.marked]
        return self.edit(Intervention.KEEP_RATIONALE, marked, lambda c: keep_words(c.instance, set(c.marked)))

    def remove_other(self, cases: Sequence[Case], instead_of: Callable[[Case], Set[int]]) -> ProbeResult | None:
        def change(case: Case) -> Edit | None:
            spared = instead_of(case)
            others = sorted(set(case.context) - set(spared) - set(case.marked))
            chosen = Random(case.instance.content_key).sample(others, min(len(spared), len(others)))
            return remove_words(case.instance, set(chosen)) if chosen else None

        return self.edit(Intervention.REMOVE_OTHER, cases, change)
