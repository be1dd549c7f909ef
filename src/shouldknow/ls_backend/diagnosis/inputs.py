"""The explanations that `diagnose` reads from files."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Explanation
from shouldknow.analysis.core.renaming import Renaming
from shouldknow.analysis.diagnosis.run import Explained
from shouldknow.analysis.io.formats.explanations import read_explanations
from shouldknow.analysis.io.label_matching import match_explanations

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inputs:
    explanations: dict[str, Explanation]
    unseen: list[Explained]

    def matched(self, dataset: Dataset, rename: Mapping[str, str], options: AnalysisOptions) -> "Inputs":
        """Return the explanations under the data's labels."""
        every = (*self.explanations.values(), *(explanation for _, explanation in self.unseen))
        renamed = Renaming(
            match_explanations(every, dataset, rename, negative_label=options.negative_label)
        ).explanation
        unseen = [(instance, renamed(explanation)) for instance, explanation in self.unseen]
        return Inputs({id: renamed(explanation) for id, explanation in self.explanations.items()}, unseen)


def from_files(path: Path, dataset: Dataset, unseen: Dataset, unseen_path: Path | None, encoding: str) -> Inputs:
    """Read the explanations. Without a file of their own, those of the unseen items are looked for in `path`."""
    remedy = "Give the unseen items' explanations with --unseen-explanations."
    if unseen_path or not unseen.instances:
        explanations = read_explanations(path, dataset, encoding=encoding)
        others = read_explanations(unseen_path, unseen, encoding=encoding) if unseen_path else {}
    else:
        if clash := next(
            (i for i in unseen.instances if dataset.by_id.get(i.id, i).content_key != i.content_key), None
        ):
            raise InputError(f"The data and the unseen data both have an item {clash.id!r}. {remedy}")
        both = Dataset((*unseen.instances, *dataset.instances))
        explanations = others = read_explanations(path, both, encoding=encoding)
    explained = [(instance, others[instance.id]) for instance in unseen.instances if instance.id in others]
    if unseen.instances and not explained:
        raise InputError(f"explains none of the unseen items. {remedy}", path=path)
    if missing := len(unseen.instances) - len(explained):
        log.warning("%d unseen items have no explanation, and get no risk.", missing)
    return Inputs({id: found for id, found in explanations.items() if id in dataset.by_id}, explained)
