"""What an access skill gives, and how that becomes a page which is stored and quoted like any other."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import NamedTuple

from searchos_nb.web import Download, Page

HTML = "text/html; charset=utf-8"


class Link(NamedTuple):
    text: str | None
    url: str | None


Record = Mapping[str, object]  # values are text, numbers, booleans, links, lists of these, or None


@dataclass(frozen=True)
class Result:
    title: str
    url: str  # where a user can check it
    fields: Record = field(default_factory=dict)
    rows: Sequence[Record] = ()
    note: str = ""
    markup: str = ""  # a service's own HTML, such as an article's
    language: str = "en"  # it also says how numbers are written

    def content(self) -> str:
        parts = [f"<p>{escape(self.note)}</p>"] if self.note else []
        if fields := {label: cell for label, value in self.fields.items() if (cell := _cell(value))}:
            parts += ["<dl>", *(f"<dt>{escape(label)}</dt><dd>{cell}</dd>" for label, cell in fields.items()), "</dl>"]
        if headers := list(dict.fromkeys(header for row in self.rows for header in row)):
            parts += ["<table><thead><tr>", *(f"<th>{escape(header)}</th>" for header in headers), "</tr></thead>"]
            parts += ["<tr>" + "".join(f"<td>{_cell(row.get(h))}</td>" for h in headers) + "</tr>" for row in self.rows]
            parts.append("</table>")
        return "\n".join([*parts, self.markup])

    def download(self) -> Download:
        title = escape(" ".join(self.title.split()))
        text = f'<!doctype html><html lang="{escape(self.language)}"><title>{title}</title><h1>{title}</h1>\n'
        return Download(self.url, (text + self.content()).encode(errors="replace"), HTML, time.time(), "")


def count(shown: int, total: int | str | None, skipped: int = 0) -> str:
    """Says how much of a list this is, so that a part is not taken for the whole."""
    if not shown:
        return "Nothing was found."
    return f"Results {skipped + 1} to {skipped + shown} of {'more' if total is None else total}."


async def to_page(got: Result | Download, skill: str) -> Page:
    def build() -> Page:
        raw = got.download() if isinstance(got, Result) else got
        return Download(raw.url, raw.body, raw.content_type, raw.fetched_at, f"skill {skill}").parsed()

    return await asyncio.to_thread(build)


def _cell(value: object) -> str:
    match value:
        case Link(text, url) if url:
            return f'<a href="{escape(url)}">{_cell(text or url)}</a>'
        case Link(text, _):
            return _cell(text)
        case list() | tuple():
            return "<br>".join(filter(None, map(_cell, value)))
        case bool():
            return str(value).lower()
    return "" if value is None else escape(" ".join(str(value).split()))
