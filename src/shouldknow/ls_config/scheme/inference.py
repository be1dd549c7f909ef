"""A first project file, worked out from the data."""

import re
from collections import defaultdict
from collections.abc import Iterable

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import ABSTENTIONS, NO_RELATION, Dataset
from shouldknow.ls_config.scheme.model import TITLE_LENGTH, Label, LabelGroup, ProjectFile
from shouldknow.ls_config.scheme.yaml_file import READY, read_project_file


def infer_project_file(dataset: Dataset, *, title: str, extra_labels: Iterable[str] = ()) -> ProjectFile:
    """Return a project file of the data's labels, grouped by the entity types that they were seen with."""
    gold = [(instance.label, instance.types) for instance in dataset.instances if instance.label]
    # Annotators' slips would put every label in every group, so they speak only for labels without gold.
    in_gold = {label for label, _ in gold}
    judged = [(j.label, dataset.by_id[j.instance_id].types) for j in dataset.judgments if j.label not in in_gold]
    names = sorted(({label for label, _ in gold + judged} | set(extra_labels)) - ABSTENTIONS - {NO_RELATION})
    if not names:
        remedy = "List them in a project file, which `project init --label NAME` writes, or give a --model."
        raise InputError(f"The data has no labels to offer. {remedy}")
    by_types = defaultdict(set)
    for label, types in gold + judged:
        if types and all(types) and label in names:
            by_types[types].add(label)
    relation = any(instance.types for instance in dataset.instances)
    title = title[:TITLE_LENGTH].strip()
    ready = next((f for f in map(read_project_file, READY) if relation and set(names) <= f.labels.keys()), None)
    return ProjectFile(
        title=title if len(title) >= 3 else f"Project {title}".strip(),
        task="relation" if relation else "classification",
        labels={name: ready.labels[name] if ready else _label(name, relation) for name in names}
        | ({NO_RELATION: Label()} if NO_RELATION in in_gold and not relation else {}),
        groups=tuple(
            LabelGroup(subject=(subject,), object=(object,), labels=tuple(sorted(labels)))
            for (subject, object), labels in sorted(by_types.items())
        ),
        rules=ready.rules if ready else (),
        examples=tuple(e for e in ready.examples if e.label in (*names, NO_RELATION)) if ready else (),
    )


def words_of(name: str) -> str:
    """Return a label's name as plain words in lower case."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_:/]+", " ", name).lower().strip() or name


def _label(name: str, relation: bool) -> Label:
    words = words_of(name)
    return Label(question=f"{{subject}} {words} {{object}}?" if relation else words.capitalize())
