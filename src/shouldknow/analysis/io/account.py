"""What a reader made of a file, for the one line that is logged after every read."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from shouldknow.analysis.core.wording import counted


@dataclass
class Account:
    """Filled in by a reader, as `source.account`."""

    table: str = ""
    """The kind of table that held the records, such as `csv`."""
    roles: dict[str, str] = field(default_factory=dict)
    """From a role, such as `text`, to the column, field or control that played it."""
    left_out: Counter[tuple[str, str]] = field(default_factory=Counter)
    first_places: dict[tuple[str, str], str] = field(default_factory=dict)

    def note_roles(self, roles: Mapping[str, str], others: Iterable[str] = ()) -> None:
        """Record the roles, and the `others` that were kept as metadata."""
        self.roles |= roles
        if kept := "+".join(filter(None, [self.roles.pop("meta", ""), *others])):
            self.roles["meta"] = kept

    def leave_out(self, noun: str, why: str, *, place: str = "", count: int = 1) -> None:
        """Count something that was not read. `noun` is singular, and `why` follows it: "with no text"."""
        if count:
            self.left_out[noun, why] += count
            self.first_places.setdefault((noun, why), place)

    def omissions(self) -> list[str]:
        """Return a phrase for each reason, such as "2 rows with no text (first: line 4)"."""
        phrases = []
        for (noun, why), count in self.left_out.items():
            place = self.first_places[noun, why]
            where = f" ({'first: ' if count > 1 else ''}{place})" if place else ""
            phrases.append(f"{counted(count, noun)} {why}{where}")
        return phrases
