"""Adding what another item says about another target."""

from collections import defaultdict
from collections.abc import Iterable
from random import Random

from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.counterfactuals.edits import Edit, append_words

_LONGEST = 30
_TRIES = 10


class Distractors:
    """Short texts that say one thing about their entities, by that label."""

    def __init__(self, labelled: Iterable[tuple[Instance, str]], negative_label: str) -> None:
        pairs = [(instance, label) for instance, label in labelled if instance.entities and label != negative_label]
        said = defaultdict(set)
        for instance, label in pairs:
            said[instance.text_key].add(label)
        self._by_label: dict[str, list[Instance]] = {}
        for instance, label in pairs:
            if instance.word_count <= _LONGEST and len(said[instance.text_key]) == 1:
                self._by_label.setdefault(label, []).append(instance)

    def add(self, host: Instance, label: str) -> Edit | None:
        """Append a text with this label that does not name the host's entities. None if there is no such text."""
        donors, names = self._by_label.get(label, []), [host.name(entity).lower() for entity in host.entities]
        for donor in Random(host.content_key).sample(donors, min(len(donors), _TRIES)):
            if not any(name in donor.text.lower() for name in names):
                return append_words(host, donor, range(len(donor.words)))
        return None
