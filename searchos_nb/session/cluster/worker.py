"""One shard on a worker: a small session of its own, whose news goes home as it happens."""

import socket
import tempfile
from concurrent.futures import wait
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from searchos_nb.errors import BudgetSpent
from searchos_nb.session import background
from searchos_nb.session.runner import Runner
from searchos_nb.settings import Settings
from searchos_nb.state import Change, Source, Store
from searchos_nb.state import events as e

TICK = 0.1  # seconds between reports

Reported = e.Found | e.Looked | e.Chosen | e.Called | e.Stepped | e.Noted | e.RecipeLearned | e.RecipeDropped


class News(msgspec.Struct):
    pages: list[tuple[Source, str, bytes]]
    events: list[Reported]


@dataclass(frozen=True)
class Shard:
    name: str  # of its queue of news and of its signal, on the scheduler
    events: list[e.Event]  # that set its session up
    settings: Settings
    sender: str  # the machine


class Outcome(NamedTuple):
    how: Literal["done", "stopped", "lost", "spent", "failed"]
    reason: str = ""


def run_shard(shard: Shard) -> Outcome:
    import distributed

    dask: Any = distributed
    client = dask.get_client()
    signal = dask.Variable(shard.name, client)
    if (told := _told(signal)) != "go":
        # Dask runs a dead worker's task again, which would spend the same allowance twice.
        return Outcome("lost" if told == "taken" else "stopped")
    signal.set("taken")
    scratch = Path(dask.get_worker().local_directory)
    home = shard.settings.home if shard.sender == socket.gethostname() else scratch / "searchos"
    settings = shard.settings.model_copy(update={"home": home, "variables": Settings.read().variables})
    with (
        tempfile.TemporaryDirectory(dir=scratch) as folder,
        closing(Store(Path(folder, "shard.db"))) as store,
        closing(dask.Queue(shard.name, client)) as queue,
    ):
        store.commit(*shard.events, e.StatusChanged("running"))
        runner = Runner(store, settings)
        try:
            return _work(runner, queue, signal)
        finally:
            _stop(runner)


def _work(runner: Runner, queue: Any, signal: Any) -> Outcome:
    changes: list[Change] = []
    runner.store.watch(changes.append)
    runner.start()
    while True:
        if stopped := _told(signal) != "taken":
            _stop(runner)
        ended = bool(wait([runner.scheduler.idle], TICK).done)
        with runner.store.lock:
            news = _news(runner.store, changes)
            changes.clear()
        if news.pages or news.events:
            queue.put(msgspec.msgpack.encode(news))
        if ended and (halt := runner.scheduler.halt):
            return Outcome("spent" if isinstance(halt, BudgetSpent) else "failed", runner.settings.redact(str(halt)))
        if ended:
            return Outcome("stopped" if stopped else "done")


def _news(store: Store, changes: list[Change]) -> News:
    events = [change.record.event for change in changes]
    sources = (event.source for event in events if isinstance(event, e.PageStored))
    pages = [(source, store.text(source.id), store.blob("body", source.id) or b"") for source in sources]
    return News(pages, [event for event in events if isinstance(event, Reported)])


def _told(signal: Any) -> str:
    try:
        return str(signal.get(timeout=5))
    except TimeoutError:  # the session has let go of this shard
        return "stop"


def _stop(runner: Runner) -> None:
    def stop() -> None:
        if runner.state.status == "running":
            runner.store.commit(e.StatusChanged("stopped"))
            runner.scheduler.wake()

    background.call(stop)
    runner.scheduler.idle.result()
