"""One whole job. The model is too small to be right, so only structure and citations are checked."""

import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

import searchos
from searchos_nb.extract.model import prompting

pytestmark = [pytest.mark.llm, pytest.mark.timeout(1800)]

PAGE = """<html><head><title>Lake Geneva</title></head><body>
<h1>Lake Geneva</h1>
<p>Lake Geneva lies on the north side of the Alps. Its maximum depth is 310 m.</p>
</body></html>"""


def test_a_small_model_fills_a_cell_with_a_located_quote(served, monkeypatch):
    # The prompts hold the date and the page's address, and a small model's reply turns on any word of them.
    monkeypatch.setattr(prompting, "date", SimpleNamespace(today=lambda: "2026-01-15"))
    pages = Path(tempfile.gettempdir(), "searchos-test-pages")
    pages.mkdir(exist_ok=True)
    (pages / "geneva.html").write_text(PAGE)

    session = searchos.research(
        "How deep is Lake Geneva?",
        columns={"Lake": "text", "Maximum depth (m)": "number"},
        rows=["Lake Geneva"],
        sources=[pages],
        budget=searchos.Budget(calls=8),
        profiles={"main": {"max_output": 300}},  # it tends to repeat itself until it is stopped
        **served,
    ).wait()

    assert session.status in ("done", "partial")
    assert 1 <= session.usage.calls <= 8
    assert list(session.df.columns) == ["Lake", "Maximum depth (m)"]
    assert list(session.df["Lake"]) == ["Lake Geneva"]
    cited = session.evidence.query("chosen and column == 'Maximum depth (m)'")
    assert len(cited) == 1
    assert cited.iloc[0]["raw"] in cited.iloc[0]["quote"]
    assert cited.iloc[0]["raw"] in PAGE
    assert session.verify().empty
