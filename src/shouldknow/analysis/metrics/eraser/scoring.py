"""Results checked against a split of an ERASER data set, and scored."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from shouldknow.analysis.core.errors import InputError, unknown_name
from shouldknow.analysis.core.records import Span
from shouldknow.analysis.core.text import check_span
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats.base import SeenIds
from shouldknow.analysis.io.formats.eraser import Documents, EraserAnnotation, read_annotations
from shouldknow.analysis.io.label_matching import match_labels
from shouldknow.analysis.metrics.eraser.plausibility import Key, Spans, exact_scores, iou_scores, soft_scores, words_of
from shouldknow.analysis.metrics.eraser.predictions import aopc, classification_scores
from shouldknow.analysis.metrics.eraser.results import Result

_ALL_OR_NONE = (
    "classification",
    "comprehensiveness_classification_scores",
    "sufficiency_classification_scores",
    "thresholded_scores",
    "random_thresholded_scores",
)
_SOFT = {"token": "soft_rationale_predictions", "sentence": "soft_sentence_predictions"}
log = logging.getLogger(__name__)


def score_results(
    folder: Path | str,
    split: str,
    results: Path | str,
    *,
    subset: bool = False,
    iou_thresholds: Sequence[float] = (0.5,),
    rename: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    """Return ERASER's scores under its own key names, and `random_baseline`.

    With `subset`, only the items that have a result count. Otherwise the rest count as nothing predicted.
    """
    documents = Documents(Path(folder))
    gold = _read_split(Path(folder), split, documents)
    source = TextFile.read(results)
    found = _read_results(source, gold, documents)
    with source.at(None):
        if len(found) < len(gold) and not subset:
            _missing(found, gold)
        counted = [gold[result.id] for result in found] if subset else list(gold.values())
        names = _names(found, gold, rename or {}) if found[0].classification is not None else {}
        scores = _hard(found, counted, iou_thresholds)
        baseline: dict[str, Any] = {}
        for unit in _SOFT:
            if pairs := list(_marked_and_weights(found, gold, unit)):
                scores[f"{unit}_soft_metrics"] = soft_scores(pairs)
                shuffle = np.random.default_rng(0).permutation
                baseline[f"{unit}_soft_metrics"] = soft_scores((marked, shuffle(weights)) for marked, weights in pairs)
                if blank := sum(not marked.any() for marked, _ in pairs):
                    log.warning("Left %d documents with no marked %s out of the AUPRC.", blank, unit)
        if found[0].classification is not None:
            scores["classification_scores"] = classification_scores(found, [_label(gold[r.id]) for r in found], names)
        if found[0].random_thresholded_scores:
            baseline["classification_scores"] = aopc(found, "random_thresholded_scores")
        if not scores:
            raise InputError("holds neither rationales nor classifications. Check that this is the results file.")
    return scores | ({"random_baseline": baseline} if baseline else {})


def _read_split(folder: Path, split: str, documents: Documents) -> dict[str, EraserAnnotation]:
    splits = sorted(path.stem for path in folder.glob("*.jsonl") if path.stem != "docs")
    if split not in splits:
        raise unknown_name("split", split, splits)
    annotations = read_annotations(TextFile.read(folder / f"{split}.jsonl"), documents)
    return {annotation.annotation_id: annotation for _, annotation in annotations}


def _read_results(source: TextFile, gold: Mapping[str, EraserAnnotation], documents: Documents) -> list[Result]:
    results: list[Result] = []
    seen, soft, strays = SeenIds(), set(), []
    for place, result in source.records(Result):
        if result.id not in gold:
            strays.append(result.id)
            continue
        results.append(result)
        with source.at(place):
            seen.add(result.id, place)
            for part in _ALL_OR_NONE:
                if (getattr(result, part) is None) != (getattr(results[0], part) is None):
                    raise InputError(f'"{part}" is in some results and not in others. Give it in all or in none.')
            for rationale in result.rationales:
                lengths = {"token": documents.length(rationale.docid), "sentence": len(documents[rationale.docid])}
                for span in rationale.spans:
                    if not 0 <= span[0] == span[1] <= lengths["token"]:
                        check_span(span, lengths["token"], what="rationale", unit="words")
                for unit, part in _SOFT.items():
                    weights = getattr(rationale, part)
                    soft.add((part, weights is None))
                    if (part, weights is not None) in soft:
                        raise InputError(f'"{part}" is in some rationales and not in others. Give it in all or none.')
                    if weights is not None and len(weights) != lengths[unit]:
                        cause = f'{rationale.docid!r} has {lengths[unit]} {unit}s, and "{part}" has {len(weights)}'
                        raise InputError(f"{cause}. Give one weight for each.")
    if not results:
        raise InputError("holds no result for any item of the split. Check --split.", path=source.path)
    if strays:
        log.warning(
            "%s: left out %d results that are not of this split, such as %r.", source.path, len(strays), strays[0]
        )
    return results


def _missing(found: Sequence[Result], gold: Mapping[str, EraserAnnotation]) -> None:
    first = min(gold.keys() - {result.id for result in found})
    cause = f"{len(gold) - len(found)} of the split's {len(gold)} items have no result, such as {first!r}."
    remedy = "Add --subset to score only the others."
    if found[0].classification is not None:
        raise InputError(f"{cause} {remedy}")
    log.warning("%s Their evidence counts as missed. %s", cause, remedy)


def _names(
    results: Sequence[Result], gold: Mapping[str, EraserAnnotation], rename: Mapping[str, str]
) -> dict[str, str]:
    """Return the split's name for each predicted label that needs one."""
    own = sorted({label for r in results for label in (str(r.classification), *(r.classification_scores or ()))})
    given = Counter(annotation.classification for annotation in gold.values() if annotation.classification)
    return match_labels(own, given, rename, negative_label=None, complete=bool(results[0].classification_scores))


def _label(annotation: EraserAnnotation) -> str:
    if annotation.classification is None:
        raise InputError(f"the split gives no gold label for {annotation.annotation_id!r}. Score a labelled split.")
    return annotation.classification


def _hard(results: Sequence[Result], gold: Sequence[EraserAnnotation], thresholds: Sequence[float]) -> dict[str, Any]:
    given = [
        (result.id, r) for result in results for r in result.rationales if r.hard_rationale_predictions is not None
    ]
    if not given:
        return {}
    predicted: Spans = {(id, rationale.docid): rationale.spans for id, rationale in given}
    truth: dict[Key, set[Span]] = defaultdict(set)
    for annotation in gold:
        for evidence in annotation.all_evidence:
            truth[annotation.annotation_id, evidence.docid].add((evidence.start_token, evidence.end_token))
    return {
        "iou_scores": [iou_scores(truth, predicted, threshold) for threshold in thresholds],
        "rationale_prf": exact_scores(truth, predicted),
        "token_prf": exact_scores(words_of(truth), words_of(predicted)),
    }


def _marked_and_weights(
    results: Sequence[Result], gold: Mapping[str, EraserAnnotation], unit: str
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for result in results:
        for rationale in result.rationales:
            if (weights := getattr(rationale, _SOFT[unit])) is not None:
                marked = np.zeros(len(weights), dtype=bool)
                for evidence in gold[result.id].all_evidence:
                    start, end = getattr(evidence, f"start_{unit}"), getattr(evidence, f"end_{unit}")
                    # Some splits give -1 for every sentence.
                    if evidence.docid == rationale.docid and 0 <= start < end:
                        marked[start:end] = True
                yield marked, np.array(weights)
