"""Where things are: from arguments, else the environment, else what `up` or `serve` last saved."""

import json
import secrets
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock
from pydantic import BaseModel, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.io.files import describe_invalid, writing

_SAVED = "services.json"
_SECRETS = "secrets.json"
_IDENTITY = "identity"
_SHORTEST = 12


def same_secret(given: str, expected: str) -> bool:
    """Return whether two secrets are equal, in constant time."""
    return secrets.compare_digest(given.encode(errors="replace"), expected.encode())


class Secrets(BaseModel):
    """Made once per home folder."""

    shouldknow: Literal[1] = 1
    install: str = Field(default_factory=lambda: secrets.token_hex(4))
    """Names this folder's queues in Redis."""
    backend: str = Field(default_factory=secrets.token_urlsafe, min_length=_SHORTEST, repr=False)
    manager: str = Field(default_factory=lambda: secrets.token_hex(12), min_length=_SHORTEST, repr=False)
    """The password of the manager's page."""
    session: str = Field(default_factory=secrets.token_urlsafe, min_length=_SHORTEST, repr=False)
    """Signs that page's cookies."""
    webhook: str = Field(default_factory=secrets.token_urlsafe, min_length=_SHORTEST, repr=False)
    """Every Label Studio user can read this one, so it opens the webhook and nothing else."""
    redis: str = Field(default_factory=secrets.token_hex, repr=False)
    studio_password: str = Field(default_factory=lambda: secrets.token_hex(8), repr=False)
    studio_token: str = Field(default_factory=lambda: secrets.token_hex(20), repr=False)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SHOULDKNOW_", env_ignore_empty=True)

    home: Path = Path("~/.shouldknow")
    url: str | None = Field(default=None, validation_alias="LABEL_STUDIO_URL")
    token: SecretStr | None = Field(default=None, validation_alias="LABEL_STUDIO_API_KEY")
    redis_url: SecretStr | None = Field(default=None, validation_alias="REDIS_URL")
    queue: Literal["auto", "process"] = "auto"
    """`process` runs jobs in the backend's process, even where there is a Redis."""
    store_url: SecretStr | None = None
    copy_models: Literal["auto", "always", "never"] = "auto"
    """Whether models are copied into the store. `auto` starts when a second home folder has opened it."""
    trust_copies: bool = False
    """Whether a model from the store may run code on this machine, or send a key from it."""
    backend_url: str | None = None
    """The backend's address as Label Studio sees it."""
    public_url: str | None = None
    """The backend's address as a browser sees it, where that differs."""
    studio_public_url: str | None = None
    """Likewise Label Studio's."""
    sweep_seconds: float = Field(default=120, gt=0)

    @classmethod
    def given(cls, *, home: Path | str | None = None, url: str | None = None, token: str | None = None) -> "Settings":
        """Return the settings from the arguments and the environment alone."""
        try:
            settings = cls()
        except ValidationError as error:
            raise InputError(describe_invalid(error), path="the SHOULDKNOW_ variables") from None
        settings.home = Path(home or settings.home).expanduser().absolute()
        settings.url = (url or settings.url or "").rstrip("/") or None
        settings.token = SecretStr(token) if token else settings.token
        settings.redis_url = settings.redis_url if settings.queue == "auto" else None
        return settings

    @classmethod
    def load(cls, *, home: Path | str | None = None, url: str | None = None, token: str | None = None) -> "Settings":
        """Return the `given` settings, filled in from what `up` or `serve` saved."""
        settings = cls.given(home=home, url=url, token=token)
        saved = settings.saved()
        settings.url = settings.url or saved.get("url")
        # A saved token goes only to the server that it was saved for.
        if settings.token is None and settings.url == saved.get("url") and saved.get("token"):
            settings.token = SecretStr(saved["token"])
        if settings.redis_url is None and settings.queue == "auto" and saved.get("redis_url"):
            settings.redis_url = SecretStr(saved["redis_url"])
        settings.backend_url = settings.backend_url or saved.get("backend_url")
        return settings

    def saved(self) -> dict[str, Any]:
        path = self.home / _SAVED
        return json.loads(path.read_text()) if path.is_file() else {}

    def save(self, **values: object) -> None:
        """Save addresses in the home folder, for other commands to `load`."""
        with self.lock("settings"):
            merged = self.saved() | values | {"shouldknow": 1}
            with writing(self.home / _SAVED, private=True) as stream:
                json.dump(merged, stream, indent=2)

    def secrets(self) -> Secrets:
        """Return the home folder's secrets, making and saving any that are missing."""
        path = self.home / _SECRETS
        with self.lock("settings"):
            try:
                found = Secrets.model_validate_json(path.read_text() if path.exists() else "{}")
            except ValidationError as error:
                remedy = "Nothing is served without its secret: remove the entry, and a new one is made."
                raise InputError(f"{describe_invalid(error)} {remedy}", path=path) from None
            if found.model_fields_set != Secrets.model_fields.keys():
                with writing(path, private=True) as stream:
                    stream.write(found.model_dump_json(indent=2))
        return found

    def identity(self) -> str:
        """Return a name that all who share this home folder get, and no other folder, not even a copy of it."""
        path = self.home / _IDENTITY
        with self.lock("settings"):
            if not path.exists():
                with writing(path) as stream:
                    stream.write(secrets.token_hex())
        return digest(path.read_text(), path.stat().st_ino)[:16]

    def stored(self) -> list[Path]:
        """Return the files and folders of the home that cannot be made again."""
        databases = [*self.home.glob("store.sqlite*"), *self.home.glob("label-studio/*.sqlite3*")]
        return [*databases, self.home / _SECRETS, self.home / _SAVED, self.home / "models"]

    def manager_link(self, path: str = "") -> str | None:
        base = self.public_url or self.backend_url
        return base and f"{base.rstrip('/')}/manage{path}"

    def folder(self, name: str) -> Path:
        """Return a subfolder of the home folder, making both if needed."""
        try:
            # The store in here holds answers that annotators must not see.
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.home / name).mkdir(exist_ok=True)
        except OSError as error:
            cause = f"cannot be used as the home folder ({error.strerror}). Choose another with --home."
            raise InputError(cause, path=self.home) from None
        return self.home / name

    def lock(self, name: str) -> FileLock:
        return FileLock(self.folder("locks") / f"{name}.lock")
