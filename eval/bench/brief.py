"""How long a brief takes on the closed web, and whether its points are on their pages."""

import os
import statistics
import subprocess
import sys
import time

from eval.bench import _closed_web as closed_web
from searchos import brief

LATENCY = 200  # milliseconds
QUESTIONS = (
    "How does VACUUM work in SQLite?",
    "What is a partial index?",
    "What are exception groups in Python?",
    "How do I write unit tests with unittest?",
    "What are the drawbacks of .htaccess files?",
    "PostgreSQL checkpoints",
    "How does content negotiation work in Apache httpd?",
    "什么是 systemd？",
    "如何设置虚拟专用网络 VPN？",
    "Debian 的发行周期",
)


def measure() -> dict[str, float]:
    if not closed_web.is_there():
        return {}
    with closed_web.serving(LATENCY):
        return _briefs("without fetching", fetch=False) | _briefs("by default", fetch=True) | _command()


def _briefs(name: str, fetch: bool) -> dict[str, float]:
    """The server runs in this process, so the CPU time includes its share."""
    seconds, cpu, points, misplaced, repeated = [], [], 0, 0, 0
    for question in QUESTIONS:
        began, used = time.monotonic(), time.process_time()
        found = brief(question, fetch=fetch, sources=["searxng"], cache_hours=0, progress=False)
        seconds.append(time.monotonic() - began)
        cpu.append(time.process_time() - used)
        points += len(found.points)
        misplaced += len(found.verify())
        repeated += int(found.points["text"].duplicated().sum())
    return {
        f"{name}: median time (s)": statistics.median(seconds),
        f"{name}: longest time (s)": max(seconds),
        f"{name}: median CPU time (s)": statistics.median(cpu),
        f"{name}: points in {len(QUESTIONS)} briefs": points,
        f"{name}: findings not on their stored page": misplaced,
        f"{name}: repeated points": repeated,
    }


def _command() -> dict[str, float]:
    command = [sys.executable, "-m", "searchos", "brief", QUESTIONS[0], "--no-fetch", "--fresh", "-s", "searxng"]
    began, used = time.monotonic(), os.times()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    now = os.times()
    cpu = now.children_user + now.children_system - used.children_user - used.children_system
    name = "the command without fetching, start-up included"
    return {f"{name}: time (s)": time.monotonic() - began, f"{name}: CPU time (s)": cpu}
