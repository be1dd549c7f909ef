"""Keys that turn a choice or the highlighter on, and never off.

The editor only toggles. But it runs every handler of a key in the config's order, and choosing one thing clears
its siblings. So a hidden sibling that comes first and has the same keys leaves the real one chosen, whatever it was.
"""

from collections.abc import Iterable, Sequence

BLANK = " "
"""The value of the hidden choice. It reads as no answer."""
_PUT_DOWN_BY = ("backspace", "escape", "u", "ctrl+enter", "command+enter", "ctrl+z", "command+z")
"""The editor's own keys after which the highlighter would be off."""


def steady(options: Sequence[dict[str, str]]) -> list[dict[str, str]]:
    """Return a task's choices behind a hidden one, so that the key of the chosen one does not clear it."""
    keys = ",".join(option["hotkey"] for option in options if "hotkey" in option)
    return [{"value": BLANK, "style": "display: none", "hotkey": keys}, *options]


def highlighter_keys(answer_keys: Iterable[str]) -> str:
    """Return the keys that pick up the highlighter: its own, those of the answers, and those that put it down."""
    return ",".join(dict.fromkeys(("r", *answer_keys, *_PUT_DOWN_BY)))
