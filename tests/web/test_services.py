"""Each API client against a server that follows the service's published contract."""

import asyncio
import gzip
import json
import time

import pytest

from searchos_nb.errors import WebError
from searchos_nb.web.connectors import APIS_BY_SKILL, DATA_APIS
from tests.support.server import Reply, in_turn, redirect

KEY = "not-a-real-key-123"
NAMES = "SERPER_API_KEY TAVILY_API_KEY BRAVE_API_KEY EXA_API_KEY RAGFLOW_API_KEY OPENALEX_API_KEY NCBI_API_KEY"
KEYS = dict.fromkeys([*NAMES.split(), "GITHUB_TOKEN", "STACKEXCHANGE_KEY"], KEY) | {"RAGFLOW_DATASET_IDS": "d1, d2"}
URL = "https://a.test/orta"

PATHS = {
    "serper": "/google.serper.dev/search",
    "tavily": "/api.tavily.com/search",
    "brave": "/api.search.brave.com/res/v1/web/search",
    "exa": "/api.exa.ai/search",
    "searxng": "/search",
    "ragflow": "/api/v1/retrieval",
    "wikipedia": "/en.wikipedia.org/w/api.php",
    "wikidata": "/www.wikidata.org/w/api.php",
    "arxiv": "/export.arxiv.org/api/query",
    "crossref": "/api.crossref.org/works",
    "openalex": "/api.openalex.org/works",
    "pubmed": "/eutils.ncbi.nlm.nih.gov/entrez/eutils/esearch.fcgi",
    "github": "/api.github.com/search/repositories",
    "stackexchange": "/api.stackexchange.com/2.3/search/advanced",
    "hackernews": "/hn.algolia.com/api/v1/search",
    "edgar": "/efts.sec.gov/LATEST/search-index",
    "worldbank": "/api.worldbank.org/v2/country/ch",
}


def xml(text, status=200):
    return Reply(text, status, content_type="application/xml")


def feed(entries="", status=200):
    return xml(f'<feed xmlns="http://www.w3.org/2005/Atom">{entries}</feed>', status)


@pytest.fixture
def serve(make_web, server, unpaced):
    def start(name, reply, variables=KEYS, **options):
        server.routes[PATHS[name]] = reply
        endpoints = {"searxng": server.url(), name: server.url("" if name in ("searxng", "ragflow") else "/{host}")}
        sources = ["searxng" if name in ("edgar", "worldbank") else name]
        return make_web(sources=sources, endpoints=endpoints, variables=variables, **options)

    return start


async def only_hit(web, query="lake orta", **options):
    (hit,) = (await web.search(query, **options)).hits
    return hit


async def test_serper(serve, server):
    web = serve("serper", {"organic": [{"title": "Orta", "link": URL, "snippet": "Deep.", "date": "May 2, 2024"}]})
    hit = await only_hit(web, "湖泊 site:a.test", page=2, limit=20)
    assert (hit.url, hit.title, hit.snippet, hit.date, hit.engines) == (
        URL,
        "Orta",
        "Deep.",
        "May 2, 2024",
        ("serper",),
    )
    assert server.log[0].json == {"q": "湖泊 site:a.test", "num": 10, "page": 2, "hl": "zh-cn"}
    assert server.log[0].headers["X-API-KEY"] == KEY


async def test_serper_is_asked_plainly_if_a_free_account_refuses_operators(serve, server, fault):
    def free_account(request):
        refusal = Reply({"message": "Query pattern not allowed for free accounts."}, 400)
        return refusal if "site:" in request.json["q"] else {"organic": [{"title": "Orta", "link": URL}]}

    web = serve("serper", free_account)
    assert (await only_hit(web, '"lake orta" site:a.test')).url == URL
    assert server.log[-1].json["q"] == "lake orta a.test"
    assert await fault(web.search("orta site:b.test")) == "bad_request"


