"""SemEval-2010 Task 8: a numbered sentence with `<e1>` and `<e2>`, then its relation and a comment."""

import re
from dataclasses import replace
from typing import IO

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import NO_RELATION, Dataset, Instance
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats.base import Format, ReadOptions, SeenIds, check_pair, text_writer
from shouldknow.analysis.io.formats.inline_tags import tagged, untagged

_SENTENCE = re.compile(r'(\S+)\s+"(.*</e[12]>.*)"')
_NEGATIVE = "Other"
_COMMENT = "Comment:"


def read(source: TextFile, options: ReadOptions) -> Dataset:
    """Read tagged sentences, each with any relation and comment below it."""
    instances: list[Instance] = []
    seen = SeenIds()
    for number, line in source.lines():
        line = line.strip()
        with source.at(f"line {number}"):
            if instances and line.lower().startswith(_COMMENT.lower()):
                comment = line[len(_COMMENT) :].strip()
                instances[-1] = replace(instances[-1], meta={"comment": comment} if comment else {})
            elif found := _SENTENCE.fullmatch(line):
                seen.add(found[1], f"line {number}")
                text, subject, object = untagged(found[2])
                instances.append(check_pair(instance_from_text(found[1], text, subject=subject, object=object)))
            elif instances and instances[-1].label is None and not re.search(r'["\t<]', line):
                label = NO_RELATION if line.lower() == _NEGATIVE.lower() else line
                instances[-1] = replace(instances[-1], label=label)
            else:
                raise InputError(
                    'expected a number, a tab and a "sentence with <e1>…</e1> and <e2>…</e2>". Correct it.'
                )
    return Dataset(tuple(instances))


def write(dataset: Dataset, stream: IO[str]) -> None:
    """Write each pair as a tagged sentence, its relation and its comment."""
    for instance in dataset.instances:
        sentence = f'{instance.id}\t"{tagged(check_pair(instance))}"'
        label = _NEGATIVE if instance.label == NO_RELATION else instance.label
        if re.search(r"[\r\n]", sentence) or not _SENTENCE.fullmatch(sentence) or re.search(r'["\t<\r\n]', label or ""):
            raise InputError(f"semeval2010 cannot hold the id, label or line breaks of {instance.id!r}. Use jsonl.")
        comment = " ".join([_COMMENT, *str(instance.meta.get("comment", "")).split()])
        stream.write(f"{sentence}\n{label}\n{comment}\n\n" if label else f"{sentence}\n")


def _recognises(source: TextFile, options: ReadOptions) -> bool:
    return bool(_SENTENCE.fullmatch(source.first_lines[0].strip()))


SEMEVAL2010 = Format("semeval2010", _recognises, read, text_writer(write))
