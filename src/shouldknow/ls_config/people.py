"""Annotators' names and Label Studio's users, each from the other."""

from collections.abc import Iterable

from shouldknow.analysis.core.identity import digest
from shouldknow.ls_config.client import Studio

_IMPORTED = "@imported.invalid"
"""The users that stand for annotators of imported judgments. They cannot log in."""


class People:
    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self._names: dict[int, str] = {}

    def name(self, user: int | None) -> str:
        """A user's email address, or the name that an imported annotator came with."""
        if user is None:
            return "a deleted user"
        if user not in self._names:
            self._refresh()
        return self._names.setdefault(user, f"user {user}")

    def users_for(self, names: Iterable[str]) -> dict[str, int]:
        """The user for each name, made if there is none."""
        self._refresh()
        users = {name: user for user, name in self._names.items()}
        for name in sorted(set(names) - users.keys()):
            with self._studio.calling(f"add a user for {name!r}") as sdk:
                users[name] = sdk.users.create(username=name, first_name=name, email=digest(name)[:12] + _IMPORTED).id
        return users

    def _refresh(self) -> None:
        with self._studio.calling("list the users") as sdk:
            self._names |= {u.id: u.username if u.email.endswith(_IMPORTED) else u.email for u in sdk.users.list()}
