"""Each access skill against a loopback server that answers as its service's documentation says."""

import base64
import gzip

import pytest

from searchos_nb.errors import BadInput, SkillError
from searchos_nb.pages import parse
from searchos_nb.skills import runner
from tests.support.server import Reply, in_turn

SERVICES = "wikipedia wikidata arxiv crossref openalex pubmed github stackexchange hackernews edgar worldbank wayback"


@pytest.fixture
def options(server):
    return {"endpoints": dict.fromkeys(SERVICES.split(), server.url("/{host}")), "contact": "me@example.org"}


@pytest.fixture
def skills(make, options):
    return make(**options)


def document(page):
    assert parse(page.body, page.url, page.content_type) == page.document
    return page.document


def rows(page):
    (table,) = document(page).tables
    return [dict(zip(table.headers, (cell.text for cell in row.cells), strict=True)) for row in table.rows]


def fields(page):
    return {field.label: field.value.text for field in document(page).fields}


def links(page):
    return [link.url for link in page.document.links]


def xml(text):
    return Reply(text.encode(), content_type="application/xml")


async def test_mediawiki_reads_an_article_in_any_language(skills, server):
    text = '<div class="mw-parser-output"><p>Der <a href="/wiki/See">See</a> ist tief.</p></div>'
    server.routes["/de.wikipedia.org/w/api.php"] = {"parse": {"title": "Ortasee", "pageid": 1, "text": text}}
    page = await skills.call("mediawiki", {"title": "Lago d'Orta", "wiki": "de"})
    assert (page.url, document(page).language) == ("https://de.wikipedia.org/wiki/Ortasee", "de")
    assert links(page) == ["https://de.wikipedia.org/wiki/See"]
    assert server.log[0].query.items() >= {"page": "Lago d'Orta", "redirects": "1", "formatversion": "2"}.items()


async def test_mediawiki_follows_a_category_to_its_end(skills, server):
    onward = {"cmcontinue": "page|4f|7", "continue": "-||"}
    server.routes["/en.wikipedia.org/w/api.php"] = in_turn(
        {"continue": onward, "query": {"categorymembers": [{"ns": 0, "title": "Lake Iseo", "type": "page"}]}},
        {"query": {"categorymembers": [{"ns": 0, "title": "Lake Orta", "type": "page"}]}},
    )
    page = await skills.open("https://en.wikipedia.org/wiki/Category:Glacial_lakes")
    assert [row["Page"] for row in rows(page)] == ["Lake Iseo", "Lake Orta"]
    assert server.log[1].query.items() >= {"cmtitle": "Category:Glacial lakes", **onward}.items()


async def test_mediawiki_searches_another_wiki(skills, server):
    hits = [{"title": "Old Ferry", "snippet": 'the <span class="searchmatch">ferry</span>'}]
    server.routes["/w/api.php"] = {"query": {"searchinfo": {"totalhits": 70}, "search": hits}}
    page = await skills.call("mediawiki", {"search": "ferry & pier", "wiki": server.url("/w/api.php")})
    assert rows(page) == [{"Title": "Old Ferry", "Excerpt": "the ferry"}] and "1 to 1 of 70" in page.document.text
    assert server.log[-1].query["srsearch"] == "ferry & pier"
    assert links(page) == [server.url("/w/index.php?title=Old_Ferry")]


def sparql(*found):
    bindings = [{name: {"type": "literal", "value": value} for name, value in one.items()} for one in found]
    return {"head": {"vars": list(found[0])}, "results": {"bindings": bindings}}


