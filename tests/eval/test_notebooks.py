from pathlib import Path

import nbclient
import nbformat
import pytest

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


@pytest.mark.parametrize(("name", "shows"), [("evaluation", "quote"), ("evaluation_ablations", "no-recipes")])
def test_a_notebook_runs_on_the_sample_and_plots(name, shows):
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)  # they could hold a GISA question
    nbclient.execute(notebook, cwd=".")
    results = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("image/png" in result for result in results)
    assert any(shows in result.get("text/html", "") for result in results)
