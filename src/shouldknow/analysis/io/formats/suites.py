"""`suite.jsonl`: a heading, a line for each test, and a line for each case. Only the cases are required."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, field_validator

from shouldknow.analysis.core.errors import InputError, unknown_name
from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.leakage import as_evaluation
from shouldknow.analysis.core.records import Dataset, Instance
from shouldknow.analysis.core.suite import Suite, SuiteCase, SuiteTest
from shouldknow.analysis.core.text import split_words
from shouldknow.analysis.io.files import TextFile, write_json_lines, writing
from shouldknow.analysis.io.formats.base import Format, Name, ReadOptions, Record
from shouldknow.analysis.io.formats.jsonl.reading import dataset_of
from shouldknow.analysis.io.formats.jsonl.writing import record_of
from shouldknow.analysis.io.inputs import forget_input

VERSION = 1
_HEADING = "shouldknow_suite"
_INPUT = ("text", "words", "lines", "subject", "object", "query")
_EXPECTATIONS = ("must_be", "must_not_be")


class _Strict(Record):
    # A misspelt key would otherwise switch a check off unnoticed.
    model_config = ConfigDict(extra="forbid")


class _Heading(_Strict):
    shouldknow_suite: int = Field(ge=1)
    labels: list[Name] = Field(default_factory=list)
    written: str = ""
    """A hash of the suite as `diagnose` wrote it, which tells whether someone has edited it since."""

    @field_validator(_HEADING)
    @classmethod
    def _known_version(cls, version: int) -> int:
        if version > VERSION:
            raise ValueError(f"format version {version} is newer than this release reads. Upgrade shouldknow")
        return version


class _Test(_Strict):
    test: Name = Field(min_length=1)
    about: str = ""
    tolerance: float = Field(default=0, ge=0, le=1, strict=True)


class _Case(_Strict):
    test: Name = Field(min_length=1)
    must_be: Name = ""
    must_not_be: Name = ""
    source: Name = Field(default="", alias="from")


def read_suite(path: Path | str) -> Suite:
    """Read a suite, or raise `InputError` with the line that is wrong."""
    return _read(TextFile.read(path))[0]


def _read(source: TextFile) -> tuple[Suite, str]:
    """Return the suite, and the hash in its heading."""
    headings: list[_Heading] = []
    settings: dict[str, tuple[str, _Test]] = {}
    cases: dict[str, list[SuiteCase]] = defaultdict(list)
    if number := next((number for number, line in source.lines() if line.lstrip().startswith("[")), None):
        raise InputError("expected an object, and not a list.", path=source.path, place=f"line {number}")
    for place, record in source.json_records():
        with source.at(place):
            if isinstance(record, dict) and _HEADING in record:
                headings.append(_Heading.model_validate(record))
            elif isinstance(record, dict) and not record.keys().isdisjoint((*_INPUT, *_EXPECTATIONS)):
                name, case = _case(source, place, record)
                cases[name].append(case)
            elif (test := _Test.model_validate(record)).test in settings:
                raise InputError(f"the test {test.test!r} is already described on {settings[test.test][0]}. Keep one.")
            else:
                settings[test.test] = place, test
    for name, (place, _) in settings.items():
        if name not in cases:
            raise InputError(f"the test {name!r} has no cases. Add one, or remove it.", path=source.path, place=place)
    labels = tuple(dict.fromkeys(label for heading in headings for label in heading.labels))
    tests = []
    for name, own in cases.items():
        test = settings[name][1] if name in settings else _Test(test=name)
        tests.append(SuiteTest(name, tuple(own), test.about, test.tolerance))
        if labels and (stray := next((case for case in own if case.label not in labels), None)):
            cause = unknown_name("label", stray.label, labels).cause
            raise InputError(cause, path=source.path, place=stray.instance.id)
    return Suite(tuple(tests), labels), headings[0].written if headings else ""


def _case(source: TextFile, place: str, record: dict[str, Any]) -> tuple[str, SuiteCase]:
    line = _Case.model_validate({key: value for key, value in record.items() if key not in _INPUT})
    if bool(line.must_be) == bool(line.must_not_be):
        raise InputError('a case needs either "must_be" or "must_not_be", with a label.')
    fields = {key: value for key, value in record.items() if key in _INPUT}
    instance = dataset_of(source, [(place, fields | {"id": place})]).instances[0]
    return line.test, SuiteCase(instance, line.must_be or line.must_not_be, bool(line.must_be), line.source)


def write_suite(suite: Suite, path: Path, *, earlier: Path | None = None) -> None:
    """Write a suite, and keep the tests of the file `earlier`, since a fault that is gone must stay gone.

    If nobody has edited that file, a test of the same name is replaced, and so is a whole suite for other labels.
    """
    edited = False
    if earlier and earlier.is_file() and earlier.stat().st_size:
        old, written = _read(TextFile.read(earlier))
        forget_input(earlier)
        if (edited := written != _hash(old)) or set(old.labels) & set(suite.labels):
            own, new = ({test.name: test for test in tests} for tests in (old.tests, suite.tests))
            labels = (*old.labels, *suite.labels, *(case.label for case in old.cases))
            suite = Suite(tuple((own | new | (own if edited else {})).values()), tuple(dict.fromkeys(labels)))
    heading = {} if edited else {"written": _hash(suite)}
    with writing(path) as stream:
        write_json_lines(stream, [{_HEADING: VERSION, "labels": suite.labels} | heading, *_records(suite)])


def _hash(suite: Suite) -> str:
    return digest(suite.labels, list(_records(suite)))[:12]


def _records(suite: Suite) -> Iterator[dict[str, Any]]:
    for test in suite.tests:
        yield {"test": test.name, "about": test.about, "tolerance": float(test.tolerance)}
        for case in test.cases:
            source = {"from": case.source} if case.source else {}
            yield {"test": test.name, _EXPECTATIONS[not case.expected]: case.label} | _input(case.instance) | source


def _input(instance: Instance) -> dict[str, Any]:
    # People edit a text more easily than a list of words, so it is written wherever it splits into the same ones.
    as_text = not instance.pretokenised or split_words(instance.text) == instance.offsets
    record = record_of(Dataset(()), replace(instance, pretokenised=not as_text))
    return {key: record[key] for key in _INPUT if key in record}


def _recognises(source: TextFile, options: ReadOptions) -> bool:
    keys = source.first_record.keys()
    return _HEADING in keys or ("test" in keys and not keys.isdisjoint((*_EXPECTATIONS, "tolerance")))


def _as_data(source: TextFile, options: ReadOptions) -> Dataset:
    """Return a suite's texts without labels and marked for evaluation, so that nothing learns from them."""
    instances = (replace(case.instance, id=f"suite-{n}") for n, case in enumerate(_read(source)[0].cases, 1))
    return Dataset(tuple(map(as_evaluation, instances)))


SUITE = Format("suite", _recognises, _as_data)