async def test_wikidata_gives_statements_with_their_units_and_precision(skills, server):
    def statement(label, value, **more):
        return {"itemLabel": "Orta", "propertyLabel": label, "value": value, "valueLabel": value, **more}

    server.routes["/query.wikidata.org/sparql"] = sparql(
        statement("area", "18.2", unit="http://www.wikidata.org/entity/Q712226", unitLabel="square kilometre"),
        statement("population", "12", unit="http://www.wikidata.org/entity/Q199", when="2020-01-01T00:00:00Z"),
        statement("inception", "1890-01-01T00:00:00Z", precision="9"),
        statement("opening", "1891-01-01T00:00:00Z", precision="11"),
        statement("first mention", "1200-01-01T00:00:00Z", precision="7"),
        statement("formation", "-2000000-01-01T00:00:00Z", precision="3"),
        statement("first settled", "-0457-01-01T00:00:00Z", precision="9", until="0000-01-01T00:00:00Z"),
        statement("flood", "1616-05-03T00:00:00Z", precision="11", calendar="http://www.wikidata.org/entity/Q1985786"),
    )
    assert fields(await skills.open("https://www.wikidata.org/wiki/Q7")) == {
        "area": "18.2 square kilometre",
        "population": "12 (in 2020)",
        "inception": "1890",
        "opening": "1891-01-01",
        "first settled": "458 BC (until 1 BC)",
        "flood": "1616-05-03 (converted from the Julian calendar)",
    }
    assert "wd:Q7 " in server.log[0].query["query"]


async def test_wikidata_searches_and_makes_a_table_of_a_query(skills, server):
    server.routes["/www.wikidata.org/w/api.php"] = {"search": [{"id": "Q7", "label": "Orta", "description": "lake"}]}
    assert rows(await skills.call("wikidata", {"search": "Orta"}))[0]["Item"] == "Q7"
    server.routes["/query.wikidata.org/sparql"] = sparql(
        *({"item": f"http://www.wikidata.org/entity/Q{n}", "born": "1950-01-01T00:00:00Z"} for n in range(50))
    )
    table = rows(await skills.call("wikidata", {"sparql": "SELECT ?item ?born {}"}))
    assert len(table) == 50 and table[7] == {"item": "Q7", "born": "1950"} and len(server.log) == 2


MALFORMED = "java.util.concurrent.ExecutionException: org.openrdf.query.MalformedQueryException: "


@pytest.mark.parametrize(
    ("status", "rows_sent", "cause", "told"),
    [
        (400, "", f'{MALFORMED}Encountered "<EOF>" at line 9, column 2.', "at line 9, column 2"),
        (500, "", "java.util.concurrent.TimeoutException", "ran out of time"),
        (200, '{"results": {"bindings": [{"item": "', "java.util.concurrent.TimeoutException", "ran out of time"),
    ],
)
async def test_wikidata_says_what_is_wrong_with_a_query_and_sends_it_once(
    skills, server, status, rows_sent, cause, told
):
    query = "SELECT ?item {" + "?item wdt:P31 wd:Q23397 . " * 20
    trace = f"{rows_sent}SPARQL-QUERY: queryStr={query}\n{cause}\n\tat java.util.concurrent.FutureTask.get"
    server.routes["/query.wikidata.org/sparql"] = Reply(trace.encode(), status, content_type="text/plain")
    with pytest.raises(BadInput, match=told):
        await skills.call("wikidata", {"sparql": query})
    assert len(server.log) == 1


FEED = """<feed xmlns="http://www.w3.org/2005/Atom" xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/">
<opensearch:totalResults>120</opensearch:totalResults>
<entry><id>http://arxiv.org/abs/2101.00001v2</id><title>Tides in
  small lakes</title><summary>They are small.</summary><published>2021-01-02T10:00:00Z</published>
<updated>2021-03-04T10:00:00Z</updated><author><name>First Author</name></author>
<author><name>Second Author</name></author><category term="physics.geo-ph"/></entry></feed>"""


async def test_arxiv_searches(skills, server):
    server.routes["/export.arxiv.org/api/query"] = xml(FEED)
    page = await skills.call("arxiv", {"query": 'tides "small lakes"', "page": "2"})
    assert rows(page)[0]["Title"] == "Tides in small lakes" and "51 to 51 of 120" in page.document.text
    assert server.log[0].query.items() >= {"search_query": 'all:tides AND all:"small lakes"', "start": "50"}.items()


