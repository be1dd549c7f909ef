"""What a trainee sees after the last training task."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from shouldknow.analysis.core.records import Instance, Judgment
from shouldknow.analysis.crowd.qualification import KnownAnswer
from shouldknow.analysis.report.sentence import render_sentence
from shouldknow.ls_config.editor.screen import as_marked, ask
from shouldknow.ls_config.rendering import templates
from shouldknow.ls_config.scheme.model import ProjectFile


@dataclass(frozen=True)
class Try:
    instance: Instance
    answer: KnownAnswer
    given: Judgment


@dataclass(frozen=True)
class Standing:
    tries: Sequence[Try]
    tasks: int
    passed: bool
    counts: bool
    """Whether their work counts, which a manager or the honeypots can also decide."""


def result_data(file: ProjectFile, standing: Standing, *, work: str) -> dict[str, Any]:
    """Return the data of the task that shows a result. It holds no answer until every task has been tried."""
    note = templates.get_template("result.html").render(
        file=file,
        standing=standing,
        mistakes=[one for one in standing.tries if not one.answer.accepts(one.given, one.instance, file.quality)],
        work=work,
        ask=partial(ask, file),
        sentence=lambda one: render_sentence(one.instance, as_marked(one.instance, one.answer.highlights)),
    )
    return {"text": "A trainee's result", "html": "", "question": "", "options": [], "note": note}
