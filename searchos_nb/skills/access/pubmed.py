"""Biomedical articles in PubMed."""

import re
from collections.abc import Sequence
from typing import Literal

from lxml import etree

from searchos_nb.skills.access.api import PER_PAGE, Api, one_of, skipped
from searchos_nb.skills.result import Link, Result, count
from searchos_nb.web.sources.pubmed import SEARCH, fetch_articles
from searchos_nb.web.sources.service import xml

_ARTICLE_URL = re.compile(r"https?://pubmed\.ncbi\.nlm\.nih\.gov/(\d+)/?")


async def run(
    api: Api,
    term: str = "",
    ids: Sequence[str] = (),
    sort: Literal["relevance", "pub_date"] = "relevance",
    page: int = 1,
) -> Result:
    one_of(term=term, ids=ids)
    before, total = skipped(page), str(len(ids))
    if term:
        reply = await api.get(SEARCH, db="pubmed", term=term, sort=sort, retmax=PER_PAGE, retstart=before)
        found = xml(reply, "eSearchResult")
        ids, total = [one.text or "" for one in found.findall("IdList/Id")], found.findtext("Count", "")
    else:
        ids = ids[before : before + PER_PAGE]
    articles = await fetch_articles(api.get, ids) if ids else {}
    rows = [_record(articles[pmid]) for pmid in ids if pmid in articles]
    return Result("PubMed articles", api.url, rows=rows, note=count(len(rows), total, before))


async def read(api: Api, url: str) -> Result | None:
    if (
        not (found := _ARTICLE_URL.fullmatch(url))
        or (article := (await fetch_articles(api.get, [found[1]])).get(found[1])) is None
    ):
        return None
    parts = article.findall("MedlineCitation/Article/Abstract/AbstractText")
    abstract = [": ".join(filter(None, (part.get("Label"), _text(part)))) for part in parts]
    return Result(_text(article.find(".//ArticleTitle")), url, _record(article) | {"Abstract": abstract})


def _text(element: etree._Element | None) -> str:
    return "" if element is None else "".join(element.itertext())


def _record(article: etree._Element) -> dict[str, object]:
    pmid = article.findtext(".//PMID")
    parts = ("ForeName", "LastName", "CollectiveName")
    authors = ([_text(author.find(part)) for part in parts] for author in article.findall(".//AuthorList/Author"))
    return {
        "Title": Link(_text(article.find(".//ArticleTitle")), f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/"),
        "PMID": pmid,
        "DOI": article.findtext("PubmedData/ArticleIdList/ArticleId[@IdType='doi']"),  # its references have DOIs too
        "Authors": [" ".join(name) for name in authors],
        "Journal": article.findtext(".//Journal/Title"),
        "Published": " ".join(map(_text, reversed(article.findall(".//PubDate/*")))),
        "Types": list(map(_text, article.findall(".//PublicationType"))),
    }
