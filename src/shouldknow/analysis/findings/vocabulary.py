"""Knowns and unknowns for each predicted class, apart for right and wrong predictions, as XCrowd collects them."""

from collections import Counter
from collections.abc import Mapping, Sequence

from shouldknow.analysis.findings.cases import Case
from shouldknow.analysis.findings.records import Knowledge

_LISTED = 10


def collect_knowledge(cases: Mapping[str, Sequence[Case]], negative_label: str) -> list[Knowledge]:
    """Return each class's commonest words by status. On a negative item, all the model's evidence is spurious."""

    def comparable(case: Case) -> bool:
        return bool(case.marked) or case.item.reference.label == negative_label

    return [
        _knowledge(label, correct, chosen)
        for label, of_class in cases.items()
        for correct in (True, False)
        if (chosen := [case for case in of_class if comparable(case) and case.item.correct is correct])
    ]


def _knowledge(label: str, correct: bool, cases: Sequence[Case]) -> Knowledge:
    known: list[str] = []
    missed: list[str] = []
    opposed: list[str] = []
    spurious: list[str] = []
    for case in cases:
        assert case.item.explanation is not None
        weights, selected = case.item.explanation.weights, case.selected
        for position in case.marked:
            status = known if position in selected else missed if weights[position] > 0 else opposed
            status.append(case.words[position])
        spurious += [case.words[p] for p in selected - case.item.consensus.rationale if case.words[p]]
    return Knowledge(label, correct, len(cases), *map(_commonest, (known, missed, opposed, spurious)))


def _commonest(words: list[str]) -> dict[str, int]:
    return dict(sorted(Counter(words).items(), key=lambda pair: (-pair[1], pair[0]))[:_LISTED])
