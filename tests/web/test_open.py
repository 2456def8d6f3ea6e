import asyncio
import gzip
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from searchos_nb.errors import UnreadablePage, WebError
from searchos_nb.web import Web, clear_cache, page_loader
from tests.support.server import HANG_UP, Reply, in_turn, redirect

PAGE = "<title>Orta</title><p>Lake Orta is 143 m deep.</p>"
WALL = "<title>Just a moment...</title><p>Verify you are human.</p>"


async def test_a_page_comes_with_its_final_url_bytes_and_document(make_web, server):
    body = "<p>青海湖是咸水湖。</p>".encode("gbk")
    server.routes["/old"] = redirect("/new#part", 301)
    server.routes["/new"] = Reply(gzip.compress(body), 200, {"Content-Encoding": "gzip"}, "text/html; charset=gbk")
    page = await make_web().open(server.url("/old"))
    assert (page.url, page.body, page.via) == (server.url("/new"), body, "http")
    assert "青海湖" in page.document.text
    assert page.fetched_at == pytest.approx(time.time(), abs=60)
    assert "searchos/" in server.log[-1].headers["User-Agent"]


async def test_the_contact_goes_only_to_sites_that_ask_for_it(make_web, proxy):
    for url in ("http://en.wikipedia.org/wiki/Orta", "http://a.test/"):
        proxy.routes[url] = PAGE
        await make_web(contact="me@a.test").open(url)
    assert {r.headers["Host"] for r in proxy.log if "me@a.test" in r.headers["User-Agent"]} == {"en.wikipedia.org"}


async def test_a_cookie_set_by_a_redirect_is_returned(make_web, server):
    first = Reply("", 302, {"Location": "/a", "Set-Cookie": "seen=1"})
    server.routes["/a"] = lambda request: PAGE if request.headers["Cookie"] == "seen=1" else first
    assert (await make_web().open(server.url("/a"))).document.title == "Orta"


async def test_passing_faults_are_retried_for_pages_and_robots(make_web, server):
    server.routes["/robots.txt"] = in_turn(Reply(status=503), HANG_UP, Reply(status=404))
    cut_short = Reply(gzip.compress(PAGE.encode())[:30], headers={"Content-Encoding": "gzip"})
    server.routes["/a"] = in_turn(Reply(status=429), HANG_UP, Reply(status=503), cut_short, PAGE)
    assert (await make_web().open(server.url("/a"))).document.title == "Orta"


@pytest.mark.parametrize(
    ("reply", "expected", "tries"),
    [
        (Reply(status=404), "missing", 1),
        (Reply(status=410), "missing", 1),
        (Reply(status=403), "blocked", 1),
        (Reply(status=400), "bad_request", 1),
        (Reply(status=503, headers={"cf-mitigated": "challenge"}), "blocked", 1),
        (Reply(WALL), "blocked", 1),
        (Reply('<title>Orta</title><nav><a href="/">Home</a></nav><script>draw()</script>'), "bad_reply", 1),
        (Reply(status=429), "throttled", 6),
        (Reply(status=500), "unreachable", 6),
    ],
)
async def test_failures_have_names_and_are_never_kept(make_web, server, fault, reply, expected, tries):
    server.routes["/a"] = reply
    web = make_web()
    assert await fault(web.open(server.url("/a"))) == expected
    assert len(server.requests("/a")) == tries
    server.routes["/a"] = PAGE
    assert (await web.open(server.url("/a"))).document.title == "Orta"


async def test_a_closed_port_is_unreachable(make_web, other, fault):
    other.close()
    assert await fault(make_web(sources=[other.url("/")]).open(other.url("/"))) == "unreachable"


async def test_retry_after_is_kept(make_web, server):
    server.routes["/a"] = in_turn(Reply(status=429, headers={"Retry-After": 1}), PAGE)
    await make_web().open(server.url("/a"))
    first, second = server.requests("/a")
    assert second.at - first.at >= 1


async def test_a_long_retry_after_fails_at_once_and_spares_the_host(make_web, server, fault):
    server.routes["/a"] = Reply(status=429, headers={"Retry-After": 3600})
    assert await fault(make_web().open(server.url("/a"))) == "throttled"
    assert await fault(make_web().open(server.url("/b"))) == "throttled"
    assert [request.path for request in server.log] == ["/robots.txt", "/a"]


