"""GitHub's repositories, releases and issues."""

from __future__ import annotations

import base64
import re
import time
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from searchos_nb import pages
from searchos_nb.errors import BadInput, Fault, WebError
from searchos_nb.web.connectors.api import PER_PAGE, Api, ApiResult, Hyperlink, JsonReply, offset_of, range_note
from searchos_nb.web.connectors.query import Query
from searchos_nb.web.ratelimit import Pace
from searchos_nb.web.results import Hit

if TYPE_CHECKING:
    import httpx

_API = "https://api.github.com"
_MAX_RESULTS = 1000
_MAX_CHARACTERS = 256
_RELEASES_PER_PAGE = 100
_REPO = r"[\w-]+/(?!\.+(?:/|$))[\w.-]+"
_REPO_URL = re.compile(rf"https?://(?:www\.)?github\.com/({_REPO})(/releases)?/?")


class GitHub(Api):
    """Searches GitHub's repositories and issues, and looks up a repository's details and releases."""

    name = "github"
    skill = "github"
    hosts = ("api.github.com",)
    searched_sites = ("github.com",)
    intents = ("tech",)
    english_only = True
    weight = 0.8
    key_variable = "GITHUB_TOKEN"

    @property
    def pace(self) -> Pace:
        return Pace(30 if self.key else 10, 60, at_once=2)

    def rate_limit_for(self, url: str) -> tuple[str, Pace]:
        """Give requests for repositories a limit apart from searches. `requested_pause` follows their hourly quota."""
        if url.startswith(f"{_API}/repos/"):
            return f"{self.rate_limit_name} for repositories", Pace(10, 1, at_once=2)
        return super().rate_limit_for(url)

    def headers(self) -> dict[str, str]:
        token = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        return {"Accept": "application/vnd.github+json", **self.user_agent_header, **token}

    async def search(self, query: Query) -> list[Hit]:
        if query.offset >= _MAX_RESULTS:
            return []
        keywords = " ".join(query.keywords)[:_MAX_CHARACTERS]
        found, _ = await self._search_api("repositories", q=keywords, per_page=min(query.limit, 100), page=query.page)
        return [
            Hit(item["html_url"], item["full_name"], item.get("description"), date=item.get("pushed_at"))
            for item in found["items"]
        ]

    async def run(
        self,
        what: Literal["repository", "releases", "repositories", "issues"],
        query: str,
        sort: Literal["best", "stars", "updated"] = "best",
        page: int = 1,
    ) -> ApiResult:
        if what in ("repository", "releases"):
            if not re.fullmatch(_REPO, query):
                raise BadInput(f"For {what}, query is owner/name.")
            return await self._repository(query) if what == "repository" else await self._releases(query, page)
        if what == "issues" and not re.search(r"\b(is|type):(issue|pr|pull-request)\b", query):
            query += " is:issue"  # GitHub refuses a search that names neither kind
        order = None if sort == "best" else sort
        skipped = offset_of(page)
        reply, url = await self._search_api(what, q=query, sort=order, per_page=PER_PAGE, page=page)
        rows = list(map(_issue if what == "issues" else _summary, reply["items"]))
        total = None if reply.get("incomplete_results") else reply["total_count"]
        return ApiResult(f"GitHub {what}", url, rows=rows, note=range_note(len(rows), total, skipped))

    async def read(self, url: str) -> ApiResult | None:
        if not (found := _REPO_URL.fullmatch(url)):
            return None
        name, wants_releases = found.groups()
        if not wants_releases:
            return replace(await self._repository(name), url=url)
        result = await self._releases(name, 1)
        if len(result.rows) in (0, _RELEASES_PER_PAGE):  # the site also lists bare tags, and links to the rest
            return None
        return replace(result, url=url)

    def fault(self, reply: httpx.Response) -> Fault | None:
        if reply.status_code != 403:
            return None
        is_limit = self.requested_pause(reply) or "Retry-After" in reply.headers or "rate limit" in reply.text.lower()
        return "throttled" if is_limit else "blocked"

    def requested_pause(self, reply: httpx.Response) -> float:
        reset = reply.headers.get("x-ratelimit-reset", "")
        if reply.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
            return max(0.0, int(reset) - time.time())
        return 0.0

    async def _search_api(self, what: str, **params: Any) -> JsonReply:
        found = await self.get_json(f"{_API}/search/{what}", **params)
        if found.data.get("incomplete_results") and not found.data["items"]:
            raise WebError(f"The search of {self.name_and_address} timed out.")
        return found

    async def _repository(self, name: str) -> ApiResult:
        repository, url = await self.get_json(f"{_API}/repos/{name}")
        readme = ""
        try:
            with suppress(ValueError):
                file, _ = await self.get_json(f"{_API}/repos/{name}/readme")
                readme = base64.b64decode(file["content"]).decode()
        except WebError as error:
            if error.fault != "missing":
                raise
        more = {"Homepage": Hyperlink(None, repository.get("homepage")), "Topics": repository.get("topics")}
        return ApiResult(
            repository["full_name"], url, _summary(repository) | more, markup=pages.markdown_to_html(readme)
        )

    async def _releases(self, name: str, page: int) -> ApiResult:
        skipped = offset_of(page, _RELEASES_PER_PAGE)
        releases, url = await self.get_json(f"{_API}/repos/{name}/releases", per_page=_RELEASES_PER_PAGE, page=page)
        rows = [
            {
                "Tag": Hyperlink(release["tag_name"], release["html_url"]),
                "Name": release.get("name"),
                "Published": (release.get("published_at") or "")[:10],
                "Pre-release": release["prerelease"],
            }
            for release in releases
        ]
        total = None if len(rows) == _RELEASES_PER_PAGE else skipped + len(rows)
        return ApiResult(f"Releases of {name}", url, rows=rows, note=range_note(len(rows), total, skipped))


def _summary(repository: dict[str, Any]) -> dict[str, object]:
    licence = repository.get("license") or {}
    return {
        "Repository": Hyperlink(repository["full_name"], repository["html_url"]),
        "Description": repository.get("description"),
        "Stars": repository["stargazers_count"],
        "Forks": repository["forks_count"],
        "Open issues and pull requests": repository["open_issues_count"],
        "Language": repository.get("language"),
        "License": licence.get("name") if licence.get("spdx_id") == "NOASSERTION" else licence.get("spdx_id"),
        "Created": repository["created_at"][:10],
        "Last push": (repository.get("pushed_at") or "")[:10],
        "Archived": repository.get("archived"),
    }


def _issue(issue: dict[str, Any]) -> dict[str, object]:
    return {
        "Title": Hyperlink(issue["title"], issue["html_url"]),
        "Number": issue["number"],
        "Kind": "pull request" if "pull_request" in issue else "issue",
        "State": issue["state"],
        "Comments": issue["comments"],
        "Opened": issue["created_at"][:10],
        "Closed": (issue.get("closed_at") or "")[:10],
    }
