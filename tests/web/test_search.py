import asyncio
import re
import sys
import threading

import pytest

from searchos_nb.errors import BadInput, WebError
from searchos_nb.web import Hit, Pace, list_engines
from searchos_nb.web.connectors import Service, service_catalogue
from tests.support.server import HANG_UP, Reply, in_turn

PAGE = "<title>Orta</title><p>Lake Orta is 143 m deep.</p>"


def results(*urls):
    return {"results": [{"url": url, "title": "Orta", "content": "A lake."} for url in urls]}


@pytest.fixture
def pair(make_web, server):
    """A Web with two services: SearXNG at /search and Tavily at /t/search."""
    return make_web(sources=["searxng", "tavily"], endpoints={"searxng": server.url(), "tavily": server.url("/t")})


async def test_rankings_are_fused_by_agreement_and_identity(pair, server):
    server.routes["/search"] = results("https://a.test/", "http://www.both.test/p/", "https://both.test/p#again")
    server.routes["/t/search"] = results("https://b.test/", "https://both.test/p?utm_source=x")
    hits = (await pair.search("orta")).hits
    assert [hit.engines for hit in hits] == [("searxng", "tavily"), ("tavily",), ("searxng",)]
    assert hits[0].score > hits[1].score > hits[2].score


async def test_authority_decides_between_neighbours_only(make_web, server):
    others = [f"https://{n}.shop.test/" for n in range(4)]
    server.routes["/search"] = results(*others, "https://office.gov/")
    hits = (await make_web().search("orta")).hits
    server.routes["/search"] = results(*others[:3], "https://forum.shop.test/", "https://office.gov/")
    assert hits[0].url == others[0]
    assert (await make_web().search("orta", fresh=True)).hits[3].url == "https://office.gov/"


async def test_site_words_hold_even_if_the_engine_ignores_them(make_web, server):
    server.routes["/search"] = results("https://x.a.test/", "https://y.a.test/", "https://b.test/")
    hits = (await make_web().search("SITE:https://a.test/ orta -site:y.a.test")).hits
    assert [hit.url for hit in hits] == ["https://x.a.test/"]
    await make_web(allow=["a.test", "b.test"]).search("orta")
    assert server.queries == ["orta site:a.test -site:y.a.test", "orta site:a.test OR site:b.test"]


async def test_a_search_is_paid_for_once(make_web, server):
    server.routes["/a"] = PAGE
    web = make_web()
    together = await asyncio.gather(web.search("orta"), web.search(" orta "))
    assert together[0] == together[1] == await make_web().search("orta")
    assert server.queries == ["orta"]
    await web.search("orta", page=2)
    await web.search("orta", fresh=True)
    assert len(server.queries) == 3


async def test_eight_searches_run_at_once(make_web, server):
    everyone = threading.Barrier(8, timeout=10)
    server.routes["/search"] = lambda request: results(f"https://a.test/{everyone.wait()}")
    web = make_web()
    assert len({found.hits[0].url for found in await asyncio.gather(*(web.search(f"q{n}") for n in range(8)))}) == 8


async def test_a_failed_request_is_retried(make_web, server):
    server.routes["/search"] = in_turn(Reply(status=503), HANG_UP, Reply(status=429), results("https://a.test/"))
    found = await make_web().search("orta")
    assert (len(found.hits), found.failures) == (1, {})


async def test_a_failing_engine_rests_while_the_other_goes_on(pair, server):
    server.routes |= {"/search": Reply(status=503), "/t/search": results("https://a.test/")}
    for word in ("one", "two", "three"):
        found = await pair.search(word)
        assert (len(found.hits), found.failures["searxng"].fault) == (1, "unreachable")
    assert set(server.queries) == {"one", "two"}
    assert "resting" in str(found.failures["searxng"])
    assert [warning.split()[:3] for warning in pair.warnings] == [["searxng", "was", "rested"]]


async def test_the_only_engine_is_retried_instead(make_web, server, fault):
    server.routes["/search"] = in_turn(Reply(status=403), results("https://a.test/"))
    web = make_web()
    assert await fault(web.search("orta")) == "blocked"
    assert (await web.search("orta")).hits


async def test_when_all_fail_each_is_named(pair, server):
    server.routes |= {"/search": Reply(status=403), "/t/search": Reply({}, 432)}
    with pytest.raises(WebError, match=r"searxng .*search\.formats.* tavily is out of quota"):
        await pair.search("orta")


@pytest.mark.parametrize(
    ("source", "query"), [("arxiv", "固态电池 2024"), ("wikipedia", "orta site:a.test"), ("bing", " ")]
)
async def test_a_query_that_no_source_can_take_is_a_failure(make_web, server, fault, source, query):
    assert await fault(make_web(sources=[source], endpoints={source: server.url()}).search(query)) == "bad_request"
    assert not server.log