async def test_robots_is_obeyed_also_after_a_redirect(make_web, server, fault):
    rules = "\ufeffUser-agent: searchos\nDisallow: /closed\nCrawl-delay: 0.3\n"
    server.routes |= {"/robots.txt": rules, "/closed": PAGE, "/go": redirect("/closed"), "/open": PAGE}
    web = make_web()
    assert await fault(web.open(server.url("/go"))) == "refused"
    await web.open(server.url("/open"))
    assert [request.path for request in server.log] == ["/robots.txt", "/go", "/open"]
    assert server.log[2].at - server.log[1].at > 0.15
    assert "robots.txt" in web.warnings[0]


async def test_a_robots_file_that_fails_is_no_refusal_and_is_asked_for_again(make_web, server, fault):
    server.routes |= {"/robots.txt": Reply(status=503), "/a": PAGE}
    web = make_web()
    assert await fault(web.open(server.url("/a"))) == "unreachable"
    assert not server.requests("/a")
    server.routes["/robots.txt"] = Reply(status=403)
    assert (await web.open(server.url("/a"))).document.title == "Orta"


@pytest.mark.parametrize(("share", "most"), [(1, 4), (0.5, 2)])
async def test_webs_on_one_loop_share_a_hosts_limit(make_web, server, share, most):
    server.routes |= {f"/{n}": PAGE for n in range(12)}
    server.latency = 0.1
    webs = [make_web(share=share), make_web(share=share)]
    await asyncio.gather(*(webs[n % 2].open(server.url(f"/{n}")) for n in range(12)))
    assert server.most_at_once == most


async def test_fetches_of_one_url_coalesce_and_survive_a_cancelled_caller(make_web, server):
    server.routes["/a"], server.latency = PAGE, 0.05
    web = make_web(cache_hours=0)
    callers = [asyncio.create_task(web.open(server.url(f"/a#{n}"))) for n in range(5)]
    await asyncio.sleep(0.01)
    callers[0].cancel()
    assert len({page.body for page in await asyncio.gather(*callers[1:])}) == 1
    assert len(server.requests("/a")) == 1


async def test_a_caller_who_comes_just_as_a_file_has_been_read_shares_its_parse(make_web, tmp_path):
    (path := tmp_path / "orta.html").write_text(PAGE)
    web = make_web(sources=[str(path)])
    callers = [asyncio.create_task(web.open(path.as_uri()))]
    while not callers[0].done():
        await asyncio.sleep(0)
        callers.append(asyncio.create_task(web.open(path.as_uri())))
    assert len({id(page.document) for page in await asyncio.gather(*callers)}) == 1


async def test_a_fetch_stops_with_its_last_caller(make_web, server):
    server.routes["/a"], server.latency = PAGE, 0.2
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(make_web().open(server.url("/a")), 0.05)
    await asyncio.sleep(0.4)
    assert not server.requests("/a")


async def test_the_cache_outlives_a_web_until_it_expires_or_is_cleared(make_web, make_settings, server):
    server.routes["/a"] = in_turn(*(f"<p>Version {n}</p>" for n in range(1, 6)))

    async def version(fresh=False, **options):
        return (await make_web(**options).open(server.url("/a"), fresh=fresh)).document.text.split()[-1]

    assert [await version(), await version(), await version(fresh=True), await version()] == ["1", "1", "2", "2"]
    assert await version(cache_hours=1e-9) == "3"
    clear_cache(make_settings())
    assert await version() == "4"
    assert await version(headers={"127.0.0.1": {"Cookie": "id=1"}}) == "5"
    assert await version() == "4"


async def test_a_damaged_cache_costs_no_page(make_web, server, tmp_path):
    (tmp_path / "home/cache").mkdir(parents=True)
    (tmp_path / "home/cache/web.sqlite").write_bytes(b"not a database" * 100)
    server.routes["/a"] = PAGE
    web = make_web()
    assert (await web.open(server.url("/a"))).document.title == "Orta"
    assert "safe to delete" in web.warnings[0]


def test_several_loops_fill_one_cache(make_settings, server):
    server.routes |= {f"/{n}": PAGE for n in range(20)}

    async def work(numbers):
        async with Web(make_settings(sources=[server.url()])) as web:
            await asyncio.gather(*(web.open(server.url(f"/{n}")) for n in numbers))
            return web.warnings

    with ThreadPoolExecutor(4) as pool:
        assert not any(pool.map(lambda start: asyncio.run(work(range(start, 20, 4))), range(4)))
    server.log.clear()
    asyncio.run(work(range(20)))
    assert not server.log


