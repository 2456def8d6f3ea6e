"""GitHub's repositories, releases and issues."""

import base64
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

from searchos_nb.errors import BadInput, WebError
from searchos_nb.pages.plain import markdown_to_html
from searchos_nb.skills.access.api import PER_PAGE, Api, skipped
from searchos_nb.skills.result import Link, Result, count

_API = "https://api.github.com"
_REPO = r"[\w-]+/(?!\.+(?:/|$))[\w.-]+"
_REPO_URL = re.compile(rf"https?://(?:www\.)?github\.com/({_REPO})(/releases)?/?")


async def run(
    api: Api,
    what: Literal["repository", "releases", "repositories", "issues"],
    query: str,
    sort: Literal["best", "stars", "updated"] = "best",
    page: int = 1,
) -> Result:
    if what in ("repository", "releases"):
        if not re.fullmatch(_REPO, query):
            raise BadInput(f"For {what}, query is owner/name.")
        return await _repository(api, query) if what == "repository" else await _releases(api, query, page)
    order, before = None if sort == "best" else sort, skipped(page)
    reply = await api.json(f"{_API}/search/{what}", q=query, sort=order, per_page=PER_PAGE, page=page)
    if reply.get("incomplete_results") and not reply["items"]:
        raise WebError("GitHub's search timed out.")
    rows = list(map(_issue if what == "issues" else _summary, reply["items"]))
    total = None if reply.get("incomplete_results") else reply["total_count"]
    return Result(f"GitHub {what}", api.url, rows=rows, note=count(len(rows), total, before))


async def read(api: Api, url: str) -> Result | None:
    if not (found := _REPO_URL.fullmatch(url)):
        return None
    result = await _releases(api, found[1], 1) if found[2] else await _repository(api, found[1])
    if found[2] and len(result.rows) in (0, 2 * PER_PAGE):  # the site also lists bare tags, and links to the rest
        return None
    return replace(result, url=url)


async def _repository(api: Api, name: str) -> Result:
    repository, url, readme = await api.json(f"{_API}/repos/{name}"), api.url, ""
    try:
        with suppress(ValueError):
            readme = base64.b64decode((await api.json(f"{_API}/repos/{name}/readme"))["content"]).decode()
    except WebError as error:
        if error.fault != "missing":
            raise
    more = {"Homepage": Link(None, repository.get("homepage")), "Topics": repository.get("topics")}
    return Result(repository["full_name"], url, _summary(repository) | more, markup=markdown_to_html(readme))


async def _releases(api: Api, name: str, page: int) -> Result:
    before = 2 * skipped(page)
    releases = await api.json(f"{_API}/repos/{name}/releases", per_page=2 * PER_PAGE, page=page)
    rows = [
        {
            "Tag": Link(release["tag_name"], release["html_url"]),
            "Name": release.get("name"),
            "Published": (release.get("published_at") or "")[:10],
            "Pre-release": release["prerelease"],
        }
        for release in releases
    ]
    total = None if len(rows) == 2 * PER_PAGE else before + len(rows)
    return Result(f"Releases of {name}", api.url, rows=rows, note=count(len(rows), total, before))


def _summary(repository: dict[str, Any]) -> dict[str, object]:
    terms = repository.get("license") or {}
    return {
        "Repository": Link(repository["full_name"], repository["html_url"]),
        "Description": repository.get("description"),
        "Stars": repository["stargazers_count"],
        "Forks": repository["forks_count"],
        "Open issues and pull requests": repository["open_issues_count"],
        "Language": repository.get("language"),
        "License": terms.get("name") if terms.get("spdx_id") == "NOASSERTION" else terms.get("spdx_id"),
        "Created": repository["created_at"][:10],
        "Last push": (repository.get("pushed_at") or "")[:10],
        "Archived": repository.get("archived"),
    }


def _issue(issue: dict[str, Any]) -> dict[str, object]:
    return {
        "Title": Link(issue["title"], issue["html_url"]),
        "Number": issue["number"],
        "Kind": "pull request" if "pull_request" in issue else "issue",
        "State": issue["state"],
        "Comments": issue["comments"],
        "Opened": issue["created_at"][:10],
        "Closed": (issue.get("closed_at") or "")[:10],
    }
