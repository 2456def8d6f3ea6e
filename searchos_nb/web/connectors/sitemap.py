"""A site's pages as its sitemaps list them, for directories that search engines reach badly."""

import gzip
import re
from urllib.parse import unquote, urljoin

from lxml import etree

from searchos_nb.errors import BadInput, CouldNotLook, WebError
from searchos_nb.web.connectors.api import Api, ApiResult, Hyperlink, range_note
from searchos_nb.web.urls import host_of

MAX_SITEMAPS = 10
MAX_ROWS = 1000


class Sitemap(Api):
    """Lists a site's pages from its sitemaps, or only those whose addresses contain some words."""

    name = "sitemap"
    skill = "sitemap"

    async def run(self, site: str, contains: str = "") -> ApiResult:
        site = site if "://" in site else f"https://{site}"
        if not host_of(site):
            raise BadInput("site is a host or a URL.")
        waiting = [site] if site.endswith(".xml") else await self._sitemaps_of(site)
        wanted = contains.lower().split()
        seen = set(waiting)
        read: list[str] = []
        faults: list[CouldNotLook] = []
        pages: dict[str, str] = {}

        def fits(url: str) -> bool:
            return all(word in unquote(url).lower() for word in wanted)

        while waiting and len(read) + len(faults) < MAX_SITEMAPS:
            try:
                file = await self.open(waiting.pop(0))
                is_index, entries = _parse_sitemap(file.body)
            except CouldNotLook as error:
                faults.append(error)
                continue
            read.append(file.url)
            if is_index:
                waiting = sorted(
                    [*waiting, *(url for url in entries if url not in seen)], key=lambda url: not fits(url)
                )
                seen.update(entries)
            else:
                pages |= {url: changed for url, changed in entries.items() if fits(url)}
        if not read:
            raise faults[0]
        rows = [
            {"Page": Hyperlink(None, url), "Changed": changed[:10]} for url, changed in list(pages.items())[:MAX_ROWS]
        ]
        note = range_note(len(rows), len(pages))
        if unread := len(waiting) + len(faults):
            note += f" The list may be incomplete: {unread} of the site's sitemaps went unread."
        return ApiResult(f"Sitemap of {host_of(site)}", read[0], rows=rows, note=note)

    async def _sitemaps_of(self, site: str) -> list[str]:
        """The sitemaps that a site's robots.txt names, or else the usual one."""
        try:
            robots = (await self.open(urljoin(site, "/robots.txt"))).body.decode(errors="replace")
        except CouldNotLook:
            robots = ""
        named = re.findall(r"^\W*sitemap\s*:\s*(\S+)", robots, re.IGNORECASE | re.MULTILINE)
        return [urljoin(site, url) for url in dict.fromkeys(named or ["/sitemap.xml"])]


def _parse_sitemap(body: bytes) -> tuple[bool, dict[str, str]]:
    """Whether a file lists other sitemaps, and its URLs with their dates."""
    if body.startswith(b"\x1f\x8b"):  # opening it has shown that it unpacks within the size limit
        body = gzip.decompress(body)
    root = etree.fromstring(body.strip(), etree.XMLParser(resolve_entities=False, no_network=True, recover=True))
    kind = None if root is None else etree.QName(root).localname
    if kind not in ("urlset", "sitemapindex"):  # many sites answer any path with their home page
        raise WebError("The site has no sitemap there.", "missing")
    entries = {one.findtext("{*}loc", "").strip(): one.findtext("{*}lastmod", "").strip() for one in root}
    return kind == "sitemapindex", {url: changed for url, changed in entries.items() if url}
