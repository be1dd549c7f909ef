"""What people call the entities and their types."""

from shouldknow.analysis.core.records import Entity, Instance
from shouldknow.analysis.rules.forms import Mark
from shouldknow.analysis.rules.passage import is_content, tokens_of

Words = tuple[str, ...]

_ROLES = {
    Mark.SUBJECT: "subj, subject, subject entity, sub, s, e1, entity1, entity 1, entity one, arg1, head, head entity, "
    "t, target, target word, target term, aspect, aspect term, aspect word, term, entity",
    Mark.OBJECT: "obj, object, object entity, o, e2, entity2, entity 2, entity two, arg2, tail, tail entity",
}
_BY_ORDER = ("x, first entity, 1st entity, former", "y, second entity, 2nd entity, latter")
_TYPES = (
    "person, per, peop, pers, people, persons, human, individual, person s name",
    "organization, org, organisation, organizations, organisations, company, institution, business",
    "location, loc, gpe, place, locations, geographic location",
    "number, num, cardinal, numbers, numeric, numerical, integer, quantity",
    "date, dates, year",
    "title, job title, job, profession, occupation",
    "state or province, state, province",
    "country, nation",
    "city, town",
    "url, website, web address",
    "misc, miscellaneous",
    "nationality",
    "religion",
    "duration",
    "cause of death",
    "criminal charge, crime",
    "ideology",
    "product",
    "event",
)
_NARROWER = {"location": ("city", "country", "state or province"), "number": ("duration",)}


def _entries(listed: str) -> list[Words]:
    return [tuple(entry.split()) for entry in listed.split(", ")]


def role_of_placeholder(text: str) -> Mark:
    """Return the role that `SUBJ-PERSON`, `<O>`, `$T$` and the like stand for."""
    name = text.strip("<>[]{}/$ ").casefold()
    return Mark.OBJECT if name.startswith(("o", "e2")) else Mark.SUBJECT


def role_words(instance: Instance, *, swapped: bool) -> dict[Words, Mark]:
    """X and the first entity are the subject, or with `swapped` the object."""
    order = (Mark.OBJECT, Mark.SUBJECT) if swapped else (Mark.SUBJECT, Mark.OBJECT)
    named = [*_ROLES.items(), *zip(order, _BY_ORDER, strict=True)]
    return {words: role for role, listed in named for words in _entries(listed)} if instance.subject else {}


def entity_names(instance: Instance) -> dict[Words, Mark]:
    """Return each entity's tokens, and any one telling word of them, such as a surname, unless both have it."""
    found: dict[Words, set[Mark]] = {}
    for role, entity in _entities(instance):
        for token in filter(is_content, tokens_of(instance.name(entity))):
            found.setdefault((token,), set()).add(role)
    names = {words: roles.pop() for words, roles in found.items() if len(roles) == 1}
    return names | {tokens_of(instance.name(entity)): role for role, entity in _entities(instance)}


def type_words(instance: Instance) -> dict[Words, str]:
    """Return each type's name by what it may be called. The name is the instance's own where it has that type."""
    types = {words: "_".join(_entries(listed)[0]) for listed in _TYPES for words in _entries(listed)}
    for entity in instance.entities:
        own = tuple(token for token in tokens_of(entity.type.replace("_", " ")) if token != "-")
        name = types.get(own, "").replace("_", " ")
        alike = {name, *(broad for broad, narrow in _NARROWER.items() if name in narrow)}
        types |= {words: entity.type for words, known in types.items() if known.replace("_", " ") in alike}
        if own and own != ("o",):
            types[own] = entity.type
    return types


def role_with_type(instance: Instance, type: str) -> Mark | None:
    """Return the role of the one entity that has this type."""
    roles = [role for role, entity in _entities(instance) if entity.type == type]
    return roles[0] if len(roles) == 1 else None


def _entities(instance: Instance) -> list[tuple[Mark, Entity]]:
    return [(role, e) for role, e in ((Mark.SUBJECT, instance.subject), (Mark.OBJECT, instance.object)) if e]