async def test_tavily_pages_by_asking_for_more(serve, server):
    results = [{"title": "Orta", "url": f"{URL}/{n}", "content": "Deep.", "raw_content": None} for n in range(2)]
    hit = await only_hit(serve("tavily", {"results": results}), "orta site:a.test", page=2, limit=1)
    assert (hit.url, hit.snippet) == (f"{URL}/1", "Deep.")
    wanted = {"query": "orta", "max_results": 2, "include_domains": ["a.test"]}
    assert wanted.items() <= server.log[0].json.items()
    assert server.log[0].headers["Authorization"] == f"Bearer {KEY}"


async def test_tavily_without_a_key(serve, server):
    capped = Reply({"error": {"code": "hourly_cap_reached", "retry_after_seconds": 900}}, 429)
    with pytest.raises(WebError, match="Set TAVILY_API_KEY") as caught:
        await serve("tavily", capped, variables={}).search("orta")
    assert (caught.value.fault, caught.value.retry_after) == ("out_of_quota", 900)
    (request,) = server.log
    assert (request.headers["X-Tavily-Access-Mode"], request.headers["Authorization"]) == ("keyless", None)


async def test_brave(serve, server):
    web = serve("brave", {"web": {"results": [{"title": "Orta", "url": URL, "description": "It&#x27;s deep."}]}})
    hit = await only_hit(web, "lake " * 70 + "site:a.test", page=3, limit=30, language="ja-JP")
    assert hit.snippet == "It's deep."
    sent = server.log[0].query
    assert (sent["offset"], sent["count"], sent["search_lang"], sent["text_decorations"]) == ("2", "20", "jp", "false")
    assert sent["q"] == "lake " * 49 + "site:a.test"
    assert server.log[0].headers["X-Subscription-Token"] == KEY


@pytest.mark.parametrize(
    ("name", "body", "headers"),
    [
        ("brave", {"query": {}}, {"X-RateLimit-Policy": "5;w=1, 15000;w=2592000"}),
        ("crossref", {"message": {"items": []}}, {"x-rate-limit-limit": 5, "x-rate-limit-interval": "1s"}),
    ],
)
async def test_a_limit_that_replies_state_is_kept(serve, name, body, headers):
    web = serve(name, Reply(body, headers=headers))
    began = time.monotonic()
    await web.search("orta")
    await asyncio.gather(*(web.search(lake) for lake in ("garda", "como", "iseo")))
    assert time.monotonic() - began >= 3 / 5


async def test_exa(serve, server):
    web = serve("exa", {"results": [{"id": URL, "url": URL, "title": None, "text": "It is deep."}]})
    hit = await only_hit(web, "orta site:a.test")
    assert (hit.title, hit.snippet) == ("", "It is deep.")
    assert {"query": "orta", "numResults": 10, "includeDomains": ["a.test"]}.items() <= server.log[0].json.items()
    assert server.log[0].headers["x-api-key"] == KEY


async def test_searxng_behind_a_path_and_a_login(make_web, server):
    server.routes["/sx/search"] = {"results": [{"url": URL, "title": "Orta"}], "unresponsive_engines": [["a", "slow"]]}
    endpoint = f"http://me:p%40ss@127.0.0.1:{server.port}/sx/"
    web = make_web(sources=None, endpoints={}, variables={"SEARXNG_URL": endpoint})
    assert web.service_names == ("searxng",)
    await only_hit(web, "!!g :fr orta", page=2)
    assert server.log[0].query == {"q": "g fr orta", "format": "json", "pageno": "2"}
    assert server.log[0].headers["Authorization"] == "Basic bWU6cEBzcw=="


async def test_ragflow_chunks_open_from_their_text_even_later(serve, server):
    chunk = {"id": "c1", "document_id": "f1", "document_keyword": "lakes.pdf", "content": "Orta is 143 m deep."}
    reply = {"code": 0, "data": {"total": 1, "chunks": [chunk]}}
    hit = await only_hit(serve("ragflow", reply))
    page = await serve("ragflow", reply).open(hit.url)
    assert (hit.title, page.via) == ("lakes.pdf", "search text")
    assert "143 m deep" in page.document.text
    assert server.log[0].json == {"question": "lake orta", "dataset_ids": ["d1", "d2"], "page": 1, "page_size": 10}


