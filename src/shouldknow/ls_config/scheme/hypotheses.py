"""A first hypothesis for each label of a project, for a zero-shot model to test."""

import re

from shouldknow.ls_config.scheme.inference import words_of
from shouldknow.ls_config.scheme.model import ProjectFile

_VERB_FIRST = re.compile(r"(Is|Are|Was|Were|Has|Have|Had|Does|Do|Did|Can|Will) (\{subject\}|\{object\}) (.+)")


def hypotheses_of(file: ProjectFile, *, targeted: bool = False) -> dict[str, str | None]:
    """Return a statement for each label, and None for the negative one. Items that are `targeted` have a subject."""
    return {name: None if name == file.negative else _statement(file, name, targeted) for name in file.label_names}


def _statement(file: ProjectFile, name: str, targeted: bool) -> str:
    question = file.labels[name].question.strip()
    if asked := _VERB_FIRST.fullmatch(question.rstrip("?")):
        return f"{asked[2]} {asked[1].lower()} {asked[3]}."
    if question.startswith(("{subject}", "{object}")):
        return f"{question.rstrip('?.')}."
    if file.task == "relation":
        return f"{{subject}} {words_of(name)} {{object}}."
    return f"The opinion of {{subject}} is {words_of(name)}." if targeted else f"This example is {words_of(name)}."
