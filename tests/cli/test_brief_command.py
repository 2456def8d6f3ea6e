import json
from pathlib import Path

from tests.support import lakes

QUESTION = "How do glaciers form lakes?"
SENTENCE = "Glaciers form lakes by carving deep basins that fill with meltwater when the ice retreats."


def with_an_article(site):
    body = f"<p>{SENTENCE} A moraine left by a glacier can also dam a valley and so hold back a lake.</p>"
    site.routes["/glaciers"] = lakes.page("How glaciers form lakes", body)


def test_each_format_quotes_the_page_and_the_folder_gets_the_evidence(cli, site):
    with_an_article(site)
    points = cli("brief", QUESTION, "-f", "json", "-o", "out").json["points"]
    assert (SENTENCE, site.url("/glaciers")) in [(point["text"], point["url"]) for point in points]
    assert json.loads(Path("out/brief.json").read_bytes())["points"] == points
    assert f"- {SENTENCE} [1]" in cli("brief", QUESTION, "-f", "brief").out
    assert cli("brief", QUESTION).out.startswith(f"# {QUESTION}")


def test_own_queries_are_searched_and_no_page_is_fetched(cli, site):
    with_an_article(site)
    assert cli("brief", QUESTION, "-r", "1", "--no-fetch", "-q", "glacier basins", "moraine dam").status == 0
    assert {"glacier basins", "moraine dam"} <= set(site.queries)
    assert {request.path for request in site.log} == {"/search"}


def test_engines_and_settings_are_shown_with_no_search_and_no_key(cli, site, monkeypatch):
    monkeypatch.setenv("SEARCHOS_API_KEY", "sk-not-a-real-key")
    Path("searchos.toml").write_text("[brief]\npages = 3\nrounds = 1\n")
    shown = cli("brief", "--show-config", "-r", "4", "-b", "6", "-k", "20")
    assert shown.json["brief"] == {"rounds": 4, "breadth": 6, "results": 20, "pages": 3, "fetch": True}
    engines = cli("brief", "--list-engines", "-f", "json").json
    assert [engine["name"] for engine in engines if engine["in_use"]] == ["searxng"]
    assert "SERPER_API_KEY" in cli("brief", "--list-engines").out
    assert "sk-" not in shown.out and site.log == []