@pytest.mark.parametrize("options", [{"page": 0}, {"limit": 0}])
async def test_bad_arguments(make_web, options):
    with pytest.raises(BadInput):
        await make_web().search("orta", **options)


@pytest.fixture
def keyless(make_web, server, monkeypatch):
    """The default engines, each reduced to one request to /NAME, so that only the routing is under test."""

    async def find(service, query):
        service.endpoint = server.url()  # ddgs cannot be given one
        await service.get(f"{service.endpoint}/{service.name}")
        return [Hit(f"https://{(service.searched_sites or ['a.test'])[0]}/")]

    def make(**options):
        names = [name for name, kind in service_catalogue().items() if kind.kind != "endpoint" and name != "ddgs"]
        return make_web(sources=None, endpoints=dict.fromkeys(names, server.url()), **options)

    monkeypatch.setattr(Service, "checked_search", find)
    server.routes |= {f"/{name}": {} for name in service_catalogue()}
    return make


def asked(server):
    return {request.path[1:] for request in server.log}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("lake orta depth", "tavily ddgs wikipedia"),
        ("青海湖 深度", "bing_cn baidu wikipedia"),
        ("papers on lake mixing", "tavily ddgs arxiv openalex pubmed"),
        ("湖泊 论文", "bing_cn baidu"),
        ("asyncio timeout api", "tavily ddgs stackexchange github hackernews"),
        ("what is lake orta", "tavily ddgs wikipedia wikidata"),
        ("opinions on lake orta", "tavily ddgs hackernews"),
        ("lake orta news", "tavily ddgs hackernews"),
        ("ferry company revenue", "tavily ddgs"),
        ("lake orta filetype:pdf", "ddgs tavily"),
        ("lake mixing site:arxiv.org", "tavily ddgs arxiv"),
    ],
)
async def test_keyless_routing(keyless, server, query, expected):
    await keyless().search(query)
    assert asked(server) == set(expected.split())


async def test_another_engine_stands_in_for_one_that_fails(keyless, server):
    server.routes["/baidu"] = Reply(status=403)
    found = await keyless(block=["wikipedia.org"]).search("青海湖")
    assert (found.hits[0].engines, list(found.failures)) == (("360", "bing_cn"), ["baidu"])
    assert "wikipedia" not in asked(server)


async def test_an_engine_at_its_rate_limit_is_passed_over(keyless, server, monkeypatch):
    monkeypatch.setattr(service_catalogue()["baidu"], "pace", Pace(1, 600))
    web = keyless()
    await web.search("青海湖")
    server.log.clear()
    await web.search("太湖")
    assert asked(server) == {"bing_cn", "360", "wikipedia"}


def test_services_that_are_set_up_replace_the_keyless_ones(make_settings):
    def used(**variables):
        return {engine.name for engine in list_engines(make_settings(variables)) if engine.in_use}

    assert {"tavily", "ddgs", "wikipedia"} <= used() == used(GITHUB_TOKEN="token")
    assert not {"serper", "searxng", "bing", "mojeek"} & used()
    assert used(SERPER_API_KEY="key", SEARXNG_URL="http://a.test") == {"serper", "searxng"}
    assert {engine.name: engine.needs for engine in list_engines(make_settings())}["exa"] == "EXA_API_KEY"


async def test_a_data_api_may_be_named_but_is_not_searched(make_web, fault):
    web = make_web(sources=["worldbank"])
    assert (web.service_names, web.searchable) == (("worldbank",), False)
    assert await fault(web.search("orta")) == "bad_request"


async def test_health_asks_each_service_afresh(pair, server):
    server.routes["/t/search"] = Reply({}, 432)
    await pair.health()
    assert [(one.name, one.ok) for one in await pair.health()] == [("searxng", True), ("tavily", False)]
    assert len(server.queries) == 2


async def test_the_documented_source_works_as_an_entry_point(make_web, server, tmp_path, monkeypatch, request):
    manual = (request.config.rootpath / "docs/sources.md").read_text()
    (tmp_path / "my_sources.py").write_text(re.search(r"```python\n(from searchos_nb.web .*?)```", manual, re.S)[1])
    (tmp_path / "mine-1.dist-info").mkdir()
    (tmp_path / "mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    (tmp_path / "mine-1.dist-info/entry_points.txt").write_text("[searchos.sources]\narchive = my_sources:Archive\n")
    monkeypatch.syspath_prepend(tmp_path)
    service_catalogue.cache_clear()
    request.addfinalizer(service_catalogue.cache_clear)
    request.addfinalizer(lambda: sys.modules.pop("my_sources", None))
    server.routes["/find"] = {"items": [{"url": "https://a.test/", "title": "Orta"}]}
    web = make_web(sources=["archive"], endpoints={"archive": server.url()}, variables={"ARCHIVE_KEY": "key"})
    assert (await web.search("orta")).hits[0].engines == ("archive",)
    assert server.log[0].headers["Authorization"] == "Bearer key"
