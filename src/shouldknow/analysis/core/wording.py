"""Phrases that many messages share."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    """Return "1 item" or "1,200 items"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def share_of_annotators(votes: int, total: int) -> str:
    """Return "2 of 3 annotators", or "the annotator" where there is one."""
    return "the annotator" if total == 1 else f"{votes} of {total} annotators"


def shortened(text: str, most: int) -> str:
    """Return the text, cut to `most` characters and an ellipsis if it is longer."""
    return text if len(text) <= most else text[:most] + "…"


def listed(parts: Sequence[str], joined_by: str = "and") -> str:
    """Return "a, b and c"."""
    return f" {joined_by} ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def number(value: float | None) -> str:
    """Format a score to three places, or a dash for none."""
    return "–" if value is None else f"{value:.3f}"


def percent(value: float | None) -> str:
    """Format a share as a percentage, or a dash for none."""
    return "–" if value is None else f"{value:.0%}"
