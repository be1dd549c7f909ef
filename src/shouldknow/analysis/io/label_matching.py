"""Matching a model's labels to the data's, before any work is done."""

import logging
import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from difflib import SequenceMatcher

from shouldknow.analysis.core.errors import InputError, unknown_name
from shouldknow.analysis.core.records import ABSTENTIONS, Dataset, Explanation
from shouldknow.analysis.io.formats.annotations.judgments import MARKED
from shouldknow.analysis.io.formats.spelling import labels_of

log = logging.getLogger(__name__)
_FEW = 0.05
"""The share of the data's labels that the model may lack, beside a class of its own, without stopping the run."""
_NOTHING = frozenset({"none", "na", "n/a", "nil", "null", "o", "other", "negative", "unrelated", "norelation", "0"})
"""What people call the negative class."""
_ALIKE = 0.7


def label_counts(dataset: Dataset) -> Counter[str]:
    """Return how often each class is given as gold, in a judgment or in a verdict."""
    counts = labels_of(dataset) + Counter(verdict.label for verdict in dataset.verdicts if verdict.label)
    return Counter({label: count for label, count in counts.items() if label not in (MARKED, *ABSTENTIONS)})


def check_negative(label: str | None, dataset: Dataset) -> None:
    """Refuse a --negative-label that no item has, since a misspelt one would let that class into every score."""
    if label is not None and label not in (labels := label_counts(dataset)):
        raise unknown_name("label", label, sorted(labels))


def match_labels(
    own: Collection[str],
    data: Mapping[str, int],
    rename: Mapping[str, str],
    *,
    negative_label: str | None,
    complete: bool = True,
    closed: bool = False,
    flag: str = "--rename",
) -> dict[str, str]:
    """Return the data's name for each of a model's `own` labels that needs one, or raise `InputError`.

    `data` counts the data's labels. `rename` comes first, and a label renamed to itself is a class that the data
    lacks. Without `complete`, the model may have further labels. With `closed`, it may have none that `data` lacks.
    """
    names = {label: rename.get(label, label) for label in own}
    for old in sorted(rename.keys() - names.keys()):
        if found := [label for label in own if _plain(label) == _plain(old)]:
            names[found[0]] = rename[old]
        elif complete:
            raise InputError(f"The model has no label {old!r} to rename. Its labels are: {', '.join(own)}.")
    known = [*data, *ABSTENTIONS, *[negative_label] * (negative_label is not None and not closed)]
    numbered = {name.removeprefix("LABEL_") for name in names.values()} == data.keys()
    for label, name in names.items():
        wanted = _plain(name.removeprefix("LABEL_") if numbered else name)
        spellings = {other for other in known if other and _plain(other) == wanted} - set(names.values())
        if name not in known and len(spellings) == 1:
            names[label] = spellings.pop()
            log.info("Read the model's label %r as %r.", name, names[label])
    lacking = sorted(data.keys() - set(names.values()))
    strays = [label for label, name in names.items() if name not in data and name not in ABSTENTIONS]
    if not closed:
        # Many files hold no negatives, so that class is in doubt only beside what may be another name for it.
        twin = any(_plain(x) in _NOTHING or _likeness(x, negative_label or x) >= _ALIKE for x in lacking)
        exempt = None if twin or (complete and len(own) == len(data) == 2) else negative_label
        strays = [label for label in strays if rename.get(label) != label and names[label] != exempt]
    if closed and strays:
        raise InputError(
            f"The model can predict {', '.join(map(repr, strays))}, which the project does not offer "
            f"({', '.join(data)}). Add that to the project's labels, or say which is which, as in: "
            + _flags(flag, _pairs(strays, lacking or list(data)))
        )
    if strays and sum(data[label] for label in lacking) > _FEW * sum(data.values()):
        apart = len(lacking) == len(data) and max(len(own), len(data)) > 1
        # Two sets of classes that mostly overlap, and cannot be paired off, are more likely just that.
        overlap = len(data) > 2 * len(lacking) and len(strays) != len(lacking)
        if (complete and not overlap) or apart or any(_likeness(a, b) >= _ALIKE for a in strays for b in lacking):
            raise InputError(
                f"The model has {_listed(strays)}, and the data has {_listed(lacking)} instead. "
                f"Say which is which, as in: {_flags(flag, _pairs(strays, lacking))}\n"
                f"If they are different classes, say so: {_flags(flag, zip(strays, strays, strict=True))}"
            )
    if never := [label for label in lacking if data[label] and (complete or strays)]:
        log.warning("The data has %s, which the model never gives.", _listed(never))
    return {label: name for label, name in names.items() if name != label}


def match_explanations(
    explanations: Iterable[Explanation], dataset: Dataset, rename: Mapping[str, str], *, negative_label: str
) -> dict[str, str]:
    """Return `match_labels` for the model behind some explanations. Their probabilities name all of its labels."""
    said: dict[str, object] = {}
    complete = False
    for explanation in explanations:
        said.update(explanation.probabilities)
        said[explanation.label] = None
        complete = complete or len(explanation.probabilities) > 1
    return match_labels(sorted(said), label_counts(dataset), rename, negative_label=negative_label, complete=complete)


def _plain(label: str) -> str:
    """Return a label without its case, the separators between its words, or a whole number's decimals."""
    label = re.sub(r"^(-?\d+)\.0+$", r"\1", label.strip().casefold())
    return re.sub(r"(?<=[^\W\d_])[\s_-]+(?=[^\W_])", "", label)


def _likeness(first: str, second: str) -> float:
    a, b = _plain(first), _plain(second)
    if a.startswith(b) or b.startswith(a) or {a, b} <= _NOTHING - {"0"}:
        return 1
    return SequenceMatcher(None, a, b).ratio()


def _pairs(strays: list[str], targets: list[str]) -> list[tuple[str, str]]:
    """Return a likely partner for as many strays as there are targets: by spelling, and the rest in order."""
    pairs: dict[str, str] = {}
    ranked = sorted(
        ((a, b) for a in strays for b in targets), key=lambda p: -(likeness := _likeness(*p)) * (likeness >= _ALIKE)
    )
    for stray, target in ranked:
        if stray not in pairs and target not in pairs.values():
            pairs[stray] = target
    return [(stray, pairs[stray]) for stray in strays if stray in pairs]


def _flags(flag: str, pairs: Iterable[tuple[str, str]]) -> str:
    return " ".join(f"{flag} {shlex.quote(f'{old}={new}')}" for old, new in pairs)


def _listed(labels: list[str]) -> str:
    return ", ".join(map(repr, labels[:10])) + f" and {len(labels) - 10} more" * (len(labels) > 10)
