"""The command that runs a regression suite."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shouldknow.ls_backend.cli.model_options import (
    AllowPickle,
    AllowRemoteCode,
    MarkerScheme,
    ModelSource,
    Rename,
    model_spec,
)
from shouldknow.ls_backend.cli.options import AsJson
from shouldknow.ls_backend.models import Markers, load_model, match_model
from shouldknow.ls_backend.models.base import announce_predictions

if TYPE_CHECKING:
    from shouldknow.analysis.suite.run import SuiteResult

app = typer.Typer()
_FAILURES_SHOWN = 3


@app.command()
def test(
    suite: Annotated[Path, typer.Argument(metavar="SUITE", help="A suite.jsonl, from `diagnose` or your own.")],
    model: ModelSource,
    out: Annotated[Path | None, typer.Option("--junit", "--out", metavar="FILE", help="Write JUnit XML.")] = None,
    markers: MarkerScheme = Markers.NONE,
    rename: Rename = None,
    allow_pickle: AllowPickle = False,
    allow_remote_code: AllowRemoteCode = False,
    as_json: AsJson = False,
) -> None:
    """Check that what was fixed stays fixed. Exits 0 if the suite holds, and 1 if not."""
    from shouldknow.analysis.io.formats.suites import read_suite
    from shouldknow.analysis.report.junit import write_junit
    from shouldknow.analysis.suite.run import run_suite

    tests = read_suite(suite)
    spec = model_spec(model, markers, rename, allow_pickle, allow_remote_code)
    loaded = load_model(match_model(spec, tests.label_counts, negative_label=None))
    announce_predictions(loaded, [case.instance for case in tests.cases])
    result = run_suite(tests, loaded)
    if out:
        write_junit(result, out, name=suite.name)
    if as_json:
        print(result.model_dump_json())
    else:
        _print(result)
    raise typer.Exit(0 if result.passed else 1)


def _print(result: "SuiteResult") -> None:
    for outcome in sorted(result.tests, key=lambda outcome: not outcome.passed):
        print(f"{'pass' if outcome.passed else 'FAIL'}  {outcome.name}: {outcome.tally}. {outcome.about}".strip())
        for failure in () if outcome.passed else outcome.failures[:_FAILURES_SHOWN]:
            print(f"      {failure}")
    print(result.headline)