async def test_arxiv_reads_an_abstract(skills, server):
    server.routes["/export.arxiv.org/api/query"] = xml(FEED)
    found = fields(await skills.open("https://arxiv.org/abs/2101.00001"))
    assert (found["Submitted"], found["Authors"]) == ("2021-01-02", "First Author\nSecond Author")
    assert server.log[0].query == {"id_list": "2101.00001"}


WORK = {
    "DOI": "10.5555/tide(1)",
    "title": ["Tides of <i>Orta</i>"],
    "author": [{"given": "First", "family": "Author"}, {"name": "A Consortium"}],
    "issued": {"date-parts": [[2012, 5]]},
    "is-referenced-by-count": 0,
}


async def test_crossref(skills, server):
    server.routes["/api.crossref.org/works/10.5555/tide(1)"] = {"message": WORK}
    undated = WORK | {"issued": {"date-parts": [[None]]}}
    server.routes["/api.crossref.org/works"] = {"message": {"total-results": 1, "items": [undated]}}
    found = fields(await skills.open("https://doi.org/10.5555/tide%281%29"))
    assert (found["Title"], found["Published"], found["Citations"]) == ("Tides of Orta", "2012-05", "0")
    assert rows(await skills.call("crossref", {"query": "tides"}))[0]["Authors"] == "First Author\nA Consortium"
    assert await skills.open("https://doi.org/10.5555/of-another-agency") is None


async def test_openalex_cites_a_url_without_the_key(make, options, server, monkeypatch):
    monkeypatch.setenv("OPENALEX_API_KEY", "a-test-key-123")
    work = {"id": "https://openalex.org/W1", "doi": None, "title": "Tides", "primary_location": {"source": None}}
    work |= {"cited_by_count": 27, "publication_date": "2023-01-01", "authorships": [{"author": {"display_name": "A"}}]}
    server.routes["/api.openalex.org/works"] = {"meta": {"count": 1}, "results": [work]}
    server.routes["/api.openalex.org/works/W1"] = work
    skills = make(**options)
    page = await skills.call("openalex", {"search": "tides", "sort": "cited_by_count"})
    assert (rows(page)[0]["Citations"], rows(page)[0]["Published"]) == ("27", "2023")
    assert server.log[0].query.items() >= {"api_key": "a-test-key-123", "sort": "cited_by_count:desc"}.items()
    assert "a-test-key" not in page.url + page.body.decode()
    assert fields(await skills.open("https://openalex.org/W1"))["Authors"] == "A"


def article(pmid):
    return f"""<PubmedArticle><MedlineCitation><PMID>{pmid}</PMID><Article><Journal><JournalIssue><PubDate>
    <Year>2010</Year><Month>Jun</Month></PubDate></JournalIssue><Title>Lake medicine</Title></Journal>
    <ArticleTitle>Swimmer's <i>itch</i></ArticleTitle><Abstract><AbstractText Label="RESULTS">It itches.</AbstractText>
    </Abstract></Article></MedlineCitation><PubmedData><ReferenceList><Reference><ArticleIdList>
    <ArticleId IdType="doi">10.5555/cited</ArticleId></ArticleIdList></Reference></ReferenceList></PubmedData>
    </PubmedArticle>"""


async def test_pubmed(skills, server):
    tools = "/eutils.ncbi.nlm.nih.gov/entrez/eutils"
    found = "<eSearchResult><Count>2</Count><IdList><Id>9</Id><Id>4</Id></IdList></eSearchResult>"
    server.routes[f"{tools}/esearch.fcgi"] = xml(found)
    server.routes[f"{tools}/efetch.fcgi"] = xml(f"<PubmedArticleSet>{article(4)}{article(9)}</PubmedArticleSet>")
    table = rows(await skills.call("pubmed", {"term": "itch[ti]"}))
    assert [(row["PMID"], row["DOI"], row["Published"]) for row in table] == [(n, "", "Jun 2010") for n in "94"]
    assert fields(await skills.open("https://pubmed.ncbi.nlm.nih.gov/4/"))["Abstract"] == "RESULTS: It itches."