@pytest.mark.parametrize(("query", "edition"), [("青海湖", "zh"), ("Ortasee site:de.wikipedia.org", "de")])
async def test_wikipedia_in_any_language(serve, server, query, edition):
    found = {"title": "What? (lake)", "snippet": 'A <span class="searchmatch">lake</span> &amp; town'}
    server.routes[f"/{edition}.wikipedia.org/w/api.php"] = {"query": {"search": [found]}}
    hit = await only_hit(serve("wikipedia", {}, contact="me@a.test"), query, page=2)
    assert (hit.url, hit.snippet) == (f"https://{edition}.wikipedia.org/wiki/What%3F_(lake)", "A lake & town")
    assert {"list": "search", "srsearch": query.split()[0], "sroffset": "10"}.items() <= server.log[0].query.items()
    assert server.log[0].headers["User-Agent"].endswith(" (me@a.test)")


async def test_wikipedia_loosens_a_question_that_finds_nothing(serve, server):
    web = serve("wikipedia", in_turn({"query": {"search": []}}, {"query": {"search": [{"title": "Orta"}]}}))
    await only_hit(web, "How deep is Orta?")
    assert [request.query["srsearch"] for request in server.log] == ["How deep is Orta", "deep OR Orta"]


async def test_wikidata(serve, server):
    hit = await only_hit(serve("wikidata", {"search": [{"id": "Q1", "label": "Orta", "description": "a lake"}]}))
    assert (hit.url, hit.title, hit.snippet) == ("https://www.wikidata.org/wiki/Q1", "Orta", "a lake")
    assert {"action": "wbsearchentities", "search": "lake orta"}.items() <= server.log[0].query.items()


async def test_arxiv_gets_only_english_keywords(serve, server):
    entry = "<entry><id>http://arxiv.org/abs/1v1</id><title>Lake\n  models</title><summary>We mix.</summary></entry>"
    hit = await only_hit(serve("arxiv", feed(entry)), "The (lake) 模型 AND mixing", page=2)
    assert (hit.url, hit.title, hit.snippet) == ("https://arxiv.org/abs/1v1", "Lake models", "We mix.")
    assert {"search_query": "all:lake AND all:mixing", "start": "10"}.items() <= server.log[0].query.items()


async def test_crossref(serve, server):
    work = {"URL": "https://doi.org/10.1/a", "title": ["<i>Orta</i>"], "issued": {"date-parts": [[2020, 3]]}}
    undated = {
        "URL": "https://doi.org/10.1/b",
        "issued": {"date-parts": [[None]]},
        "abstract": "<jats:p>Deep.</jats:p>",
    }
    web = serve("crossref", {"message": {"items": [work, undated]}}, contact="A. Person <me@a.test>")
    hits = (await web.search("orta")).hits
    assert [(hit.title, hit.date, hit.snippet) for hit in hits] == [("Orta", "2020-03", ""), ("", None, "Deep.")]
    assert server.log[0].query["mailto"] == "me@a.test"


async def test_openalex(serve, server):
    work = {"id": "https://openalex.org/W1", "doi": URL, "title": "Orta", "primary_location": None}
    work["abstract_inverted_index"] = {"deep": [0, 2], "so": [1]}
    hit = await only_hit(serve("openalex", {"results": [work]}))
    assert (hit.url, hit.snippet, server.log[0].query["api_key"]) == (URL, "deep so deep", KEY)


async def test_pubmed(serve, server):
    server.routes[PATHS["pubmed"].replace("esearch", "efetch")] = xml(
        "<PubmedArticleSet><PubmedArticle><PMID>7</PMID><ArticleTitle>On <i>algae</i></ArticleTitle>"
        "<AbstractText>They bloom.</AbstractText></PubmedArticle></PubmedArticleSet>"
    )
    hit = await only_hit(serve("pubmed", xml("<eSearchResult><IdList><Id>7</Id></IdList></eSearchResult>")))
    assert (hit.url, hit.title, hit.snippet) == ("https://pubmed.ncbi.nlm.nih.gov/7/", "On algae", "They bloom.")
    assert {"id": "7", "tool": "searchos", "api_key": KEY}.items() <= server.log[1].query.items()


