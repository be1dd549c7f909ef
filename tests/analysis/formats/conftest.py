import json

import pytest

from shouldknow.analysis.core.text import phrases


@pytest.fixture
def save(tmp_path):
    """Writes text, or anything else as JSON."""

    def saved(content, name="data", encoding="utf-8"):
        text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return saved


def labels(dataset):
    return [instance.label for instance in dataset.instances]


def pairs(dataset):
    return [(*map(instance.name, instance.entities), instance.label) for instance in dataset.instances]


def votes(dataset):
    """Each judgment's annotator, label and highlighted phrases."""
    return [(j.annotator, j.label, phrases(dataset.by_id[j.instance_id], j.highlights)) for j in dataset.judgments]


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
