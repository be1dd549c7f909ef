"""Annotators' names and Label Studio's users, each from the other."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Protocol

from shouldknow.analysis.core.identity import digest
from shouldknow.ls_config.client import Studio
from shouldknow.ls_config.payloads import StudioAnnotation

_IMPORTED = "@imported.invalid"
"""The users that stand for annotators of imported judgments. They cannot log in."""
_REMOVED = "Deleted"
"""The email address that Label Studio gives for every member who was removed."""
_UNKNOWN = "a deleted user"


class UserNames(Protocol):
    """Keeps the first name that was seen for each user id."""

    def user_names(self) -> dict[int, str]: ...

    def add_user_names(self, names: Mapping[int, str]) -> None: ...


class People:
    """Gives each user one name for good, since votes, exclusions and qualifications all go by name."""

    def __init__(self, studio: Studio, kept: UserNames) -> None:
        self._studio, self._kept = studio, kept
        self._names: dict[int, str] = {}
        self._listed: set[int] = set()

    def name(self, annotation: StudioAnnotation, earlier: str | None) -> str:
        """Return its author's email address, or the name that an imported annotator came with.

        `earlier` is the name that this annotation was stored under. It stands in for a user who is gone.
        """
        user = annotation.completed_by
        if user is not None and user not in self._listed:
            self._refresh()
            self._listed.add(user)
        if user in self._names:
            return self._names[user]
        if not earlier or earlier == _REMOVED or earlier.startswith(_UNKNOWN):
            return f"{_UNKNOWN} ({f'annotation {annotation.id}' if user is None else user})"
        if user is not None:
            self._keep({user: earlier})
        return earlier

    @cached_property
    def token_user(self) -> int:
        """The user whose token we hold."""
        with self._studio.calling("sign in") as sdk:
            return int(sdk.users.whoami().id)

    def user_of(self, name: str) -> int | None:
        """Return the id of the member with this name, or None if they are gone."""
        return self._members().get(name)

    def users_for(self, names: Iterable[str]) -> dict[str, int]:
        """Return the user id for each name, and add the users that are missing."""
        users = self._members()
        for name in sorted(set(names) - users.keys()):
            with self._studio.calling(f"add a user for {name!r}") as sdk:
                users[name] = sdk.users.create(username=name, first_name=name, email=digest(name)[:12] + _IMPORTED).id
        return users

    def _members(self) -> dict[str, int]:
        present = self._refresh()
        return {name: user for user, name in sorted(self._names.items()) if user in present}

    def _refresh(self) -> set[int]:
        with self._studio.calling("list the users") as sdk:
            users = sdk.users.list()
        self._keep({u.id: u.username if u.email.endswith(_IMPORTED) else u.email for u in users if u.email != _REMOVED})
        self._listed |= {user.id for user in users}
        return {user.id for user in users if user.email != _REMOVED}

    def _keep(self, names: Mapping[int, str]) -> None:
        self._kept.add_user_names(names)
        self._names = self._kept.user_names()
