"""From the log-probabilities of a reply's tokens to a probability for each label."""

import json
import math
import re
from collections.abc import Iterator, Sequence

from pydantic import BaseModel, Field

_LABEL = re.compile(rb'(?<!\\)"label"\s*:\s*"')
_LEAST = 1e-9
"""No measured probability is 0 or 1, which would read as a label without a confidence."""


class Candidate(BaseModel):
    token: str
    logprob: float = Field(le=1e-3, ge=-math.inf)
    utf8: list[int] | None = Field(default=None, alias="bytes")

    @property
    def spelling(self) -> bytes:
        return bytes(byte % 256 for byte in self.utf8) if self.utf8 else self.token.encode(errors="replace")


class Token(Candidate):
    top_logprobs: list[Candidate] | None = None


def label_probabilities(tokens: Sequence[Token], labels: Sequence[str], said: str) -> list[float] | None:
    """Return a probability for each label, highest for the one `said`. None if the tokens do not spell it.

    At each token that tells labels apart, the probability is shared as the listed candidates say. Labels that begin
    with the same candidate, which the reply did not take, share its part equally.
    """
    endings = {label: json.dumps(label, ensure_ascii=False).encode()[1:] for label in labels}
    reply = b"".join(token.spelling for token in tokens)
    start = next((found.end() for found in _LABEL.finditer(reply) if reply.startswith(endings[said], found.end())), 0)
    if not start:
        return None
    replies = {label: reply[:start] + ending for label, ending in endings.items()}
    chances, running, reached = dict.fromkeys(labels, 0.0), list(labels), 1.0
    for at, token in _placed(tokens):
        if at + len(token.spelling) <= start:
            continue
        if len(running) == 1:
            break
        shares = _shares(token, {label: replies[label][at:] for label in running})
        total = sum(shares.values())
        running = [label for label in running if _agree(token.spelling, replies[label][at:])]
        for label in shares.keys() - set(running):
            chances[label] = reached * shares[label] / total
        reached *= sum(shares[label] for label in running) / total
    # The likeliest token at each step need not spell the likeliest label, and the reply is what counts.
    chances[said] = max(reached, *(chance * (1 + 1e-6) for chance in chances.values()))
    kept = [max(chance, _LEAST) for chance in chances.values()]
    return [chance / sum(kept) for chance in kept]


def _placed(tokens: Sequence[Token]) -> Iterator[tuple[int, Token]]:
    at = 0
    for token in tokens:
        yield at, token
        at += len(token.spelling)


def _agree(spelling: bytes, ending: bytes) -> bool:
    return ending.startswith(spelling) or spelling.startswith(ending)


def _shares(token: Token, endings: dict[str, bytes]) -> dict[str, float]:
    """Return the probability that this position gives to each label, from how each would go on."""
    listed = {c.spelling: math.exp(c.logprob) for c in (*(token.top_logprobs or ()), token) if c.spelling}
    shares = dict.fromkeys(endings, 0.0)
    for spelling, chance in listed.items():
        fitting = [label for label, ending in endings.items() if _agree(spelling, ending)]
        for label in fitting:
            shares[label] += chance / len(fitting)
    unlisted = [label for label, share in shares.items() if not share]
    # A token that is not listed is no likelier than any that is, and has at most what they leave.
    bound = min(*listed.values(), (1 - sum(listed.values())) / max(len(unlisted), 1), 1)
    return shares | dict.fromkeys(unlisted, max(bound, _LEAST))