REPOSITORY = {
    "full_name": "lakes/tides",
    "html_url": "https://github.com/lakes/tides",
    "stargazers_count": 1234,
    "forks_count": 5,
    "open_issues_count": 6,
    "license": {"spdx_id": "MIT", "name": "MIT License"},
    "created_at": "2019-02-03T04:05:06Z",
}


async def test_github_reads_a_repository_with_its_readme(skills, server):
    server.routes["/api.github.com/repos/lakes/tides"] = REPOSITORY
    page = await skills.open("https://github.com/lakes/tides")
    assert (page.url, fields(page)["Stars"], fields(page)["License"]) == (REPOSITORY["html_url"], "1234", "MIT")
    readme = {"encoding": "base64", "content": base64.encodebytes(b"It **predicts** tides.").decode()}
    server.routes["/api.github.com/repos/lakes/tides/readme"] = readme
    assert "It predicts tides." in (await skills.open("https://github.com/lakes/tides")).document.text


async def test_github_lists(skills, server):
    release = {"tag_name": "v1.10", "html_url": "https://x.test", "published_at": "2020-01-02T00:00:00Z"}
    issue = {"title": "Ebb", "html_url": "https://x.test", "number": 3, "state": "open", "comments": 0}
    issue |= {"created_at": "2020-01-02T00:00:00Z", "pull_request": {}}
    server.routes["/api.github.com/repos/lakes/tides/releases"] = [release | {"prerelease": False}]
    for what, item in (("repositories", REPOSITORY), ("issues", issue)):
        server.routes[f"/api.github.com/search/{what}"] = {"total_count": 1, "items": [item]}
    assert rows(await skills.open("https://github.com/lakes/tides/releases"))[0]["Tag"] == "v1.10"
    assert rows(await skills.call("github", {"what": "repositories", "query": "tides"}))[0]["Forks"] == "5"
    assert rows(await skills.call("github", {"what": "issues", "query": "ebb"}))[0]["Kind"] == "pull request"


async def test_stackexchange(skills, server):
    question = {"title": "Why &quot;ebb&quot;?", "link": "https://superuser.com/questions/5/why", "tags": ["tides"]}
    question |= {"score": 3, "answer_count": 1, "view_count": 9, "creation_date": 1577923200, "body": "<p>Why?</p>"}
    answer = {"is_accepted": True, "score": 4, "creation_date": 1577923200, "body": "<p>The moon.</p>"}
    for path, item in (("search/advanced", question), ("questions/5", question), ("questions/5/answers", answer)):
        server.routes[f"/api.stackexchange.com/2.3/{path}"] = {"items": [item], "has_more": True}
    page = await skills.call("stackexchange", {"query": "ebb", "tags": ["a", "b"]})
    assert rows(page)[0]["Question"] == 'Why "ebb"?' and "of more" in page.document.text
    text = document(await skills.open(question["link"])).text
    assert "Accepted answer of 2020-01-02, score 4" in text and "The moon." in text
    assert server.log[0].query["tagged"] == "a;b"
    assert server.log[2].query == {"site": "superuser.com", "filter": "withbody", "sort": "votes"}


async def test_hackernews(skills, server):
    story = {"title": "Tides", "author": "poster", "points": 41, "created_at": "2020-01-02T03:04:05.000Z"}
    reply = story | {"text": "<p>A reply.</p>", "children": []}
    server.routes["/hn.algolia.com/api/v1/search_by_date"] = {"hits": [story | {"objectID": "8"}], "nbHits": 1}
    server.routes["/hn.algolia.com/api/v1/items/8"] = story | {"children": [{"text": None, "children": [reply]}]}
    page = await skills.call("hackernews", {"query": "tides", "sort": "date"})
    assert rows(page)[0]["Points"] == "41" and server.log[0].query["page"] == "0"
    thread = await skills.open(links(page)[0])
    assert fields(thread)["Comments"] == "1" and "A reply." in thread.document.text


