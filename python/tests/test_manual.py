"""The manual's snippets and the tutorial run."""

import re
from pathlib import Path

import nbclient
import nbformat
import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["python.md", "learning.md"])
def test_the_snippets_of_a_page_run(page, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    snippets = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)
    assert len(snippets) > 3
    exec(compile("\n".join(snippets), page, "exec"), {})  # noqa: S102


def test_the_tutorial_ends_with_a_figure():
    notebook = nbformat.read(ROOT / "examples" / "tutorial.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=ROOT / "examples", timeout=120)
    shown = [output["data"] for cell in notebook.cells for output in cell.get("outputs", []) if "data" in output]
    assert "<table>" in shown[0]["text/html"]
    assert "The schedule is possible" in shown[-2]["text/html"]
    assert "least_work" in shown[-1]["image/svg+xml"]
