"""The folder index, concurrency under latency, and fetching under faults. The last two need the closed web."""

import asyncio
import random
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from itertools import accumulate
from pathlib import Path

from eval.bench import _closed_web as closed_web
from searchos_nb.errors import WebError
from searchos_nb.settings import Settings
from searchos_nb.web import Web, host_of

_SYLLABLES = [first + second for first in "bdfgklmnprtvz" for second in "aiou"]


def measure() -> dict[str, float]:
    figures = asyncio.run(_folders())
    if closed_web.is_there():
        figures |= asyncio.run(_latency_and_faults())
    return figures


async def _folders() -> dict[str, float]:
    figures = {}
    shapes: list[tuple[str, Callable[[Path], dict[str, str]]]] = [
        ("3,000 documents of 1,000 words", lambda folder: _write_documents(folder, 3000, 1000)),
        ("20,000 documents of 40 words", lambda folder: _write_documents(folder, 20_000, 40)),
        ("a CSV of 20,000 rows", _write_sheet),
    ]
    for name, write in shapes:
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as home:
            wanted = write(Path(folder))
            settings = Settings.read(sources=[folder], home=home)
            for step in ("index", "reopen"):
                async with Web(settings) as web:
                    figures[f"{name}: {step} (s)"] = await _seconds(web.search("lake"))
            async with Web(settings) as web:
                times, right = [], 0
                for query, file in wanted.items():
                    began = time.perf_counter()
                    right += (await web.search(query)).hits[0].url.endswith(f"/{file}")
                    times.append(time.perf_counter() - began)
            figures[f"{name}: median search (ms)"] = 1000 * statistics.median(times)
            figures[f"{name}: right file first (share)"] = right / len(wanted)
    return figures


def _write_documents(folder: Path, count: int, length: int) -> dict[str, str]:
    """Made-up words with Zipf's frequencies. Gives queries, each with the file that answers it."""
    dice = random.Random(0)
    words = ["".join(dice.choices(_SYLLABLES, k=3)) for _ in range(30_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    for number in range(count):
        lines = [" ".join(dice.choices(words, cum_weights=weights, k=40)) for _ in range(length // 40)]
        body = "".join(f"<p>{line}.</p>" for line in [f"The depth of Lake L{number}x is {number % 300} m", *lines])
        (folder / f"{number}.html").write_text(f"<title>Survey</title>{body}")
    return {f"Lake L{number}x depth": f"{number}.html" for number in dice.sample(range(count), 40)}


def _write_sheet(folder: Path) -> dict[str, str]:
    _write_documents(folder, 50, 200)  # so that there are wrong files to find
    rows = "".join(f"Lake R{number}x,{number % 300},Region {number % 40}\n" for number in range(20_000))
    (folder / "lakes.csv").write_text(f"Lake,Depth,Region\n{rows}")
    return {f"Lake R{number}x depth": "lakes.csv" for number in range(250, 20_000, 500)}


async def _latency_and_faults() -> dict[str, float]:
    by_host = _small_pages()
    one_host = max(by_host.values(), key=len)[:16]
    urls = random.Random(0).sample([url for pages in by_host.values() for url in pages], 200)
    queries = [f"history {year}" for year in range(1950, 2000)]

    async def run(latency: int, faults: float, callers: int, jobs: Sequence[str]) -> tuple[float, int]:
        with closed_web.serving(latency, faults):
            async with Web(Settings.read(sources=["searxng"], cache_hours=0)) as web:
                return await _work_through(web, jobs, callers)

    (alone, _), (together, _) = await run(800, 0, 1, one_host), await run(800, 0, 8, one_host)
    searching, _ = await run(800, 0, 8, queries[:8])
    (clean, clean_count), (faulty, count) = await run(0, 0, 8, urls + queries), await run(0, 0.2, 8, urls + queries)
    return {
        "16 pages of one host at 800 ms: speed-up of 8 callers over 1 (times)": alone / together,
        "8 searches at 800 ms (s)": searching,
        "200 pages and 50 searches: answered without faults (count)": clean_count,
        "200 pages and 50 searches: answered with 20% faults (count)": count,
        "200 pages and 50 searches: without faults (s)": clean,
        "200 pages and 50 searches: with 20% faults (s)": faulty,
    }


def _small_pages() -> dict[str, list[str]]:
    """Large ones would measure the parser."""
    by_host = defaultdict(list)
    for page in closed_web.pages():
        if 2000 < len(page["body"]) < 60_000:
            by_host[host_of(page["url"])].append(page["url"])
    return by_host


async def _work_through(web: Web, jobs: Sequence[str], callers: int) -> tuple[float, int]:
    """The seconds taken, and how many of the URLs and queries were answered."""
    left, answered = list(jobs), 0

    async def work() -> None:
        nonlocal answered
        while left:
            job = left.pop()
            try:
                await (web.open(job) if job.startswith("http") else web.search(job))
            except WebError:
                continue
            answered += 1

    return await _seconds(asyncio.gather(*(work() for _ in range(callers)))), answered


async def _seconds(work: Awaitable[object]) -> float:
    began = time.perf_counter()
    await work
    return time.perf_counter() - began
