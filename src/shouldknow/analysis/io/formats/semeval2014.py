"""SemEval-2014 aspect sentiment, in which the term is the subject: the task's XML, or three lines an item."""

from collections.abc import Iterator
from itertools import islice
from typing import IO
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Dataset, Entity, Instance
from shouldknow.analysis.core.text import instance_from_text, instance_from_words
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats.base import Format, ReadOptions, SeenIds, text_writer

POLARITIES = {"-1": "negative", "0": "neutral", "1": "positive"}
_MASK = "$T$"


def _instance(id: str, sentence: str, term: str, polarity: str) -> Instance:
    before, mask, after = sentence.partition(_MASK)
    label = POLARITIES.get(polarity.removeprefix("+"), polarity.lower())
    if not mask or label not in (*POLARITIES.values(), "conflict"):
        raise InputError(f"expected three lines: a sentence with {_MASK}, the term, and -1, 0 or 1. Correct them.")
    left, middle, right = before.split(), term.split(), after.replace(_MASK, term).split()
    subject = Entity(len(left), len(left) + len(middle))
    return instance_from_words(id, [*left, *middle, *right], subject=subject, label=label)


def _read_lines(source: TextFile) -> Iterator[Instance]:
    lines, count = source.lines(), 0
    while item := list(islice(lines, 3)):
        count += 1
        with source.at(f"line {item[0][0]}"):
            yield _instance(str(count), *([line.strip() for _, line in item] + ["", ""])[:3])


def _terms(sentence: Element, id: str) -> Iterator[Instance]:
    for number, term in enumerate(sentence.iter("aspectTerm")):
        try:
            subject = int(term.get("from", "")), int(term.get("to", "")), ""
        except ValueError:
            raise InputError('an aspectTerm lacks whole numbers in "from" and "to". Add them.') from None
        text = sentence.findtext("text", "")
        yield instance_from_text(f"{id}:{number}", text, subject=subject, label=term.get("polarity") or None, group=id)


def _read_xml(source: TextFile) -> Iterator[Instance]:
    seen = SeenIds()
    try:
        with source.open() as stream:
            sentences = (element for _, element in iterparse(stream) if element.tag == "sentence")
            for number, sentence in enumerate(sentences, 1):
                with source.at(f"sentence {number}"):
                    seen.add(id := sentence.get("id", str(number)), f"sentence {number}")
                    yield from _terms(sentence, id)
                sentence.clear()
    except (ParseError, DefusedXmlException) as error:
        raise InputError(f"this is not plain, valid XML ({error}). Correct it.", path=source.path) from None


def _is_xml(source: TextFile) -> bool:
    return source.head.startswith("<") and "<sentences" in source.head


def read(source: TextFile, options: ReadOptions) -> Dataset:
    """Read each aspect term as an instance, from XML or from three lines."""
    return Dataset(tuple(_read_xml(source) if _is_xml(source) else _read_lines(source)))


def write(dataset: Dataset, stream: IO[str]) -> None:
    """Write three lines for each aspect term."""
    numbers = {name: number for number, name in POLARITIES.items()} | {"conflict": "conflict"}
    for instance in dataset.instances:
        words, term = instance.words, instance.subject
        if not term or instance.object or instance.label not in numbers or _MASK in instance.text:
            cause = f"holds only one term with a label of {', '.join(numbers)}, and {instance.id!r} is not that"
            raise InputError(f"semeval2014 {cause}. Use jsonl.")
        sentence = " ".join([*words[: term.start], _MASK, *words[term.end :]])
        lines = (sentence, " ".join(words[term.start : term.end]), numbers[instance.label])
        stream.writelines(" ".join(line.split()) + "\n" for line in lines)


def _recognises(source: TextFile, options: ReadOptions) -> bool:
    lines = source.first_lines
    return _is_xml(source) or (_MASK in lines[0] and len(lines) >= 3 and len(lines[2].split()) == 1)


SEMEVAL2014 = Format("semeval2014", _recognises, read, text_writer(write))