@pytest.fixture
def edgar(server):
    listed = [(12, "FRY", "Ferry Corp"), (12, "FRY-A", "Ferry Corp"), (13, "FRW", "Ferry Works Inc")]
    server.routes["/www.sec.gov/files/company_tickers.json"] = {
        str(n): dict(zip(("cik_str", "ticker", "title"), one, strict=True)) for n, one in enumerate(listed)
    }


async def test_edgar_lists_filings(skills, server, edgar):
    recent = {"accessionNumber": ["0001-23-01", "0001-23-02"], "form": ["10-K", "8-K"], "reportDate": ["", ""]}
    recent |= {"filingDate": ["2023-02-01", "2023-01-01"], "primaryDocument": ["a.htm", "b.htm"]}
    filer = {"cik": "12", "name": "Ferry Corp", "filings": {"recent": recent, "files": [{"name": "older.json"}]}}
    server.routes["/data.sec.gov/submissions/CIK0000000012.json"] = filer
    page = await skills.call("sec-edgar", {"company": "Ferry Corp", "form": "10-k"})
    assert links(page) == ["https://www.sec.gov/Archives/edgar/data/12/00012301/a.htm"]
    assert "Older filings are not included" in page.document.text
    assert "me@example.org" in server.log[0].headers["User-Agent"]
    with pytest.raises(BadInput, match="names 2 listed companies"):
        await skills.call("sec-edgar", {"company": "Ferry"})


async def test_edgar_gives_the_latest_figure_for_each_period(skills, server, edgar):
    fact = {"start": "2021-01-01", "end": "2021-12-31", "accn": "1", "form": "10-K"}
    facts = [fact | {"val": 110, "filed": "2023-02-01"}, fact | {"val": 100, "filed": "2022-02-01"}]
    concept = {"label": "Revenues", "entityName": "Ferry Corp", "units": {"USD": facts}}
    server.routes["/data.sec.gov/api/xbrl/companyconcept/CIK0000000012/us-gaap/Revenues.json"] = concept
    table = rows(await skills.call("sec-edgar", {"company": "fry", "concept": "Revenues"}))
    assert [row["Revenues (USD)"] for row in table] == ["110"]


async def test_edgar_ranks_all_companies(skills, server):
    data = [{"accn": "1", "cik": n, "entityName": f"Ferry {n}", "end": "2023-12-31", "val": n + 0.5} for n in (9, 10)]
    frame = {"label": "EPS", "uom": "USD/shares", "data": data}
    server.routes["/data.sec.gov/api/xbrl/frames/us-gaap/Eps/USD-per-shares/CY2023.json"] = frame
    page = await skills.call("sec-edgar", {"concept": "Eps", "period": "CY2023", "unit": "USD/shares"})
    assert [row["EPS (USD/shares)"] for row in rows(page)] == ["10.5", "9.5"]


async def test_worldbank_leaves_out_regions_and_gaps(skills, server):
    def point(code, name, value):
        about = {"indicator": {"id": "X.Y", "value": "Lakes, total"}, "country": {"id": code, "value": name}}
        return about | {"countryiso3code": "", "date": "2020", "value": value}

    world = {"id": "WLD", "iso2Code": "1W", "region": {"value": "Aggregates"}}
    points = [point("1W", "World", 99), point("PE", "Peru", 12.5), point("CL", "Chile", None)]
    server.routes["/api.worldbank.org/v2/country"] = [{"pages": 1}, [world]]
    server.routes["/api.worldbank.org/v2/country/all/indicator/X.Y"] = [{"pages": 1}, points]
    page = await skills.open("https://data.worldbank.org/indicator/X.Y")
    assert [(row["Country"], row["Lakes, total"]) for row in rows(page)] == [("Peru", "12.5")]
    assert server.log[-1].query["mrnev"] == "1"


