"""A suite's result as JUnit XML, which CI services show test by test."""

import re
from pathlib import Path

from shouldknow.analysis.io.files import writing
from shouldknow.analysis.report.sentence import templates
from shouldknow.analysis.suite.run import SuiteResult

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
"""Characters that XML 1.0 cannot hold, even escaped."""


def write_junit(result: SuiteResult, path: Path | str, *, name: str = "suite") -> None:
    """Write one `testcase` for each test, whose `failure` lists the cases that did not hold."""
    xml = templates.get_template("junit.xml").render(result=result, name=name)
    with writing(path) as stream:
        stream.write(_NOT_XML.sub("\ufffd", xml) + "\n")
