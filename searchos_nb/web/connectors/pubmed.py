"""PubMed: biomedical literature, through NCBI's E-utilities."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from lxml import etree

from searchos_nb.errors import Fault
from searchos_nb.web.connectors.api import PER_PAGE, Api, ApiResult, Hyperlink, offset_of, range_note, require_one_of
from searchos_nb.web.connectors.query import Query
from searchos_nb.web.connectors.service import json_field, xml_root
from searchos_nb.web.ratelimit import Pace
from searchos_nb.web.results import Hit

if TYPE_CHECKING:
    import httpx

_TOOLS = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"
_ARTICLE_URL = re.compile(r"https?://pubmed\.ncbi\.nlm\.nih\.gov/(\d+)/?")


class PubMed(Api):
    """Searches PubMed for biomedical articles, and looks them up by id."""

    name = "pubmed"
    skill = "pubmed"
    hosts = ("eutils.ncbi.nlm.nih.gov",)
    searched_sites = ("pubmed.ncbi.nlm.nih.gov",)
    intents = ("academic",)
    english_only = True
    weight = 0.82
    key_variable = "NCBI_API_KEY"

    @property
    def pace(self) -> Pace:
        return Pace(10 if self.key else 3, 1, at_once=3)

    def params(self) -> dict[str, str | None]:
        return {"tool": "searchos", "email": self.email, "api_key": self.key}

    async def search(self, query: Query) -> list[Hit]:
        ids, _, _ = await self._search_ids(" ".join(query.keywords), "relevance", query.offset, query.limit)
        articles, _ = await self._fetch_articles(ids) if ids else ([], "")
        return [
            Hit(
                _url_of(article),
                _text(article.find(".//ArticleTitle")),
                date=article.findtext(".//PubDate/Year"),
                text="\n\n".join(map(_text, article.iter("AbstractText"))),
            )
            for article in articles
        ]

    async def run(
        self,
        term: str = "",
        ids: Sequence[str] = (),
        sort: Literal["relevance", "pub_date"] = "relevance",
        page: int = 1,
    ) -> ApiResult:
        require_one_of(term=term, ids=ids)
        skipped = offset_of(page)
        if term:
            ids, total, url = await self._search_ids(term, sort, skipped, PER_PAGE)
        else:
            ids, total, url = ids[skipped : skipped + PER_PAGE], str(len(ids)), ""
        articles, url = await self._fetch_articles(ids) if ids else ([], url)
        rows = list(map(_record, articles))
        return ApiResult("PubMed articles", url, rows=rows, note=range_note(len(rows), total, skipped))

    async def read(self, url: str) -> ApiResult | None:
        found = _ARTICLE_URL.fullmatch(url)
        articles, _ = await self._fetch_articles([found[1]]) if found else ([], "")
        if not articles:
            return None
        parts = articles[0].findall("MedlineCitation/Article/Abstract/AbstractText")
        abstract = [": ".join(filter(None, (part.get("Label"), _text(part)))) for part in parts]
        return ApiResult(_text(articles[0].find(".//ArticleTitle")), url, _record(articles[0]) | {"Abstract": abstract})

    def fault(self, reply: httpx.Response) -> Fault | None:
        if "api key invalid" in str(json_field(reply, "error")).lower():
            return "bad_key"
        if reply.is_success and (b"<ERROR>" in reply.content or json_field(reply, "esearchresult", "ERROR")):
            return "unreachable" if b"Backend failed" in reply.content else "bad_request"
        return None

    async def _search_ids(self, term: str, sort: str, start: int, most: int) -> tuple[list[str], str, str]:
        """The PMIDs of a page of results, how many there are in all, and the URL that was asked."""
        reply = await self.get(f"{_TOOLS}/esearch.fcgi", db="pubmed", term=term, sort=sort, retmax=most, retstart=start)
        found = xml_root(reply, "eSearchResult")
        return (
            [element.text or "" for element in found.findall("IdList/Id")],
            found.findtext("Count", ""),
            str(reply.url),
        )

    async def _fetch_articles(self, ids: Sequence[str]) -> tuple[list[etree._Element], str]:
        """Those of the articles that exist, in the order given, and the URL that was asked."""
        reply = await self.get(f"{_TOOLS}/efetch.fcgi", db="pubmed", id=",".join(ids), retmode="xml")
        articles = {article.findtext(".//PMID", ""): article for article in xml_root(reply, "PubmedArticleSet")}
        return [articles[pmid] for pmid in ids if pmid in articles], str(reply.url)


def _url_of(article: etree._Element) -> str:
    return f"https://pubmed.ncbi.nlm.nih.gov/{article.findtext('.//PMID')}/"


def _text(element: etree._Element | None) -> str:
    return "" if element is None else "".join(element.itertext())


def _record(article: etree._Element) -> dict[str, object]:
    parts = ("ForeName", "LastName", "CollectiveName")
    authors = ([_text(author.find(part)) for part in parts] for author in article.findall(".//AuthorList/Author"))
    return {
        "Title": Hyperlink(_text(article.find(".//ArticleTitle")), _url_of(article)),
        "PMID": article.findtext(".//PMID"),
        "DOI": article.findtext("PubmedData/ArticleIdList/ArticleId[@IdType='doi']"),  # its references have DOIs too
        "Authors": [" ".join(name) for name in authors],
        "Journal": article.findtext(".//Journal/Title"),
        "Published": " ".join(map(_text, reversed(article.findall(".//PubDate/*")))),
        "Types": list(map(_text, article.findall(".//PublicationType"))),
    }