async def test_worldbank_finds_codes_and_tells_no_data_from_a_bad_code(skills, server):
    listed = [{"id": "A", "name": "Lakes, total"}, {"id": "B", "name": "Rivers"}]
    server.routes["/api.worldbank.org/v2/source/2/indicator"] = [{"pages": 1}, listed]
    server.routes["/api.worldbank.org/v2/country/PE;CL/indicator/A"] = [{"pages": 0}, None]
    server.routes["/api.worldbank.org/v2/country/PE/indicator/Z"] = [{"message": [{"key": "Invalid value"}]}]
    assert rows(await skills.call("worldbank", {"find": "lake"})) == [{"Indicator": "A", "Name": "Lakes, total"}]
    page = await skills.call("worldbank", {"indicator": "A", "countries": ["PE", "CL"], "years": 2020})
    assert "Nothing was found" in page.document.text and server.log[-1].query["date"] == "2020"
    with pytest.raises(BadInput, match="Invalid value"):
        await skills.call("worldbank", {"indicator": "Z", "countries": ["PE"]})


async def test_wayback_gives_a_dead_page_under_the_archives_url(skills, server):
    closest = {"available": True, "status": "200", "timestamp": "20190503101010"}
    server.routes["/archive.org/wayback/available"] = in_turn(
        {"archived_snapshots": {"closest": closest}}, {"archived_snapshots": {}}
    )
    server.routes["/web.archive.org/web/20190503101010if_/https://gone.example/a"] = "<p>It was here.</p>"
    page = await skills.call("wayback", {"url": "https://gone.example/a", "date": "2019-05"})
    assert "web.archive.org/web/20190503101010" in page.url and "It was here." in document(page).text
    assert server.log[0].query == {"url": "https://gone.example/a", "timestamp": "201905"}
    with pytest.raises(BadInput, match="no copy"):
        await skills.call("wayback", {"url": "https://gone.example/b"})


async def test_wayback_is_told_no_private_or_blocked_url(make, options, server):
    skills = make(**options, block=["bad.example"], headers={"paid.example": {"Cookie": "a=b"}})
    for url in (server.url("/secret"), "https://bad.example/", "https://paid.example/", "file:///notes.txt"):
        with pytest.raises(BadInput, match="Only a public page"):
            await skills.call("wayback", {"url": url})
    assert not server.log


async def test_sitemap_follows_an_index_and_says_what_it_could_not_read(make, server):
    def listing(root, item, *paths):
        entries = "".join(f"<{item}><loc>{server.url(path)}</loc></{item}>" for path in paths)
        return xml(f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>')

    server.routes["/robots.txt"] = Reply(f"Sitemap: {server.url('/maps.xml')}".encode(), content_type="text/plain")
    server.routes["/maps.xml"] = listing("sitemapindex", "sitemap", "/maps.xml", "/a.xml.gz", "/gone.xml")
    server.routes["/a.xml.gz"] = gzip.compress(listing("urlset", "url", "/lakes/orta", "/about", "/lakes/iseo").body)
    page = await make(sources=[server.url("/")]).call("sitemap", {"site": server.url(), "contains": "lakes"})
    assert links(page) == [server.url("/lakes/orta"), server.url("/lakes/iseo")]
    assert "1 of the site's sitemaps went unread" in document(page).text


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("nothing", {}, "cannot be called"),
        ("counting", {}, "cannot be called"),
        ("arxiv", ["tides"], "as an object"),
        ("arxiv", {"q": "tides"}, "no parameter 'q'"),
        ("arxiv", {"query": "tides", "page": "two"}, "page: "),
        ("arxiv", {"query": "tides", "page": 0}, "count from 1"),
        ("arxiv", {"query": "tides", "sort": "best"}, "sort: "),
        ("hackernews", {}, "query is missing"),
        ("github", {"what": "repository", "query": "a/../../user"}, "owner/name"),
        ("github", {"what": "releases", "query": "a/.."}, "owner/name"),
        ("mediawiki", {"title": "A", "wiki": "other.example/"}, "language code"),
        ("wikidata", {"item": "Q1 } UNION {"}, "no item"),
        ("worldbank", {"indicator": "../../x"}, "is a code"),
    ],
)
async def test_bad_arguments_ask_nobody(skills, server, name, arguments, cause):
    with pytest.raises(BadInput, match=cause):
        await skills.call(name, arguments)
    assert not server.log


