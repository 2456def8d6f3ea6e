"""The example notebooks, run offline as `nbconvert --execute` runs them."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbconvert import HTMLExporter

import searchos

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


@pytest.fixture(autouse=True)
def own_ipython(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))  # so that "python3" is this Python


def execute(name):
    book = nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in book.cells)
    return NotebookClient(book, timeout=200).execute()


def outputs(book, kind):
    return [
        output.data[kind] for cell in book.cells for output in cell.get("outputs", ()) if kind in output.get("data", ())
    ]


def the_session():
    (session_id,) = searchos.history()["id"]
    session = searchos.load(session_id)
    session.close()
    return session


def test_quickstart_leaves_its_final_cited_table_for_nbconvert():
    book = execute("quickstart")
    (saved,) = (html for html in outputs(book, "text/html") if "searchos-saved" in html)
    assert "Lake Hallwil" in saved and "neither matched" not in saved
    assert the_session().stop_reason.partition(" There is no model folder")[0] in saved
    assert "Lake Hallwil" in HTMLExporter().from_notebook_node(book)[0]
    assert not [output for cell in book.cells for output in cell.get("outputs", ()) if output.get("name") == "stderr"]


def test_steering_makes_its_edits_and_a_second_run_gives_the_same_for_nothing():
    execute("steering")
    first = the_session()
    df = first.df.set_index("Lake")
    assert {251, 254} <= set(first.evidence["value"])
    assert "conflict" not in first.states.to_numpy()
    assert df.at["Lake Constance", "Maximum depth (m)"] == 251
    assert df.loc[["Lake Zurich", "Lake Thun"], "Outflow"].tolist() == ["Limmat (at Zurich)", "Aare"]
    assert df.at["Lake Brienz", "Fed by"] == "Aare"
    assert "Lake Maggiore" not in df.index
    assert "Reuss" in first.answer
    pages = first.usage.pages
    execute("steering")
    assert the_session().df.set_index("Lake").equals(df) and the_session().usage.pages == pages


def test_analysis_draws_its_plots():
    assert len(outputs(execute("analysis"), "image/png")) == 3
