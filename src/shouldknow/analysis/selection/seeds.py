"""Finding likely examples of each label from a few phrases, before there is a model."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import zip_longest

from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.core.text import split_words
from shouldknow.analysis.risk.features.encoding import between, stretch

_MARGIN = 2
"""Words on either side of a pair in which a phrase still counts, as in "Acme's Ada, its founder"."""
_NEAR = 6
_MOST_MATCHES = 5000
"""For one phrase. A word such as "of" would match most of a pool."""

Offered = Callable[[Instance], Collection[str]]
Match = tuple[Instance, str, str]
"""An item, a label, and the phrase of that label which the item holds."""


def seed_matches(
    pool: Sequence[Instance], phrases: Mapping[str, Sequence[str]], offered: Offered | None = None
) -> Iterator[Match]:
    """Yield the items that hold a seed phrase, labels and phrases in turn, close pairs first and each text once."""
    wanted = [(label, text, _words(text)) for label, texts in phrases.items() for text in texts if text.strip()]
    found: dict[str, dict[str, list[Match]]] = defaultdict(lambda: defaultdict(list))
    counts = Counter[tuple[str, str]]()
    for instance in pool if wanted else ():
        lowered = instance.text.casefold()
        for label, text, words in wanted:
            if words[0] not in lowered or counts[label, text] >= _MOST_MATCHES:
                continue
            if _holds(instance, words) and (offered is None or label in offered(instance)):
                found[label][text].append((instance, label, text))
                counts[label, text] += 1
    queues = [_in_turn([sorted(m, key=_distance) for m in by_phrase.values()]) for by_phrase in found.values()]
    texts: set[str] = set()
    for match in _in_turn(queues):
        if match[0].text_key not in texts:
            texts.add(match[0].text_key)
            yield match


def _words(text: str) -> list[str]:
    return [text[start:end].casefold() for start, end in split_words(text)]


def _holds(instance: Instance, wanted: list[str]) -> bool:
    reach = stretch(instance, _MARGIN)
    # Split afresh, since a file's own words may carry their punctuation.
    text = instance.text[slice(*instance.characters(reach.start, reach.stop))]
    if wanted[0] not in text.casefold():
        return False
    words = _words(text)
    return any(words[start : start + len(wanted)] == wanted for start in range(len(words)))


def _distance(match: Match) -> int:
    return len(between(match[0])) // _NEAR if match[0].types else 0


def _in_turn(queues: Sequence[Sequence[Match]]) -> list[Match]:
    return [match for turn in zip_longest(*queues) for match in turn if match]
