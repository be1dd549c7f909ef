"""Rules, readings and labels as the commands write them in JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.core.text import phrases
from shouldknow.analysis.io.formats import jsonl
from shouldknow.analysis.rules.applying import Application
from shouldknow.analysis.rules.collecting import Written
from shouldknow.analysis.rules.contradictions import is_confident
from shouldknow.analysis.rules.rule import Rule, Tally
from shouldknow.analysis.rules.wording import in_words


def parsing_record(written: Sequence[Written]) -> dict[str, Any]:
    """Return what `rules parse --json` prints."""
    return {
        "total": len(written),
        "parsed": sum(entry.reading.condition is not None for entry in written),
        "firing": sum(entry.reading.fires for entry in written),
        "explanations": [_written_record(entry) for entry in written],
    }


def application_record(application: Application) -> dict[str, Any]:
    """Return what `rules apply --json` prints."""
    ruled, flags = [label for label in application.labels if label.rule], application.contradictions
    return {
        "items": len(application.labels),
        "covered": len(ruled),
        "covered_exactly": sum(label.score == 1 for label in ruled),
        "conflicts": sum(bool(label.rivals) for label in application.labels),
        "rules": [_rule_record(rule) for rule in application.collected.rules],
        "failed": [_written_record(entry) for entry in application.collected.failed],
    } | ({} if flags is None else {"contradictions": [asdict(flag) for flag in flags]})


def label_records(application: Application) -> Iterator[dict[str, Any]]:
    """Yield each item as `jsonl`, which `train` and `import` read, with the rules' answer as its label."""
    for instance, label in zip(application.items.instances, application.labels, strict=True):
        found = {
            "confidence": round(label.confidence, 4),
            "score": round(label.score, 4),
            "rule_id": label.rule and label.rule.id,
            "rule": label.rule and label.rule.text,
            "matched": phrases(instance, label.words),
            "rivals": label.rivals,
            "gold": instance.label,
        }
        meta = {key: value for key, value in instance.meta.items() if key not in found}
        yield jsonl.record_of(Dataset(()), replace(instance, label=label.label, meta=meta)) | found


def _written_record(entry: Written) -> dict[str, Any]:
    judgment, reading = entry.judgment, entry.reading
    return {
        "id": judgment.instance_id,
        "annotator": judgment.annotator,
        "label": judgment.label,
        "why": judgment.why,
        "rule": reading.condition and in_words(reading.condition),
        "form": reading.condition and reading.condition.model_dump(mode="json"),
        "fires": reading.fires,
        "problem": reading.problem,
        "failed_part": reading.failed_part,
        "ignored": reading.ignored,
    }


def _rule_record(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "label": rule.label,
        "rule": rule.text,
        "written": rule.written,
        "sources": [source.model_dump(exclude={"sentence"}) for source in rule.sources],
        "exact": _tally_record(rule.exact),
        "soft": _tally_record(rule.soft),
        "confident": is_confident(rule),
    }


def _tally_record(tally: Tally) -> dict[str, Any]:
    return tally.model_dump() | {"precision": tally.precision}