async def test_github(serve, server):
    item = {"html_url": "https://github.com/a/b", "full_name": "a/b", "description": None}
    hit = await only_hit(serve("github", {"items": [item]}), "python asyncio 超时处理")
    assert (hit.title, server.log[0].query["q"]) == ("a/b", "python asyncio")
    assert server.log[0].headers["Authorization"] == f"Bearer {KEY}"


async def test_stackexchange_is_unpacked_unannounced_and_its_backoff_is_kept(serve, server):
    item = {"link": "https://superuser.com/questions/1", "title": "It&#39;s slow", "creation_date": 86400}
    web = serve("stackexchange", gzip.compress(json.dumps({"items": [item], "backoff": 0.3}).encode()))
    hit = await only_hit(web, "slow disk site:superuser.com")
    assert (hit.title, hit.date, server.log[0].query["site"]) == ("It's slow", "1970-01-02", "superuser.com")
    await web.search("another")
    assert server.log[1].at - server.log[0].at >= 0.3


async def test_hackernews(serve, server):
    web = serve("hackernews", {"hits": [{"objectID": "1", "title": "A", "url": URL}, {"objectID": "2", "title": "B"}]})
    assert [hit.url for hit in (await web.search("orta")).hits] == [URL, "https://news.ycombinator.com/item?id=2"]
    assert {"page": "0", "tags": "story"}.items() <= server.log[0].query.items()


EMPTY = {
    "serper": {"organic": []},
    "brave": {"type": "search", "query": {"more_results_available": False}},
    **{name: {"results": []} for name in ("tavily", "exa", "searxng", "openalex")},
    **{name: {"items": []} for name in ("github", "stackexchange")},
    "ragflow": {"code": 0, "data": {"total": 0, "chunks": []}},
    "wikipedia": {"query": {"search": []}},
    "wikidata": {"search": []},
    "arxiv": feed(),
    "crossref": {"message": {"items": []}},
    "pubmed": xml("<eSearchResult><Count>0</Count><IdList/></eSearchResult>"),
    "hackernews": {"hits": []},
}


@pytest.mark.parametrize("name", EMPTY)
async def test_empty_is_told_from_a_reply_of_another_form(serve, fault, name):
    assert (await serve(name, EMPTY[name]).search("orta")).hits == ()
    for reply in ("<html><body>Welcome to the hotel network</body></html>", {"unknown": 1}, []):
        assert await fault(serve(name, reply).search("garda")) == "bad_reply"


def throttle(seconds):
    message = f"too many requests from this IP, more requests available in {seconds} seconds"
    return Reply({"error_name": "throttle_violation", "error_message": message}, 400)