async def test_a_services_text_is_the_last_resort(make_web, proxy, fault):
    found = [{"url": f"http://a.test/{name}", "title": "Orta", "raw_content": "It is 143 m deep."} for name in "abc"]
    proxy.routes |= {"/search": {"results": found}, "http://a.test/a": WALL, "http://a.test/b": PAGE}
    web = make_web(sources=["tavily"], endpoints={"tavily": proxy.url()})
    await web.search("orta")
    page = await web.open("http://a.test/a")
    assert (page.via, page.url) == ("search text", "http://a.test/a")
    assert "143 m deep" in page.document.text
    assert "search service's text" in web.warnings[0]
    assert (await web.open("http://a.test/b")).via == "http"
    assert await fault(web.open("http://a.test/c")) == "missing"


async def test_a_snippet_never_stands_in_for_a_page(make_web, server):
    server.routes["/a"] = PAGE
    web = make_web()
    (hit,) = (await web.search("orta")).hits
    server.routes["/a"] = Reply(status=503)
    with pytest.raises(WebError, match="503"):
        await web.open(hit.url)


@pytest.fixture
def jina(make_web, proxy):
    proxy.routes |= {"http://a.test/p": PAGE, "/own": PAGE}
    endpoints = {"searxng": proxy.url(), "jina": proxy.url("/jina")}
    return make_web(fetcher="jina", endpoints=endpoints, block=["b.test"], variables={"JINA_API_KEY": "jina-key"})


async def test_jina_reads_public_pages_only(jina, proxy):
    data = {"title": "Orta", "url": "http://a.test/p", "content": "| Lake | Depth |\n|---|---|\n| Orta | 143 |"}
    proxy.routes["/jina/http://a.test/p"] = {"code": 200, "data": data}
    page = await jina.open("http://a.test/p")
    assert (page.via, page.document.tables[0].headers) == ("jina", ("Lake", "Depth"))
    assert proxy.log[-1].headers["Authorization"] == "Bearer jina-key"
    assert (await jina.open(proxy.url("/own"))).via == "http"
    assert sum(request.path.startswith("/jina") for request in proxy.log) == 1


@pytest.mark.parametrize(
    "reply", [Reply({}, 402), {"data": {"content": "Not found", "warning": "Target URL returned error 404"}}]
)
async def test_when_jina_fails_the_page_is_fetched_directly(jina, proxy, reply):
    proxy.routes["/jina/http://a.test/p"] = reply
    assert (await jina.open("http://a.test/p")).via == "http"
    assert "Jina Reader failed" in jina.warnings[0]


async def test_jina_cannot_lead_to_a_blocked_host(jina, proxy, fault):
    proxy.routes["/jina/http://a.test/p"] = {"data": {"url": "http://b.test/", "content": "Lake Orta"}}
    assert await fault(jina.open("http://a.test/p")) == "refused"


async def test_an_error_page_with_status_200_is_a_failure(make_web, server, fault):
    server.routes |= {"/gone": "<h1>Page not found</h1><p>Price: $9", "/busy": "<h1>Too many requests</h1>"}
    web = make_web()
    assert [await fault(web.open(server.url(path))) for path in ("/gone", "/busy")] == ["missing", "throttled"]


async def test_without_the_browser_an_empty_page_needs_data_in_its_scripts(make_web, server, monkeypatch):
    monkeypatch.setattr(page_loader, "is_browser_installed", lambda: False)
    server.routes |= {
        "/empty": '<meta name="author" content="Atlas"><div>Loading...</div>',
        "/state": '<div>Loading...</div><script>lake = {"name": "Orta", "depth": 143}</script>',
    }
    web = make_web()
    with pytest.raises(UnreadablePage, match="install the `browser` extra"):
        await web.open(server.url("/empty"))
    assert "depth: 143" in (await web.open(server.url("/state"))).document.text


async def test_a_same_site_frame_is_read_in_its_place_and_stored_with_the_page(make_web, server, other):
    frames = "".join(f'<iframe src="{url}"></iframe>' for url in ("in/lakes", "/broken", other.url("/x")))
    server.routes |= {"/": f"<p>Before</p>{frames}<p>After</p>", "/in/lakes": '<p>Zürich <a href="map">"map"</a>'}
    page = await make_web(allow=["127.0.0.1"]).open(server.url("/"))
    assert page.document.text == 'Before\nZürich "map"\nAfter'
    assert page.document.links[0].url == server.url("/in/map")
    assert page.document.shortfalls == (f"The page's frame {server.url('/broken')} was not read.",)
    assert page.parsed().document == page.document
    assert not other.log
