"""The worker's side of a cluster: it runs one shard as a small session of its own, and reports as it goes."""

import socket
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from searchos_nb.engine import lifecycle
from searchos_nb.errors import BudgetSpent
from searchos_nb.session import background
from searchos_nb.session.runner import Runner
from searchos_nb.settings import Settings
from searchos_nb.state import Change, Source, Store
from searchos_nb.state import events as e

REPORT_INTERVAL = 0.1  # seconds between reports

Reported = (
    e.Found
    | e.Looked
    | e.Chosen
    | e.DoubtsSettled
    | e.Withdrawn
    | e.Called
    | e.CallSent
    | e.CallEnded
    | e.SearchPaid
    | e.Stepped
    | e.Noted
    | e.RecipeLearned
    | e.RecipeDropped
    | e.RecipeQuestioned
)


class ShardReport(msgspec.Struct):
    """What a shard has stored and done since its last report."""

    pages: list[tuple[Source, str, bytes]]
    events: list[Reported]


@dataclass(frozen=True)
class Shard:
    """All that a worker is sent."""

    name: str  # of its queue of reports and of its signal, on the scheduler
    events: list[e.Event]  # that set its session up
    settings: Settings
    sender: str  # the machine


class ShardOutcome(NamedTuple):
    """How a shard ended."""

    how: Literal["done", "stopped", "lost", "spent", "failed"]
    reason: str = ""


def run_shard(shard: Shard) -> ShardOutcome:
    """Research a shard's rows. This is the function that Dask runs on a worker."""
    import distributed

    dask: Any = distributed
    client = dask.get_client()
    signal = dask.Variable(shard.name, client)
    if (told := _read_signal(signal)) != "go":
        # Dask runs a dead worker's task again, which would spend the same allowance twice.
        return ShardOutcome("lost" if told == "taken" else "stopped")
    signal.set("taken")
    scratch = Path(dask.get_worker().local_directory)
    home = shard.settings.home if shard.sender == socket.gethostname() else scratch / "searchos"
    settings = shard.settings.model_copy(update={"home": home, "variables": Settings.read().variables})
    with (
        tempfile.TemporaryDirectory(dir=scratch) as folder,
        closing(Store(Path(folder, "shard.db"))) as store,
        closing(dask.Queue(shard.name, client)) as queue,
    ):
        lifecycle.start(store, *shard.events)
        runner = Runner(store, settings)
        try:
            return _work(runner, queue, signal)
        finally:
            _stop(runner)


def _work(runner: Runner, queue: Any, signal: Any) -> ShardOutcome:
    changes: list[Change] = []
    runner.store.watch(changes.append)
    runner.start()
    while True:
        if stopped := _read_signal(signal) != "taken":
            _stop(runner)
        ended = runner.scheduler.wait_until_idle(REPORT_INTERVAL)
        with runner.store.lock:
            report = _report_of(runner.store, changes)
            changes.clear()
        if report.pages or report.events:
            queue.put(msgspec.msgpack.encode(report))
        if ended and (halt := runner.scheduler.halt):
            return ShardOutcome(
                "spent" if isinstance(halt, BudgetSpent) else "failed", runner.settings.redact(str(halt))
            )
        if ended and not stopped and _share_spent(runner.store):
            return ShardOutcome("spent")
        if ended:
            return ShardOutcome("stopped" if stopped else "done")


def _report_of(store: Store, changes: list[Change]) -> ShardReport:
    events = [change.record.event for change in changes]
    sources = (event.source for event in events if isinstance(event, e.PageStored))
    pages = [(source, store.text(source.id), store.blob("body", source.id) or b"") for source in sources]
    # That its share of the searches ran out is no verdict on a cell, since the whole may not have.
    spent = _share_spent(store)
    verdicts = [event for event in events if not _mentions(event, spent)]
    return ShardReport(pages, [event for event in verdicts if isinstance(event, Reported)])


def _share_spent(store: Store) -> list[str]:
    """The notes which say that the shard's share of the paid searches ran out."""
    return [text for text, kind in store.state.notes.items() if kind == "searches_spent"]


def _mentions(event: e.Event, texts: list[str]) -> bool:
    return (isinstance(event, e.Noted) and event.text in texts) or (
        isinstance(event, e.Looked) and event.reason in texts
    )


def _read_signal(signal: Any) -> str:
    try:
        return str(signal.get(timeout=5))
    except TimeoutError:  # the session has let go of this shard
        return "stop"


def _stop(runner: Runner) -> None:
    background.call(runner.stop)
    runner.scheduler.wait_until_idle()
