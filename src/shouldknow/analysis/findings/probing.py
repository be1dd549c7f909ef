"""Asking the model about changed instances, and how far its answers move."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from random import Random

import numpy as np

from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.counterfactuals.edits import Edit, keep_words, remove_words, swap_entities
from shouldknow.analysis.counterfactuals.runner import EditRunner
from shouldknow.analysis.findings.cases import Case
from shouldknow.analysis.findings.records import Effect, Intervention, Trial
from shouldknow.analysis.stats.intervals import Rate


@dataclass(frozen=True)
class ProbeResult:
    effect: Effect
    shifts: dict[str, float]
    """By instance id."""
    trials: tuple[Trial, ...] = ()


class Probe(EditRunner):
    """The interventions that test findings."""

    def run(
        self,
        intervention: Intervention,
        instances: Sequence[Instance],
        edits: Sequence[Edit | None],
        *,
        towards: str | None = None,
    ) -> ProbeResult | None:
        """Follow the class predicted before each edit, or else `towards`. None if no edit could be made."""
        pairs = [(instance, edit.instance) for instance, edit in zip(instances, edits, strict=True) if edit]
        if not pairs:
            return None
        before, after = (self.predict(side) for side in zip(*pairs, strict=True))
        followed = before.argmax(axis=1) if towards is None else self.labels.index(towards)
        moved = (after.argmax(axis=1) == followed) != (before.argmax(axis=1) == followed)
        shifts = (after - before)[np.arange(len(pairs)), followed]
        rate = Rate.of(zip(moved.tolist(), (instance.group_key for instance, _ in pairs), strict=True))
        by_id = {instance.id: shift for (instance, _), shift in zip(pairs, shifts.tolist(), strict=True)}
        trials = tuple(
            Trial(instance.id, intervention, edited, str(towards), False, self.labels[row.argmax()])
            for (instance, edited), row in zip(pairs, after, strict=True)
            if intervention is Intervention.INSERT_PHRASE and instance.label not in (None, towards)
        )
        return ProbeResult(Effect(intervention, rate, float(shifts.mean())), by_id, trials)

    def edit(
        self, intervention: Intervention, cases: Sequence[Case], change: Callable[[Case], Edit | None]
    ) -> ProbeResult | None:
        return self.run(intervention, [case.instance for case in cases], [change(case) for case in cases])

    def swap_names(self, cases: Sequence[Case]) -> ProbeResult | None:
        return self.edit(Intervention.SWAP_NAMES, cases, lambda case: swap_entities(case.instance, self.names))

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
