import asyncio

import pytest

from searchos_nb.errors import WebError
from searchos_nb.web import local_search
from tests.support.server import Reply


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(local_search, "_SCAN_SHARE", float("inf"))  # look for changes at every search
    path = tmp_path / "my notes"
    (path / "deep").mkdir(parents=True)
    (path / "orta.md").write_text("# Lake Orta\n\nThe lake is 143 m deep.")
    (path / "deep" / "青海 #1.TXT").write_text("青海湖是中国最大的咸水湖，面积约四千平方公里。")
    (path / "garda.html").write_text("<title>Lake Garda</title><p>Ferries cross the lake. Version 3.10.</p>")
    return path


async def titles(web, query, **options):
    return [hit.title for hit in (await web.search(query, **options)).hits]


async def test_a_folder_is_searched_and_its_hits_open(make_web, folder):
    web = make_web(sources=[folder])
    assert (web.searchable, web.service_names, web.named_urls) == (True, (), ())
    assert await titles(web, "How deep is Lake Orta?") == ["Lake Orta", "Lake Garda"]
    assert await titles(web, "How deep is Lake Orta?", page=2, limit=1) == ["Lake Garda"]
    assert await titles(web, "ferry") == await titles(web, "3.10 site:a.test") == ["Lake Garda"]
    (hit,) = (await web.search("面积")).hits
    assert "咸水湖" in (await web.open(hit.url)).document.text


@pytest.mark.parametrize("query", ['"unclosed NEAR( * OR', "title:zebra -", "the of", "\udc80"])
async def test_a_query_is_never_syntax(make_web, folder, query):
    assert await titles(make_web(sources=[folder]), query) == []


async def test_the_index_follows_changes_and_rereads_nothing_else(make_web, folder, monkeypatch):
    web = make_web(sources=[folder])
    (hit,) = (await web.search("orta")).hits
    await web.open(hit.url)
    read, read_file = [], local_search.read_file
    monkeypatch.setattr(local_search, "read_file", lambda url: read.append(url) or read_file(url))
    (folder / "orta.md").write_text("# Lake Orta\n\nIt has an island.")
    (folder / "garda.html").unlink()
    assert await titles(web, "island ferries") == await titles(make_web(sources=[folder]), "lake") == ["Lake Orta"]
    assert read == [hit.url]
    assert "island" in (await web.open(hit.url)).document.text


async def test_one_row_of_a_long_sheet_is_found(make_web, folder):
    rows = "".join(f"Lake L{n}x,{n}\n" for n in range(2000))
    (folder / "all.csv").write_text(f"Lake,Depth\n{rows}")
    hit = (await make_web(sources=[folder]).search("Lake L1734x depth")).hits[0]
    assert hit.url.endswith("all.csv")
    assert "L1734x" in hit.snippet


async def test_unreadable_files_are_reported_each_time_and_end_nothing(make_web, folder):
    (folder / "broken.pdf").write_bytes(b"%PDF-1.4 cut short")
    (folder / "old.doc").write_bytes(b"old")
    (folder / "~$open.docx").write_bytes(b"lock")
    for web in (make_web(sources=[folder]), make_web(sources=[folder])):
        assert await titles(web, "orta") == ["Lake Orta"]
        left_out, broken = web.warnings
        assert "1 .doc." in left_out
        assert "broken.pdf" in broken


async def test_a_folder_without_documents_is_a_failure_not_an_absence(make_web, tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/report.md").write_text("Our own export on Lake Orta.")
    with pytest.raises(WebError, match="no readable document"):
        await make_web(sources=[tmp_path]).search("orta")


async def test_webs_may_index_one_folder_together(make_web, folder):
    found = await asyncio.gather(*(titles(make_web(sources=[folder]), "orta") for _ in range(4)))
    assert found == [["Lake Orta"]] * 4


async def test_given_urls_and_files_are_seeds_and_are_ranked(make_web, server, folder):
    server.routes |= {"/a": "<title>Como</title><p>Villas line it.</p>", "/b": "<title>Iseo</title><p>An island.</p>"}
    web = make_web(sources=[server.url("/a"), server.url("/b"), folder / "orta.md"])
    assert web.named_urls == (server.url("/a"), server.url("/b"), (folder / "orta.md").as_uri())
    assert not web.searchable
    assert [await titles(web, word) for word in ("island", "orta", "garda")] == [["Iseo"], ["Lake Orta"], []]
    await web.aclose()
    assert await titles(web, "island") == ["Iseo"]


async def test_nothing_found_while_a_given_url_fails_is_a_failure(make_web, server, fault):
    server.routes |= {"/a": "<title>Como</title><p>Villas line it.</p>", "/b": Reply(status=503)}
    web = make_web(sources=[server.url("/a"), server.url("/b")])
    assert await titles(web, "villas") == ["Como"]
    assert await fault(web.search("island")) == "unreachable"
    assert "503" in web.warnings[0]
