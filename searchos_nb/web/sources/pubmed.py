"""PubMed: biomedical literature, through NCBI's E-utilities."""

from collections.abc import Awaitable, Callable, Sequence

import httpx
from lxml import etree

from searchos_nb.errors import Fault
from searchos_nb.web.pace import Pace
from searchos_nb.web.results import Hit
from searchos_nb.web.sources.query import Query
from searchos_nb.web.sources.service import Service, field, xml

_TOOLS = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"
SEARCH = f"{_TOOLS}/esearch.fcgi"


class PubMed(Service):
    name = "pubmed"
    hosts = ("eutils.ncbi.nlm.nih.gov",)
    covers = ("pubmed.ncbi.nlm.nih.gov",)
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
        reply = await self.get(
            SEARCH,
            db="pubmed",
            term=" ".join(query.keywords),
            retmax=query.limit,
            retstart=query.offset,
            sort="relevance",
        )
        ids = [found.text or "" for found in xml(reply, "eSearchResult").findall("IdList/Id")]
        if not ids:
            return []
        articles = await fetch_articles(self.get, ids)
        return [
            Hit(
                f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/",
                _text(articles[pmid], "ArticleTitle"),
                date=articles[pmid].findtext(".//PubDate/Year"),
                text=_text(articles[pmid], "AbstractText"),
            )
            for pmid in ids
            if pmid in articles
        ]

    def fault(self, reply: httpx.Response) -> Fault | None:
        if "api key invalid" in str(field(reply, "error")).lower():
            return "bad_key"
        if reply.is_success and (b"<ERROR>" in reply.content or field(reply, "esearchresult", "ERROR")):
            return "unreachable" if b"Backend failed" in reply.content else "bad_request"
        return None


async def fetch_articles(
    get: Callable[..., Awaitable[httpx.Response]], ids: Sequence[str]
) -> dict[str, etree._Element]:
    """By PMID."""
    reply = await get(f"{_TOOLS}/efetch.fcgi", db="pubmed", id=",".join(ids), retmode="xml")
    return {article.findtext(".//PMID", ""): article for article in xml(reply, "PubmedArticleSet")}


def _text(article: etree._Element, tag: str) -> str:
    return "\n\n".join("".join(part.itertext()) for part in article.iter(tag))
