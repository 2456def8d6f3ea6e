"""The cost of routing among 500 skills, and of one call in the sandbox."""

import asyncio
import random
import statistics
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from searchos_nb.settings import Settings
from searchos_nb.skills import Skills, catalogue, runner
from searchos_nb.state import Store
from searchos_nb.web import Web

SKILLS, QUESTIONS = 500, 20
_SCRIPT = "def run(query: str, page: int = 1): ...\ndef read(url): ..."


def _write(folder: Path, count: int, vocabulary: list[str], chance: random.Random) -> None:
    """Half are strategies and half have scripts."""
    for number in range(count):
        path = folder / f"skill-{number}"
        (path / "scripts").mkdir(parents=True)
        description, keywords = " ".join(chance.sample(vocabulary, 20)), ", ".join(chance.sample(vocabulary, 8))
        metadata = f"metadata:\n  keywords: {keywords}\n  hosts: site{number}.example"
        (path / "SKILL.md").write_text(f"---\nname: {path.name}\ndescription: {description}\n{metadata}\n---\nText.")
        if number % 2:
            (path / "scripts" / "skill.py").write_text(_SCRIPT)


async def _no_fetch(url: str, params: Mapping[str, Any]) -> dict[str, Any]:
    raise RuntimeError("This script fetches nothing.")


async def _measure(home: Path) -> dict[str, float]:
    chance, settings = random.Random(0), Settings.read(home=home)
    vocabulary = ["".join(chance.choices("aeioubcdfglmnprst", k=8)) for _ in range(3000)]
    _write(home / "skills", SKILLS - len(catalogue(settings).entries), vocabulary, chance)
    store = Store(home / "session.sqlite")
    starts, routes, urls, calls = [], [], [], []
    async with Web(settings) as web:
        for _ in range(QUESTIONS):
            question = " ".join(chance.sample(vocabulary, 40))
            began = time.process_time()
            skills = Skills(settings, web, None, store)
            made = time.process_time()
            await skills.shortlist(question)
            skills.advice(question)
            routed = time.process_time()
            await skills.open("https://elsewhere.example/page")
            starts.append(made - began)
            routes.append(routed - made)
            urls.append(time.process_time() - routed)
    for _ in range(5):
        began = time.perf_counter()
        await runner.run_in_sandbox(_SCRIPT, "read", {"url": ""}, _no_fetch)
        calls.append(time.perf_counter() - began)
    return {
        "loading 500 skills and the first routing in a process (ms of CPU)": (starts[0] + routes[0]) * 1e3,
        "loading 500 skills for a later run (ms of CPU)": statistics.median(starts) * 1e3,
        "routing a question among 500 skills (ms of CPU)": statistics.median(routes) * 1e3,
        "routing a URL among 500 skills (ms of CPU)": statistics.median(urls) * 1e3,
        "an empty call in the sandbox (ms)": statistics.median(calls) * 1e3,
    }


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        return asyncio.run(_measure(Path(home)))
