"""A hash of an object in memory, which covers the user's own code and the variables that it reads."""

import secrets
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any

from joblib.hashing import NumpyHasher
from sklearn.base import BaseEstimator

_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_BOOKKEEPING = frozenset({"__dict__", "__weakref__", "__slotnames__", "_abc_impl", "__dataclass_fields__"})
_OURS = __name__.partition(".")[0]


def object_hash(value: object) -> str:
    """Return a hash that changes whenever `value` does. What cannot be inspected gets a new one each time."""
    try:
        return _Hasher("sha256").hash(value)
    except Exception:
        # Locks, sockets and compiled objects each refuse to be pickled in a way of their own.
        return secrets.token_hex()


def variables_of(function: FunctionType) -> dict[str, Any]:
    """Return the global and enclosed variables that a function names."""
    found = {name: function.__globals__[name] for name in _names(function.__code__) if name in function.__globals__}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):
            found[name] = cell.cell_contents
    return found


class _Hasher(NumpyHasher):
    def reducer_override(self, value: Any) -> Any:
        """Stand the content in for what pickle would record by name alone. Nothing is ever unpickled."""
        if isinstance(value, FunctionType) and (_is_users(value.__module__) or "<" in value.__qualname__):
            state: Any = value.__code__, value.__defaults__, value.__kwdefaults__, vars(value), variables_of(value)
        elif isinstance(value, CodeType):
            state = value.co_code, value.co_consts, value.co_names
        elif isinstance(value, ModuleType):
            own = {name: part for name, part in vars(value).items() if not name.startswith("__")}
            state = value.__name__, own if _is_users(value.__name__) else None
        elif isinstance(value, type) and _is_users(value.__module__):
            own = {name: part for name, part in vars(value).items() if name not in _BOOKKEEPING}
            state = value.__bases__, own
        elif isinstance(value, staticmethod | classmethod | property):
            state = (value.fget if isinstance(value, property) else value.__func__,)
        elif isinstance(value, BaseEstimator):
            # A vectoriser keeps the address of its stop words, which differs in every process.
            state = type(value), {name: part for name, part in vars(value).items() if name != "_stop_words_id"}
        elif hasattr(value, "__wrapped__") and hasattr(value, "cache_info"):
            state = (value.__wrapped__,)
        else:
            return NotImplemented
        return object, (), state


def _is_users(module: str | None) -> bool:
    if module == "__main__" or module not in sys.modules:
        return True
    file = getattr(sys.modules[module], "__file__", None)
    return file is not None and not file.startswith(_LIBRARIES) and module.partition(".")[0] != _OURS


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
