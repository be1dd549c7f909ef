"""Which of two versions to use, in one sentence."""

from dataclasses import dataclass

from shouldknow.analysis.core.wording import counted, listed
from shouldknow.analysis.diagnosis.comparison.paired import Change
from shouldknow.analysis.diagnosis.comparison.records import Measure, ModelComparison
from shouldknow.analysis.evaluation.readiness import Readiness, State


@dataclass(frozen=True)
class Advice:
    change: Change
    """What the second version is, as a whole."""
    sentence: str


def advise(comparison: ModelComparison, first: str, second: str, readiness: Readiness | None) -> Advice:
    """Return the advice on the versions with these names. `readiness` is the second one's.

    It is recommended only for a gain that chance does not explain, and never with a clear regression.
    """
    changes = {measure: paired.change for measure, paired in comparison.shown.items()}
    corrected = counted(comparison.corrected, "answer") if comparison.corrected else "no answer"
    facts = [f"corrects {corrected}", f"breaks {comparison.broken or 'none'}"]
    if comparison.regressions:
        reasons = " ".join(regression.reason for regression in comparison.regressions[:3])
        return Advice(Change.WORSE, f"Prefer {first}: {second} {listed(facts)}. {reasons}")
    reasons_better = Change.BETTER in (changes.get(Measure.HELD_OUT_F1), changes.get(Measure.CONTEXT_F1))
    if changes[Measure.TASK_F1] is not Change.BETTER:
        if not (reasons_better and comparison.corrected >= comparison.broken):
            return Advice(Change.UNCLEAR, f"No clear winner: {second} {listed(facts)}, which chance could explain.")
        facts.append("has reasons closer to people's")
    if readiness is None:
        return Advice(Change.BETTER, f"Use {second}: it {listed(facts)}.")
    targets = {1: "the target", 2: "both targets"}.get(len(readiness.checks), "every target")
    if readiness.state is State.READY:
        return Advice(Change.BETTER, f"Use {second}: it {listed([*facts, f'meets {targets}'])}.")
    standing = "still not fit to ship" if readiness.state is State.NOT_READY else "not yet shown to be fit to ship"
    return Advice(Change.BETTER, f"Use {second}: it {listed(facts)}. It is {standing}.")
