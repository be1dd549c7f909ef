"""The one thing that a manager should do next."""

from dataclasses import dataclass

from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.crowd.reference import Missing
from shouldknow.analysis.evaluation.readiness import State
from shouldknow.ls_backend.management.overview import Overview

_FIRST_TRAINING = 20
"""Labelled items before a first model is worth training."""


@dataclass(frozen=True)
class Step:
    why: str
    button: str = ""
    """Empty while there is nothing to do but wait."""
    page: str = ""
    """One of the project's pages, or `annotate` or `review` in Label Studio."""
    action: str = ""
    """What the button does, in place of leading to a page."""


def next_step(now: Overview) -> Step:
    """Return the first step that applies: setting up, then what waits for a decision, then more work."""
    return _setting_up(now) or _deciding(now) or _working(now)


def _setting_up(now: Overview) -> Step | None:
    snapshot, own = now.snapshot, now.record.attachment is None
    if any(request.kind.job == "send_items" for request in now.pending):
        return Step("Items are on their way to Label Studio.")
    if now.training:
        return Step("A version is being trained. Annotators can go on meanwhile.")
    if waiting := now.waiting:
        page = f"compare?after={waiting.name}" if now.in_use else "versions"
        return Step(f"{waiting.name} waits for your approval.", f"Decide on {waiting.name}", page)
    if not now.measured:
        return Step("The figures are being brought up to date.")
    if not snapshot.items and own:
        return Step("The project has no items yet.", "Send items" if now.uploaded else "Add a file", "data")
    if not now.record.model_version:
        if snapshot.labelled >= _FIRST_TRAINING:
            return Step(
                f"{snapshot.labelled:,} items have a label to learn from.", "Train a first model", action="train"
            )
        return Step(f"A first model needs about {_FIRST_TRAINING} annotated items.", "Annotate", "annotate")
    if not now.record.file.analysis.targets.listed():
        return Step("There is no verdict until you say how good the model must be.", "Set targets", "targets")
    if not snapshot.evaluation and own:
        why = "The verdict needs a random sample of items that no version learns from."
        return Step(why, "Draw an evaluation set", "data#evaluation")
    return Step("The model is still looking at the items.") if now.explaining else None


def _deciding(now: Overview) -> Step | None:
    readiness, version = now.readiness, now.record.model_version
    if readiness and readiness.state is State.READY:
        return Step("It meets your targets.", "Download the export", "export.jsonl")
    if undecided := [entry for entry in now.faults if not entry.ruling_for(version)]:
        why = "Settling one cause settles all of its flags."
        return Step(why, "Look at the worst cause", f"findings/{undecided[0].key}")
    if now.faults and now.something_to_learn:
        return Step("A new version can be trained against what you upheld.", "Repair the model", action="train")
    if readiness and (unlabelled := readiness.coverage.left_out[Missing.UNLABELLED]):
        return Step(f"The evaluation set has {counted(unlabelled, 'item')} left to annotate.", "Annotate", "annotate")
    if not now.searched and now.snapshot.complete:
        if now.reporting:
            return Step("The search for causes is under way.")
        return Step("This version has not been searched for causes yet.", "Look for causes", action="report")
    if now.cards_waiting:
        return Step(f"The review has {counted(now.cards_waiting, 'card')} waiting.", "Review the flags", "review")
    return None


def _working(now: Overview) -> Step:
    snapshot, readiness, own = now.snapshot, now.readiness, now.record.attachment is None
    if readiness and readiness.more_items and own:
        why = f"About {counted(readiness.more_items, 'more item')} should settle the verdict."
        return Step(why, "Enlarge the evaluation set", "data#evaluation")
    if snapshot.complete < snapshot.items:
        return Step(f"There are tasks left: {snapshot.items - snapshot.complete:,}.", "Annotate", "annotate")
    if now.something_to_learn:
        return Step("There are answers that no version has learnt.", "Train a new version", action="train")
    if not own:
        return Step("Every item is annotated and learnt. Import more in Label Studio.", "Open it", "annotate")
    return Step("Every item is annotated and learnt.", "Send the next round", "data#round")