@pytest.mark.parametrize(
    "url",
    [
        "https://example.org/abs/2101.00001",
        "https://arxiv.org.example.org/abs/2101.00001",
        "https://arxiv.org/pdf/2101.00001",
        "https://en.wikipedia.org/wiki/Lake_Orta",
        "https://docs.github.com/en/rest",
        "file:///notes.txt",
        "http://[",
    ],
)
async def test_other_urls_are_left_to_the_general_reader(skills, server, url):
    assert await skills.open(url) is None and not server.log


@pytest.mark.parametrize("sources", [["."], ["wikipedia"]])
async def test_a_service_outside_the_sources_is_not_asked(make, options, server, sources):
    skills = make(**options, sources=sources)
    assert await skills.open("https://github.com/lakes/tides") is None
    for name, arguments in (("hackernews", {"query": "a"}), ("sitemap", {"site": server.url()})):
        with pytest.raises(BadInput, match="cannot be called"):
            await skills.call(name, arguments)
    assert not server.log


@pytest.mark.parametrize("reply", [Reply("Down", 503), Reply("<p>Not JSON</p>"), Reply({"other": "form"})])
async def test_a_failing_service_is_given_up_after_two_tries(skills, server, monkeypatch, reply):
    monkeypatch.setattr(runner, "SERVICE_SECONDS", 0.2)
    server.routes["/api.github.com/repos/lakes/tides"] = reply
    for _ in range(2):
        with pytest.raises(SkillError, match="github failed"):
            await skills.open("https://github.com/lakes/tides")
    asked = len(server.log)
    assert await skills.open("https://github.com/lakes/tides") is None and len(server.log) == asked


async def test_worldbank_finds_the_latest_value_where_mrnev_is_refused(skills, server):
    about = {"indicator": {"value": "Debt"}, "country": {"id": "PE", "value": "Peru"}, "countryiso3code": "PER"}
    points = [about | {"date": year, "value": value} for year, value in (("2025", None), ("2024", 7), ("2023", 6))]
    server.routes["/api.worldbank.org/v2/country/PE/indicator/DT.X"] = lambda request: (
        Reply("Request Error", 400) if "mrnev" in request.query else [{"pages": 1}, points]
    )
    page = await skills.call("worldbank", {"indicator": "DT.X", "countries": ["PE"]})
    assert [(row["Year"], row["Debt"]) for row in rows(page)] == [("2024", "7")]


@pytest.mark.parametrize(("query", "sent"), [("repo:a/b tide", "repo:a/b tide is:issue"), ("is:pr tide", "is:pr tide")])
async def test_github_is_told_which_kind_of_issue_is_sought(skills, server, query, sent):
    issue = {"title": "Tide", "html_url": "https://github.com/a/b/issues/1", "number": 1, "state": "open"}
    found = issue | {"comments": 0, "created_at": "2024-05-02T10:00:00Z"}
    server.routes["/api.github.com/search/issues"] = {"total_count": 1, "items": [found]}
    page = await skills.call("github", {"what": "issues", "query": query})
    assert (server.log[0].query["q"], rows(page)[0]["Opened"]) == (sent, "2024-05-02")


async def test_githubs_spent_searches_do_not_hold_up_its_repositories(skills, server):
    spent = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": 2**32}
    server.routes["/api.github.com/search/repositories"] = Reply({"total_count": 0, "items": []}, headers=spent)
    server.routes["/api.github.com/repos/a/b/releases"] = []
    await skills.call("github", {"what": "repositories", "query": "tide"})
    assert "Nothing was found" in (await skills.call("github", {"what": "releases", "query": "a/b"})).document.text
