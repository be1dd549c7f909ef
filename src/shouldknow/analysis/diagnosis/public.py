"""`diagnose` as the Python API offers it, for explanations whose labels have yet to meet the data's."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.protocols import Embed
from shouldknow.analysis.core.records import Dataset, Explanation, Flag, Instance
from shouldknow.analysis.core.renaming import RenamedModel, Renaming
from shouldknow.analysis.diagnosis import run
from shouldknow.analysis.io.label_matching import label_counts, match_explanations, match_labels


def diagnose(
    dataset: Dataset,
    explanations: Mapping[str, Explanation],
    options: AnalysisOptions | None = None,
    *,
    model: Any = None,
    embed: Embed | None = None,
    training: Sequence[Instance] = (),
    evaluation: Collection[str] | None = None,
    unseen: Sequence[run.Explained] = (),
    extra_flags: Iterable[Flag] = (),
    rules: bool = False,
    rename: Mapping[str, str] | None = None,
) -> run.Diagnosis:
    """Compare a model's explanations, given by instance id, with people's judgments.

    `rename` maps the model's labels to the data's, where they differ in more than spelling. The rest is as in
    `run.diagnose`.
    """
    options = options or AnalysisOptions()
    renaming = Renaming(
        match_explanations(explanations.values(), dataset, rename or {}, negative_label=options.negative_label)
    )
    if renaming.names:
        explanations = {id: renaming.explanation(explanation) for id, explanation in explanations.items()}
        unseen = [(instance, renaming.explanation(explanation)) for instance, explanation in unseen]
    if model is not None:
        # `read_explanations` may have respelt the explanations' labels already, but not the model's.
        own = match_labels(model.labels, label_counts(dataset), rename or {}, negative_label=options.negative_label)
        model = RenamedModel(model, Renaming(own)) if own else model
    return run.diagnose(
        dataset,
        explanations,
        options,
        model=model,
        embed=embed,
        training=training,
        evaluation=evaluation,
        unseen=unseen,
        extra_flags=extra_flags,
        rules=rules,
    )
