"""The part of a stored page that the kernel sends."""

import json
import threading

import pytest

import searchos
from searchos_nb import pages
from tests.support import lakes


def ask_until_parsed(view, **args):
    while (page := view.send("page", **args)["result"])["parsing"]:
        pass
    return page


def marked(page, name):
    cells = (cell for block in page["blocks"] for row in block.get("rows", [[block.get("pieces")]]) for cell in row)
    return [text for cell in cells for _, text, classes in cell if name in classes.split()]


@pytest.fixture
def opened(tmp_path, front_end):
    """A view with the depth of Lake No2500 selected, and the arguments that ask for its page."""
    (folder := tmp_path / "pages").mkdir()
    lines = "".join(f"Lake No{n},{n + 7}.5\n" for n in range(3000))
    (folder / "lakes.csv").write_text(f"Lake,Depth (m)\n{lines}")
    s = searchos.research("Lakes", ["Lake", "Depth (m)"], rows=["Lake No2500"], sources=[folder]).wait()
    view = front_end(s)
    view.send("select", row=0, column="Depth (m)")
    stored = view.topics["cell"]["selected"]["pages"][0]
    yield view, {"source": stored["source"], "finding": stored["finding"]}
    s.close()


def test_only_a_part_of_a_long_table_is_sent_and_search_reaches_the_rest(opened):
    view, stored = opened
    page = ask_until_parsed(view, **stored)
    (table,) = page["blocks"]
    assert table["headers"] == ["Lake", "Depth (m)"]
    assert marked(page, "value") == ["2507.5"]
    assert "Lake No17" not in json.dumps(page)

    found = ask_until_parsed(view, **stored, query="no17 24")
    assert (found["hits"], marked(found, "current"), found["earlier"]) == (1, ["No17", "24"], None)
    assert ask_until_parsed(view, **stored, around=found["later"])["later"] > found["later"]


def test_the_text_is_shown_while_the_parser_works_and_if_it_now_gives_another(opened, monkeypatch):
    view, stored = opened
    go, parse = threading.Event(), pages.parse
    monkeypatch.setattr(pages, "parse", lambda *_: go.wait(60) and parse(lakes.page("New", "").encode(), "a.html"))
    early = view.send("page", **stored)["result"]
    go.set()
    assert early["parsing"]
    for page in (early, ask_until_parsed(view, **stored)):
        assert marked(page, "value") == ["2507.5"]
        assert {block["kind"] for block in page["blocks"]} == {"paragraph"}