@pytest.mark.parametrize(
    ("name", "reply", "expected"),
    [
        ("serper", Reply({"message": "Not enough credits"}, 400), "out_of_quota"),
        ("serper", Reply({"message": "Query pattern not allowed"}, 400), "bad_request"),
        ("serper", Reply({"message": f"Unauthorized: {KEY}"}, 403), "bad_key"),
        ("serper", Reply({}, 429), "throttled"),
        ("tavily", Reply({"detail": {"error": "Unauthorized"}}, 401), "bad_key"),
        ("tavily", Reply({"detail": {"error": "Plan limit"}}, 432), "out_of_quota"),
        ("brave", Reply({"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}, 422), "bad_key"),
        ("brave", Reply({"error": {"code": "QUOTA_LIMITED"}}, 429), "out_of_quota"),
        ("brave", Reply({"error": {"code": "RATE_LIMITED"}}, 429), "throttled"),
        ("exa", Reply({"error": "No credit"}, 402), "out_of_quota"),
        ("searxng", Reply("Forbidden", 403), "blocked"),
        ("searxng", Reply(status=404), "bad_reply"),
        ("searxng", {"results": [], "unresponsive_engines": [["a", "timeout"]]}, "bad_reply"),
        ("searxng", {"results": [], "unresponsive_engines": [["a", "CAPTCHA"]]}, "bad_reply"),
        ("ragflow", {"code": 109, "message": "Authentication error: API key is invalid!"}, "bad_key"),
        ("ragflow", {"code": 102, "message": "You don't own the dataset"}, "bad_request"),
        ("wikipedia", {"error": {"code": "ratelimited"}}, "throttled"),
        ("wikidata", {"errors": [{"code": "badvalue"}]}, "bad_request"),
        ("arxiv", feed("<entry><id>https://arxiv.org/api/errors#bad</id></entry>", 400), "bad_request"),
        ("arxiv", feed("<entry><id>https://arxiv.org/api/errors#bad</id></entry>"), "bad_request"),
        ("arxiv", Reply(b"", 406), "throttled"),
        ("openalex", Reply({"message": "Insufficient budget"}, 429), "out_of_quota"),
        ("pubmed", Reply({"error": "API rate limit exceeded", "api-key": KEY}, 429), "throttled"),
        ("pubmed", Reply({"error": "API key invalid", "api-key": KEY}, 400), "bad_key"),
        ("pubmed", xml("<eSearchResult><ERROR>Invalid query</ERROR></eSearchResult>"), "bad_request"),
        ("github", Reply({}, 403, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": 2**32}), "throttled"),
        ("github", Reply({"message": "Bad credentials"}, 401), "bad_key"),
        ("github", {"incomplete_results": True, "items": []}, "unreachable"),
        ("stackexchange", throttle(120), "throttled"),
        ("stackexchange", throttle(80000), "out_of_quota"),
    ],
)
async def test_errors_have_names_whatever_the_status(serve, name, reply, expected):
    web = serve(name, reply)
    with pytest.raises(WebError, match=name) as caught:
        await web.search("orta")
    assert caught.value.fault == expected
    assert KEY not in f"{caught.value} {web.warnings}"


@pytest.mark.parametrize(
    ("name", "reply", "expected"),
    [
        ("edgar", {"errorMessage": "Result window is too large"}, "bad_request"),
        ("edgar", Reply("Undeclared Automated Tool", 403), "blocked"),
        ("edgar", Reply("Request Rate Threshold Exceeded", 403), "throttled"),
        ("worldbank", [{"message": [{"id": "120"}]}], "bad_request"),
        ("worldbank", Reply(status=404), "missing"),
    ],
)
async def test_data_apis_name_their_errors(serve, fault, name, reply, expected):
    assert await fault(serve(name, reply).connector(DATA_APIS[name]).get(f"https:/{PATHS[name]}")) == expected


async def test_a_key_is_in_no_reply_and_no_cache(serve, server, tmp_path):
    web = serve("openalex", {"results": []})
    await web.search("orta")
    reply = await web.connector(APIS_BY_SKILL["openalex"]).get("https://api.openalex.org/works?page=2", filter="a&b")
    assert server.log[-1].query == {"page": "2", "filter": "a&b", "api_key": KEY}
    assert reply.json() == {"results": []}
    assert KEY not in str(reply.url)
    assert not any(KEY.encode() in path.read_bytes() for path in (tmp_path / "home/cache").iterdir())


async def test_a_key_goes_only_to_its_service(serve, proxy, fault):
    proxy.routes["http://a.test/"] = {"items": []}
    web = serve("github", redirect("http://a.test/"))
    await web.search("orta")
    assert [request.headers["Authorization"] for request in proxy.log] == [f"Bearer {KEY}", None]
    assert await fault(web.connector(APIS_BY_SKILL["github"]).get("https://a.test/")) == "refused"


async def test_a_services_rate_holds_across_webs_and_follows_the_share(make_web, server):
    server.routes["/works"] = {"message": {"items": []}}
    options = {"sources": ["crossref"], "endpoints": {"crossref": server.url()}, "contact": "me@a.test", "share": 0.5}
    began = time.monotonic()
    for word in ("orta", "garda"):
        await make_web(**options).search(word)
    assert server.log[1].at - began >= 1 / 1.5
