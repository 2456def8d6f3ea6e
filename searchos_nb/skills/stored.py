"""A page that a session has stored, to learn from or to test on."""

import asyncio

from searchos_nb.state import Source, Store
from searchos_nb.web import Download, Page


async def stored_page(store: Store, source: Source) -> Page:
    body = store.blob("body", source.id) or b""
    return await asyncio.to_thread(
        Download(source.url, body, source.content_type, source.fetched_at, source.via).parsed
    )
