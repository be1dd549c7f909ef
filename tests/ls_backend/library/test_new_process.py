"""What only a process of its own can show: which libraries an audit imports, and that the example notebook runs."""

import subprocess
import sys

import pytest

import shouldknow
from tests.conftest import ROOT
from tests.mock_llm import mock_llm
from tests.studies import study

AUDIT = """
import sys

import joblib, pandas
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import shouldknow
from shouldknow.ls_backend.cli.program import app

frame = pandas.read_csv("data.csv")
pipeline = make_pipeline(CountVectorizer(), LogisticRegression()).fit(frame["text"], frame["label"])
joblib.dump(pipeline, "model.joblib")
for model, source in ((pipeline, "model.joblib"), ("llm.yaml", "llm.yaml")):
    diagnosis = shouldknow.diagnose(frame, model=model, unseen=frame[:4], options={"sample": 2}, out="report")
    assert diagnosis.summary.counts.correct >= 6
    results = diagnosis, shouldknow.compare(frame, model, model, sample=2), shouldknow.run_suite(diagnosis, model)
    assert all(result._repr_html_() and result.to_pandas() is not None for result in results)
    line = f"diagnose data.csv --model {source} --allow-pickle --unseen data.csv --sample 2 --out report"
    app(line.split(), standalone_mode=False)
print("heavy:", sorted({"torch", "transformers"} & set(sys.modules)))
"""


def test_auditing_a_scikit_learn_model_or_an_endpoint_never_imports_torch(tmp_path):
    shouldknow.write_data(study(9, padding=2), tmp_path / "data.csv", format="csv")
    with mock_llm() as server:
        server.file(tmp_path / "llm.yaml")
        done = subprocess.run([sys.executable, "-c", AUDIT], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.endswith("heavy: []\n"), done.stderr
    assert server.requests
    assert done.stderr.count("DataFrame: read as") >= 2 and "Estimate: " in done.stderr


@pytest.mark.slow
def test_the_example_notebook_finds_its_shortcut_and_repairs_it(tmp_path):
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(ROOT / "examples" / "audit.ipynb", as_version=4)
    checks = """
        assert "terrace" in {word for finding in diagnosis.summary.findings.ranked[:3] for word in finding.words}
        assert comparison.measures["task_f1"].change == "better" and not comparison.regressions
        assert shouldknow.run_suite(diagnosis, repaired) and not shouldknow.run_suite(diagnosis, pipeline)
    """
    notebook.cells.append(nbformat.v4.new_code_cell("\n".join(map(str.strip, checks.splitlines()))))
    try:
        NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    finally:
        nbformat.write(notebook, tmp_path / "executed.ipynb")
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = [output.data for output in outputs if output.output_type == "execute_result"]
    assert sum("sk-inline" in data["text/html"] for data in shown) == 7
    assert not [output.text for output in outputs if "Warning" in output.get("text", "")]
    assert (tmp_path / "report" / "report.html").is_file()
