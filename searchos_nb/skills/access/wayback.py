"""The Internet Archive's copy of a page that is gone or has changed."""

import re
import time
from urllib.parse import urlsplit

from searchos_nb.errors import BadInput, WebError
from searchos_nb.skills.access.api import Api
from searchos_nb.web import Download, host_of, on_host
from searchos_nb.web.guard import is_private


async def run(api: Api, url: str, date: str = "") -> Download:
    """The copy keeps the archive's URL, so that it is never taken for the page of today."""
    if not re.fullmatch(r"(\d{4}(-?\d\d){0,2})?", date):
        raise BadInput("date is a year, a month or a day, such as 2019 or 2019-05-03.")
    is_secret = is_private(host_of(url)) or any(on_host(url, host) for host in api.settings.headers)
    if urlsplit(url).scheme not in ("http", "https") or is_secret or not api.web.permits(url):
        raise BadInput("Only a public page on an allowed host is sought in the archive.")
    stamp = date.replace("-", "") or time.strftime("%Y%m%d")  # with no date it may wrongly report no copy
    reply = await api.json("https://archive.org/wayback/available", url=url, timestamp=stamp)
    copy = reply["archived_snapshots"].get("closest", {})
    if not (copy.get("available") and copy.get("status", "200") == "200"):
        raise WebError("The archive offers no copy of that page.", "missing")
    page = await api.get(f"https://web.archive.org/web/{int(copy['timestamp'])}if_/{url}")  # "if_": with no toolbar
    return Download(api.url, page.content, page.headers.get("Content-Type", ""), time.time(), "")
