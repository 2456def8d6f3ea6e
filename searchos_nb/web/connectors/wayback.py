"""The Internet Archive's copy of a page that is gone or has changed."""

import re
import time
from urllib.parse import urlsplit

from searchos_nb.errors import BadInput, WebError
from searchos_nb.web.connectors.api import Api
from searchos_nb.web.ratelimit import Pace
from searchos_nb.web.results import Download
from searchos_nb.web.urls import host_of, is_private_host, on_host


class Wayback(Api):
    """Fetches an archived copy of a public page from the Internet Archive's Wayback Machine."""

    name = "wayback"
    skill = "wayback"
    hosts = ("archive.org",)
    wants_contact = True
    attempts = 2
    pace = Pace(15, 60, at_once=2)

    async def run(self, url: str, date: str = "") -> Download:
        """Fetch the copy nearest to a date. It keeps the archive's URL, so that it is never taken for today's page."""
        if not re.fullmatch(r"(\d{4}(-?\d\d){0,2})?", date):
            raise BadInput("date is a year, a month or a day, such as 2019 or 2019-05-03.")
        is_secret = is_private_host(host_of(url)) or any(on_host(url, host) for host in self.settings.headers)
        if urlsplit(url).scheme not in ("http", "https") or is_secret or not self.pages.permits(url):
            raise BadInput("Only a public page on an allowed host is sought in the archive.")
        stamp = date.replace("-", "") or time.strftime("%Y%m%d")  # with no date it may wrongly report no copy
        reply, _ = await self.get_json("https://archive.org/wayback/available", url=url, timestamp=stamp)
        copy = reply["archived_snapshots"].get("closest", {})
        if not (copy.get("available") and copy.get("status", "200") == "200"):
            raise WebError("The archive offers no copy of that page.", "missing")
        # "if_" asks for the page without the archive's toolbar.
        page = await self.get(f"https://web.archive.org/web/{int(copy['timestamp'])}if_/{url}")
        return Download(str(page.url), page.content, page.headers.get("Content-Type", ""), time.time(), "")
