"""Changed copies of an instance: other names, other roles, fewer words or more. Entities stay marked."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import pairwise
from random import Random

from shouldknow.analysis.core.records import Entity, Instance, Span


@dataclass(frozen=True)
class Name:
    """A stretch of text, and where its words lie in it."""

    text: str
    offsets: tuple[Span, ...]

    @classmethod
    def of(cls, instance: Instance, entity: Entity) -> "Name":
        shift = instance.offsets[entity.start][0]
        offsets = instance.offsets[entity.start : entity.end]
        return cls(instance.name(entity), tuple((start - shift, end - shift) for start, end in offsets))


@dataclass(frozen=True)
class Edit:
    instance: Instance
    """It keeps the original's id, label and group."""
    sources: tuple[int | None, ...]
    """For each word, its position in the original. A new name comes from the old one's first word."""

    def carry(self, positions: Set[int]) -> frozenset[int]:
        """Return where words of the original, such as a rationale, now lie."""
        return frozenset(now for now, before in enumerate(self.sources) if before in positions)


class Names:
    """The entity names of a data set, by type."""

    def __init__(self, instances: Iterable[Instance]) -> None:
        found: dict[str, dict[str, tuple[Instance, Entity]]] = defaultdict(dict)
        for instance in instances:
            for entity in instance.entities:
                found[entity.type].setdefault(instance.name(entity), (instance, entity))
        self._by_type = {kind: [Name.of(*seen[text]) for text in sorted(seen)] for kind, seen in found.items()}

    def draw(self, kind: str, *, avoiding: Set[str], rng: Random) -> Name | None:
        names = self._by_type.get(kind, [])
        drawn = rng.sample(names, min(len(names), len(avoiding) + 1))
        return next((name for name in drawn if name.text not in avoiding), None)


def swap_entities(instance: Instance, names: Names, *, seed: int = 0) -> Edit | None:
    """Give each entity another name of its type. None without entities, if they overlap, or if no name is left."""
    if sum(len(entity.positions) for entity in instance.entities) != len(instance.entity_words):
        return None
    rng = Random(f"{seed} {instance.content_key}")
    taken = {instance.name(entity) for entity in instance.entities}
    chosen: dict[int | None, Name] = {}
    for entity in instance.entities:
        if name := names.draw(entity.type, avoiding=taken, rng=rng):
            chosen[entity.start] = name
            taken.add(name.text)
    if not chosen:
        return None
    tails = {p for entity in instance.entities if entity.start in chosen for p in entity.positions[1:]}
    return _rebuild(instance, [p for p in range(instance.word_count) if p not in tails], chosen)


def remove_words(instance: Instance, positions: Set[int]) -> Edit | None:
    """Remove these words, unless they are part of an entity. None if no word would be left."""
    return keep_words(instance, set(range(instance.word_count)) - set(positions))


def keep_words(instance: Instance, positions: Set[int]) -> Edit | None:
    """Keep only these words and the entities. None if no word would be left."""
    kept = sorted(instance.entity_words.union(positions))
    return _rebuild(instance, kept, {}) if kept else None


def replace_words(instance: Instance, positions: Set[int], words: Sequence[str]) -> Edit:
    """Remove these words, none of them part of an entity, and put `words` where the first one stood."""
    first, new = min(positions), Instance.from_words("", words)
    kept = [position for position in range(instance.word_count) if position == first or position not in positions]
    return _rebuild(instance, kept, {first: Name(new.text, new.offsets)})


def insert_word(instance: Instance, word: str, position: int) -> Edit:
    """Insert `word` before the one at `position`, or after an entity that it would split."""
    return insert_phrase(instance, Name(word, ((0, len(word)),)), position)


def insert_phrase(instance: Instance, phrase: Name, position: int) -> Edit:
    """Insert `phrase` as `insert_word` does a word."""
    for entity in sorted(instance.entities, key=lambda entity: entity.start):
        if entity.start < position < entity.end:
            position = entity.end
    sources: list[int | None] = [*range(position), None, *range(position, instance.word_count)]
    return _rebuild(instance, sources, {None: phrase})


def substitute_words(instance: Instance, words: Mapping[int, str]) -> Edit:
    """Put each of `words` in place of the one at its position."""
    return _rebuild(instance, range(instance.word_count), {p: Name(w, ((0, len(w)),)) for p, w in words.items()})


def tested_place(instance: Instance) -> int:
    """Return the one place at which a test inserts a word into this text. Counter-examples use the others."""
    return Random(instance.text_key).randint(0, instance.word_count)


def append_words(instance: Instance, donor: Instance, positions: range) -> Edit:
    """Put a stretch of another item's text at the end."""
    added = Name.of(donor, Entity(positions.start, positions.stop))
    return _rebuild(instance, [*range(instance.word_count), None], {None: added})


def respell(instance: Instance, spellings: Mapping[int, str]) -> Edit | None:
    """Write some words in another way. None if that changes nothing."""
    new: dict[int | None, Name] = {
        position: Name(word, ((0, len(word)),))
        for position, word in spellings.items()
        if word != instance.words[position]
    }
    return _rebuild(instance, range(instance.word_count), new) if new else None


def swap_roles(instance: Instance) -> Edit | None:
    """Make the subject the object, and the object the subject. None unless there are both."""
    if not (instance.subject and instance.object):
        return None
    swapped = replace(instance, subject=instance.object, object=instance.subject, group=instance.group_key)
    return Edit(swapped, tuple(range(instance.word_count)))


def _rebuild(instance: Instance, parts: Sequence[int | None], new: Mapping[int | None, Name]) -> Edit:
    """Return the instance made of `parts`: each an original word, unless `new` has a text for it."""
    text = ""
    offsets: list[Span] = []
    sources: list[int | None] = []
    for before, part in pairwise([None, *parts]):
        if offsets:
            text += _gap(instance, before, part, renamed=before in new)
        name = new.get(part)
        if name is None and part is not None:
            name = Name(instance.words[part], ((0, len(instance.words[part])),))
        assert name is not None
        offsets += [(len(text) + start, len(text) + end) for start, end in name.offsets]
        sources += [part] * len(name.offsets)
        text += name.text

    def moved(entity: Entity | None) -> Entity | None:
        if entity is None:
            return None
        inside = [now for now, source in enumerate(sources) if source in entity.positions]
        return Entity(inside[0], inside[-1] + 1, entity.type)

    # A list with an entry for each word, such as part-of-speech tags, has to move with the words.
    meta = {
        key: ["" if source is None else value[source] for source in sources]
        if isinstance(value, list | tuple) and len(value) == instance.word_count
        else value
        for key, value in instance.meta.items()
    }
    changed = replace(
        instance,
        text=text,
        offsets=tuple(offsets),
        subject=moved(instance.subject),
        object=moved(instance.object),
        group=instance.group_key,
        meta=meta,
    )
    return Edit(changed, tuple(sources))


def _gap(instance: Instance, before: int | None, after: int | None, *, renamed: bool) -> str:
    """Return what stands between two words that are now neighbours. A text without spaces gains none."""
    if before is None or after is None:
        return " " if instance.pretokenised or " " in instance.text or instance.word_count == 1 else ""
    gaps = [instance.text[instance.offsets[p - 1][1] : instance.offsets[p][0]] for p in range(after, before, -1)]
    return gaps[0] if renamed else next(filter(None, gaps), "")
