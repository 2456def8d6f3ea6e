"""A key in a URL goes to its own site, and nowhere else."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import searchos
from searchos_nb.errors import WebError
from searchos_nb.settings.keys import redact, stand_in
from tests.support.server import Reply, redirect

KEY = "k3y-0f-mine-1234"


def for_key(body, **reply):
    return lambda request: Reply(body, **reply) if KEY in request.url else Reply("Who are you?", 401)


def everything_in(folder):
    return b"".join(path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "name",
    ["api_key", "apiKey", "key", "token", "access_token", "X-Amz-Signature", "sig", "appid", "wskey", "doc_token"],
)
def test_a_key_is_known_by_its_name(name):
    assert redact(f"See https://a.test/p?q=1&{name}={KEY}.") == f"See https://a.test/p?q=1&{name}={stand_in(KEY)}."


@pytest.mark.parametrize(
    "query",
    ["key=population", "key=7", f"key={stand_in(KEY)}"]
    + [f"{name}={KEY}" for name in ("id", "pageToken", "itemKey", "record_key")],
)
def test_other_parameters_stay(query):
    assert redact(f"https://a.test/p?{query}") == f"https://a.test/p?{query}"


@pytest.mark.parametrize("path", [f"/list?api_key={KEY}", f"/list?odd={KEY}", f"/{KEY}/list"])
async def test_pages_and_their_links_have_stand_ins_that_open(make_web, server, path):
    links = f'<a href="/next?page=2&amp;api_key={KEY}">More</a> <a href="/signed?sig=another-secret-99">File</a>'
    server.routes[path.partition("?")[0]] = for_key(f"<p>You sent {KEY} to us. {links}</p>")
    server.routes |= {"/next": for_key("<p>Page two.</p>"), "/signed?sig=another-secret-99": "<p>The file.</p>"}
    web = make_web(sources=[server.url(path)], variables={"DATA_KEY": KEY} if "api_key" not in path else {})
    page = await web.open(*web.named_urls)
    assert web.named_urls == (page.url,) == tuple(hit.url for hit in (await web.search("sent")).hits)
    assert not [key for key in (KEY, "another-secret") if key in f"{page.url} {page.body} {page.document}"]
    assert [(await web.open(link.url)).document.text for link in page.document.links] == ["Page two.", "The file."]
    assert KEY.encode() not in everything_in("home")


@pytest.mark.parametrize("query", [f"a=1;key={KEY}", f"api_key={KEY}.", f"api_key={KEY}%3D&b=", f"of=//b/?key={KEY}"])
async def test_the_site_gets_the_url_exactly_as_it_was_given(make_web, server, query):
    server.routes["/list"] = "<p>The list.</p>"
    web = make_web(sources=[f"{server.url('/list')}?{query}"])
    assert KEY not in (await web.open(*web.named_urls)).url
    assert server.log[-1].url == f"/list?{query}"


async def test_errors_redirects_and_hits_hold_no_key(make_web, server):
    signed = f"/signed?X-Amz-Signature={KEY}"
    server.routes |= {"/file": redirect(signed), signed: "<p>The quarterly figures.</p>"}
    web = make_web()
    (hit,) = (await web.search("quarterly figures")).hits
    with pytest.raises(WebError, match="404") as missing:
        await web.open(server.url(f"/gone?token={KEY}"))
    page = await web.open(server.url("/file"))
    assert (await web.open(hit.url, fresh=True)).document.text == page.document.text
    assert KEY not in f"{hit} {missing.value} {page.url}"


async def test_a_stand_in_cannot_bring_the_key_anywhere_else(make_web, server, other, fault):
    server.routes["/go"] = "<p>Gone.</p>"
    web = make_web(sources=[server.url(f"/list?api_key={KEY}"), other.url("/")])
    assert await fault(web.open(other.url(f"/?api_key={stand_in(KEY)}"))) == "bad_key"
    await web.open(f"{server.url('/go')}?to={other.url('/')}{stand_in(KEY)}")
    assert not [request for request in server.log + other.log if KEY in request.url]


async def test_a_reader_service_is_not_told_of_a_page_with_a_key(make_web, proxy, other):
    proxy.routes["http://data.example.org/list"] = for_key("<p>The list.</p>")
    web = make_web(
        sources=[f"http://data.example.org/list?api_key={KEY}"], fetcher="jina", endpoints={"jina": other.url()}
    )
    assert ((await web.open(*web.named_urls)).via, other.log) == ("http", [])


async def test_no_public_engine_is_asked_about_a_private_host(make_web, proxy, fault):
    web = make_web(sources=None, endpoints={}, allow=["wiki.internal"])
    assert (await fault(web.search("Who is ill?")), proxy.log) == ("refused", [])


@pytest.mark.parametrize("in_a_variable", [True, False])
def test_a_session_stores_no_key_and_still_refreshes_in_another_process(server, monkeypatch, in_a_variable):
    def prices(alder):
        return for_key(f"Name,Price\nAlder,{alder}\nBirch,20\n", content_type="text/csv")

    def refreshed():
        code = f"import searchos; print(searchos.load({s.id!r}).refresh().wait(60).df.Price.item())"
        return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)

    if in_a_variable:
        monkeypatch.setenv("DATA_API_KEY", KEY)
    server.routes["/p.csv"], url = prices(10), server.url(f"/p.csv?api_key={KEY}")
    s = searchos.research(f"Prices at {url}", {"Name": "text", "Price": "number"}, rows=["Alder"], sources=[url])
    assert s.wait(60).df["Price"].item() == 10
    s.close()
    assert KEY not in f"{s.events()} {s.report()}" and KEY.encode() not in everything_in("searchos_workspace")
    assert (KEY.encode() in everything_in(os.environ["XDG_CONFIG_HOME"])) != in_a_variable

    server.routes["/p.csv"] = prices(11)
    assert refreshed().stdout == "11.0\n"
    shutil.rmtree(os.environ["XDG_CONFIG_HOME"])
    assert "is not on this machine" in refreshed().stderr
