"""Training a model, repairing one, and finding out whether highlights pay."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.io.inputs import check_outputs, protecting
from shouldknow.analysis.io.label_matching import label_counts
from shouldknow.analysis.repair.options import RepairOptions
from shouldknow.analysis.report.curve import write_curve
from shouldknow.analysis.report.results import Curve
from shouldknow.ls_backend.library.arguments import Count, Seed
from shouldknow.ls_backend.library.data import AnySuite, Data, dataset_of, name_of, optional, options_for, suite_of
from shouldknow.ls_backend.library.models import AnyModel, matched_spec, spec_of
from shouldknow.ls_backend.library.spelling import public
from shouldknow.ls_backend.library.written import Repaired, RepairedPrompt, Trained
from shouldknow.ls_backend.models import ModelSpec
from shouldknow.ls_backend.models.card import Architecture
from shouldknow.ls_backend.training import from_files
from shouldknow.ls_backend.training import repair as retraining
from shouldknow.ls_backend.training.curve import curve_of
from shouldknow.ls_backend.training.options import DEFAULT_ENCODER, TrainingOptions
from shouldknow.ls_backend.training.prompt_repair import PromptRepair, repair_or_retrain
from shouldknow.ls_backend.training.teaching import taught_split

Kind = Literal["encoder", "pa-lstm", "lei", "pipeline", "linear"]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Several = Annotated[int, Field(ge=2)]


@public
def train(
    data: Data,
    out: Path | str,
    *,
    dev: Data | None = None,
    test: Data | None = None,
    options: AnalysisOptions | None = None,
    architecture: Kind = "encoder",
    rationales: bool | None = None,
    teacher: AnyModel = None,
    encoder: str | Path = DEFAULT_ENCODER,
    vectors: Path | str | None = None,
    share: float | None = None,
    epochs: Count | None = None,
    learning_rate: Positive | None = None,
    batch_size: Count = 16,
    seed: Seed = 0,
    allow_pickle: bool = False,
    allow_remote_code: bool = False,
) -> Trained:
    """Train a classifier into the folder `out`. The result has its scores, and can be given wherever a model is taken.

    `dev` chooses the epoch, and `test` is scored once. With `rationales` it learns from highlights too.
    A `teacher` labels the items that nobody has. The architecture `linear` takes seconds.
    The other arguments are the command's flags.
    """
    dataset = dataset_of(data, negatives=True)
    analysis = options_for(dataset, options)
    settings = TrainingOptions(
        negative_label=analysis.negative_label,
        architecture=Architecture(architecture),
        encoder=str(encoder),
        vectors=None if vectors is None else Path(vectors),
        epochs=epochs,
        learning_rate=learning_rate,
        batch_size=batch_size,
        share=share,
        seed=seed,
        allow_pickle=allow_pickle,
        allow_remote_code=allow_remote_code,
    )
    held_out = {name: _split(part, name, analysis) for name, part in (("dev", dev), ("test", test)) if part is not None}
    split = taught_split(dataset, name_of(data, "data"), None if teacher is None else spec_of(teacher), analysis)
    trained = from_files.train_and_score(split, held_out, Path(out), settings, rationales=rationales)
    return Trained.at(ModelSpec(source=trained.model, allow_remote_code=allow_remote_code), trained)


@public
def repair(
    data: Data,
    out: Path | str | None = None,
    *,
    examples: Path | str | None = None,
    model: AnyModel = None,
    training: Data | None = None,
    pool: Data | None = None,
    evaluation: Data | None = None,
    suite: AnySuite = None,
    options: AnalysisOptions | None = None,
    corrections: bool = True,
    rationales: bool = True,
    counter_examples: bool = True,
    rules: bool = True,
    rehearsal: bool = True,
    from_scratch: bool = False,
    architecture: Kind | None = None,
    encoder: str | Path | None = None,
    epochs: Count | None = None,
    max_steps: Count | None = None,
    learning_rate: Positive | None = None,
    rationale_weight: Positive = 1.0,
    seed: Seed = 0,
) -> Repaired | RepairedPrompt:
    """Retrain `model` from people's labels, highlights and verdicts, into `out`. The result stands for the new model.

    `training` holds more labelled items, such as those that the model learnt from, and `pool` unlabelled ones.
    No text in `evaluation` or in the `suite` is learnt. `examples` is a file for a trainer of your own.
    An LLM gets a new model file, with examples in its prompt. The other arguments are the command's flags.
    """
    settings = RepairOptions(
        corrections=corrections,
        rationales=rationales,
        counter_examples=counter_examples,
        rules=rules,
        rehearsal=rehearsal,
        from_scratch=from_scratch,
        architecture=architecture,
        encoder=None if encoder is None else str(encoder),
        epochs=epochs,
        max_steps=max_steps,
        learning_rate=learning_rate,
        rationale_weight=rationale_weight,
        seed=seed,
    )
    with protecting(Path(path) for path in (data, training, pool, evaluation, suite) if isinstance(path, str | Path)):
        check_outputs(Path(path) for path in (out, examples) if path is not None and not Path(path).is_dir())
    more, unlabelled, held_out = (optional(other, negatives=True) for other in (training, pool, evaluation))
    # As in its file, a case has no group: the item that it was made from may be learnt.
    cases = [] if suite is None else [replace(case.instance, group="") for case in suite_of(suite).cases]
    dataset = retraining.with_training(dataset_of(data, negatives=True), [more], options or AnalysisOptions())
    analysis = options_for(dataset, options)
    earlier = None if model is None else matched_spec(model, label_counts(dataset), analysis.negative_label)
    summary = repair_or_retrain(
        dataset,
        None if out is None else Path(out),
        examples_file=None if examples is None else Path(examples),
        earlier=earlier,
        evaluation=[*held_out.instances, *cases],
        pool=unlabelled.instances,
        options=settings,
        analysis=analysis,
    )
    if isinstance(summary, PromptRepair):
        return RepairedPrompt.at(earlier and earlier.model_copy(update={"source": summary.model}), summary)
    return Repaired.at(None if out is None else retraining.repaired_spec(Path(out), earlier), summary)


@public
def curve(
    data: Data,
    *,
    test: Data | None = None,
    options: AnalysisOptions | None = None,
    architecture: Kind = "linear",
    items: Sequence[Several] = (),
    seeds: Several | None = None,
    encoder: str | Path = DEFAULT_ENCODER,
    epochs: Count | None = None,
    seed: Seed = 0,
    out: Path | str | None = None,
) -> Curve:
    """Say whether highlights pay: train on more and more items with them, without them, and with random ones.

    `items` are the sizes to train on, and `seeds` the draws of each. `out` is a folder for a page.
    """
    name, dataset = name_of(data, "data"), dataset_of(data, negatives=True)
    analysis = options_for(dataset, options)
    settings = TrainingOptions(
        negative_label=analysis.negative_label,
        architecture=Architecture(architecture),
        encoder=str(encoder),
        epochs=epochs,
    )
    tested = None if test is None else _split(test, "test", analysis)
    found = curve_of(dataset, name, tested, settings, analysis, sizes=items, seeds=seeds, seed=seed)
    if out is not None:
        write_curve(found, Path(out), title=name_of(data).name)
    return Curve.of(found)


def _split(data: Data, name: str, analysis: AnalysisOptions) -> from_files.Split:
    return from_files.split_of(dataset_of(data, negatives=True), name_of(data, name), analysis)
