import html
import json
from pathlib import Path

import lxml.html
import nbclient
import nbformat
import pytest
from markdown_it import MarkdownIt

from searchos_nb.errors import ResearchFailed, StorageError
from searchos_nb.session import history, research
from searchos_nb.session.briefing import brief
from tests.support.server import Reply


def test_a_brief_is_stored_with_an_anchored_finding_for_each_cell(pumps):
    found = brief("heat pumps")
    session = found.session
    assert (
        session.df[["text", "facet", "url"]].values.tolist() == found.points[["text", "facet", "url"]].values.tolist()
    )
    assert set(session.states.facet) == {"inferred"}
    assert (session.status, list(history().id)) == ("done", [found.id])
    assert found.verify().empty


async def test_it_works_inside_a_running_loop_and_tells_its_progress(pumps):
    steps = []
    assert len(brief("heat pumps", progress=steps.append).points)
    assert {"Searching for heat pumps", "Reading Heat pump trouble"} <= set(steps)


def test_in_a_notebook_progress_is_one_line_that_is_gone_at_the_end(pumps):
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell("import searchos; searchos.brief('heat pumps')")]
    )
    nbclient.execute(notebook)
    progress, result = notebook.cells[0].outputs
    assert progress.data == {"text/plain": ""}
    assert "works by compressing" in result.data["text/html"]


def test_defaults_come_from_the_settings_file_and_arguments_override_them(pumps):
    Path("searchos.toml").write_text("[brief]\nrounds = 1\nbreadth = 3\npages = 1\n")
    found = brief("heat pumps", breadth=2)
    assert len(pumps.queries) == 2
    assert len(found.sources) == 1


def test_save_writes_every_page_so_that_each_point_can_be_found_again(pumps):
    folder = brief("heat pumps").save("out/pumps")
    record, evidence = (json.loads((folder / name).read_bytes()) for name in ("brief.json", "evidence.json"))
    assert record["points"]
    for point in record["points"]:
        page = folder / "pages" / f"{record['sources'][point['source'] - 1]['id']}.txt"
        assert page.read_bytes().decode().startswith(point["text"], point["start"])
    assert len(list((folder / "pages").iterdir())) == len(evidence["pages"]) == 3  # the uncited one too
    assert pumps.url("/otters") in [hit["url"] for hit in evidence["searches"][0]["hits"]]
    assert (folder / "brief.md").read_text(encoding="utf-8").startswith("# heat pumps")


def test_saving_over_a_file_is_refused(pumps):
    Path("taken").write_text("mine")
    with pytest.raises(StorageError, match="Could not save"):
        brief("heat pumps").save("taken")
    assert Path("taken").read_text() == "mine"


def test_text_from_pages_stays_text(serve):
    sentence = "A heat pump costs $5 or $9, says <img src onerror> in *bold* [words](there)."
    serve({"/a": ("&lt;script&gt;alert(1)&lt;/script&gt; heat pump", html.escape(sentence))})
    found = brief("heat pump")
    for markup in (found._repr_html_(), MarkdownIt().render(found.to_markdown())):
        tree = lxml.html.fromstring(markup)
        assert sentence in tree.text_content()
        assert "<script>alert(1)</script>" in tree.text_content()
        assert not tree.xpath("//script | //img | //a[not(starts-with(@href, 'http://127.0.0.1'))]")


def test_research_seeds_a_table_from_the_cited_pages(serve):
    rows = "".join(
        f"<tr><td>{name}</td><td>{power}</td></tr>" for name, power in (("Aero", 5), ("Boreas", 8), ("Calda", 12))
    )
    table = f"<table><tr><th>Model</th><th>Power (kW)</th></tr>{rows}</table>"
    server = serve({"/models": ("Heat pump models", "Three heat pump models are sold in the valley.", table)})
    found = brief("heat pump models")
    server.routes["/search"] = {"results": []}
    session = found.research({"Model": "text", "Power (kW)": "number"}, cache_hours=0).wait(60)
    assert session.df.values.tolist() == [["Aero", 5], ["Boreas", 8], ["Calda", 12]]


def test_an_open_question_in_a_session_gives_the_points_as_its_table(pumps):
    session = research("How do heat pumps work?").wait(60)
    assert session.status == "done"
    assert list(session.df.text) == list(brief("How do heat pumps work?").points.text)
    assert "works by compressing" in session.df.text[0]
    assert session.verify().empty
    assert any(note.startswith("No evidence was found on") for note in session.notes)


def test_a_session_whose_searches_find_nothing_says_that_there_is_no_evidence(serve):
    serve({})
    session = research("How do heat pumps work?").wait(60)
    assert (session.df.empty, session.status) == (True, "partial")
    assert "columns=" in session.stop_reason
    gaps, advice = session.notes
    assert (gaps.partition(":")[0], "columns=" in advice) == ("No evidence was found on", True)


def test_a_session_that_could_not_search_fails_and_claims_no_lack_of_evidence(serve):
    serve({"/search": Reply("Forbidden", 403)})
    session = research("How do heat pumps work?")
    with pytest.raises(ResearchFailed, match="searxng"):
        session.wait(60)
    assert not any("No evidence" in note for note in session.notes)
    assert "no sentence" not in session.stop_reason
