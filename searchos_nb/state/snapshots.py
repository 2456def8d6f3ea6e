"""Copies of a large session's state, kept beside its log, so that opening it need not fold every event.

A snapshot is only a cache. It is signed with the user's secret and with the source of the code that made it, so one
from another person or another release is never unpickled, and the log is folded instead.
"""

import hashlib
import hmac
import pickle
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from copy import copy
from functools import cache, partial
from itertools import chain
from math import ceil
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct, structs

from searchos_nb.collector import collector_paused
from searchos_nb.errors import StorageError
from searchos_nb.settings.private import signature
from searchos_nb.state import events as e
from searchos_nb.state.evidence import Finding, Verdict
from searchos_nb.state.frontier import Task, TaskEntry
from searchos_nb.state.log import EventLog
from searchos_nb.state.replay import reaches_back, replay
from searchos_nb.state.rows import Cell, Row
from searchos_nb.state.state import State

MIN_EVENTS = 50_000  # since the last snapshot. Folding fewer takes under half a second
PART_SIZE = 5_000  # findings, rows or tasks. Packing more at once would hold up other threads
SIGNATURE_BYTES = 64
_CATALOGUE = "snapshots"
_row_fields = attrgetter(*Row.__struct_fields__[:-1])  # all but its cells

PackedCell = tuple[int, ...] | Cell  # a cell that only shows the first of its findings is packed as their ids


class Snapshot(Struct, frozen=True):
    """An entry in a log's catalogue of snapshots."""

    step: int
    at: float
    is_unedited: bool  # then it still serves when a notebook is run again, and its edits are set aside
    parts: int

    def part_names(self) -> list[str]:
        return [_part_name(self.step, number) for number in range(self.parts)]


class Capture(NamedTuple):
    """A state at one step, in a form that later events leave alone."""

    snapshot: Snapshot
    rest: bytes  # the state without the three below, pickled
    findings: list[Finding]
    rows: list[tuple[Any, ...]]
    tasks: list[TaskEntry]


class Snapshots:
    """Takes a log's snapshots, and folds the log from them. `lock` is the one that guards the log."""

    def __init__(self, log: EventLog, lock: AbstractContextManager[object]) -> None:
        self._log, self._lock = log, lock
        self._latest = 0  # the step of the snapshot that opening the log would now start from
        self._unwritten: Iterator[bool] = iter(())

    @collector_paused()
    def restore(self, until: int | None = None) -> State:
        """Fold the log up to a step, from the latest snapshot that fits."""
        self.flush()
        for snapshot in self._catalogue():
            records = list(self._log.records(until, after=snapshot.step - 1))
            state = self._read(snapshot) if records and records[0].at == snapshot.at else None
            if state and not reaches_back(state, [record.event for record in records[1:]]):
                self._latest = snapshot.step
                return replay(records, state)
        self._latest = 0
        return replay(self._log.records(until))

    def take(self, state: State) -> bool:
        """Copy the state, if a run has just ended far past the last snapshot. `write_part` must then write it."""
        if state.step - self._latest < MIN_EVENTS or state.edits_aside or state.frontier.running:
            return False
        (last,) = self._log.records(state.step, after=state.step - 1)
        if not isinstance(last.event, e.StatusChanged) or last.event.status in ("running", "paused"):
            return False
        self._latest, self._unwritten = state.step, chain(self._unwritten, self._write(_capture(state)))
        return True

    def write_part(self) -> bool:
        """Write a part of what was taken. Gives whether there was one."""
        with self._lock:
            return next(self._unwritten, False)

    def flush(self) -> None:
        """Write all that was taken."""
        while self.write_part():
            pass

    def _write(self, captured: Capture) -> Iterator[bool]:
        """Write a snapshot, pausing after each part. Of earlier ones, the latest from before any edit is kept."""
        snapshot = captured.snapshot
        with suppress(StorageError):  # as on a full disk. The log is whole without it
            for number, data in enumerate(_pickles(captured)):
                signed = _signature(snapshot, number, data) + data
                self._log.append([], [("summary", _part_name(snapshot.step, number), signed)])
                yield True
            unedited = [other for other in self._catalogue() if other.is_unedited and other.step < snapshot.step]
            kept = [snapshot] if snapshot.is_unedited else [snapshot, *unedited[:1]]
            self._log.keep_only("summary", ["", *(name for other in kept for name in other.part_names())])
            self._log.append([], [("summary", _CATALOGUE, msgspec.json.encode(kept))])

    def _catalogue(self) -> list[Snapshot]:
        """The snapshots that are written whole, the latest first."""
        with suppress(msgspec.DecodeError, StorageError):
            return msgspec.json.decode(self._log.blob("summary", _CATALOGUE) or b"", type=list[Snapshot])
        return []

    def _read(self, snapshot: Snapshot) -> State | None:
        """A snapshot's state. None if any part of it is missing, damaged or was not signed here."""
        with suppress(StorageError, StopIteration):
            parts = map(partial(self._read_part, snapshot), range(snapshot.parts))
            state: State = next(parts)
            for kind, part in parts:
                _unpack(state, kind, part)
            return state
        return None

    def _read_part(self, snapshot: Snapshot, number: int) -> Any:
        blob = memoryview(self._log.blob("summary", _part_name(snapshot.step, number)) or b"")
        signed, data = blob[:SIGNATURE_BYTES], blob[SIGNATURE_BYTES:]
        if not hmac.compare_digest(signed, _signature(snapshot, number, data)):
            raise StorageError("The snapshot was not made by this user with this release.")
        return pickle.loads(data)  # the signature shows that this code wrote it


@collector_paused()
def _capture(state: State) -> Capture:
    """Copy what may change of a state. Findings and finished tasks never do."""
    coverage, frontier = state.coverage, state.frontier
    findings = coverage.findings

    def packed(cell: Cell) -> PackedCell:
        is_plain = cell.findings and cell == _plain_cell(cell.findings, findings)
        return cell.findings if is_plain else structs.replace(cell)

    rows = [(*_row_fields(row), tuple(row.cells), [*map(packed, row.cells.values())]) for row in coverage.rows.values()]
    tasks = [
        structs.replace(entry) if number in frontier.active else entry for number, entry in frontier.entries.items()
    ]
    parts = 1 + sum(ceil(len(items) / PART_SIZE) for items in (findings, rows, tasks))
    snapshot = Snapshot(state.step, state.updated, not state.history, parts)
    rest = copy(state)
    rest.coverage = coverage.without_rows()
    rest.frontier = copy(frontier)
    rest.frontier.entries = {}
    rest.frontier.active = {}
    return Capture(snapshot, pickle.dumps(rest, pickle.HIGHEST_PROTOCOL), list(findings.values()), rows, tasks)


def _plain_cell(ids: tuple[int, ...], findings: Mapping[int, Finding]) -> Cell:
    return Cell(ids, Verdict(findings[ids[0]]))


def _pickles(captured: Capture) -> Iterator[bytes]:
    yield captured.rest
    for kind, items in (("findings", captured.findings), ("rows", captured.rows), ("tasks", captured.tasks)):
        for start in range(0, len(items), PART_SIZE):
            part: Any = items[start : start + PART_SIZE]
            if kind == "findings":
                part = _columns(part)
            elif kind == "tasks":
                part = _columns([entry.task for entry in part]), _columns(part)[1:]
            yield pickle.dumps((kind, part), pickle.HIGHEST_PROTOCOL)


def _columns(items: Sequence[Struct]) -> list[list[Any]]:
    """Structs field by field, with equal texts made one object. They then load four times as fast, in less memory."""
    texts: dict[str, str] = {}
    columns = zip(*map(structs.astuple, items), strict=True)
    return [[texts.setdefault(value, value) if type(value) is str else value for value in column] for column in columns]


def _unpack(state: State, kind: str, part: Any) -> None:
    coverage, frontier = state.coverage, state.frontier
    findings = coverage.findings
    if kind == "findings":
        findings.update(zip(part[0], map(Finding, *part), strict=True))
    elif kind == "rows":
        for *fields, columns, cells in part:
            row = coverage.rows[fields[0]] = Row(*fields)
            for column, cell in zip(columns, cells, strict=True):
                row.cells[column] = _plain_cell(cell, findings) if type(cell) is tuple else cell
    else:
        for entry in map(TaskEntry, map(Task, *part[0]), *part[1]):
            frontier.entries[entry.task.id] = entry
            if entry.state == "pending":
                frontier.active[entry.task.id] = entry


def _part_name(step: int, number: int) -> str:
    return f"snapshot {step} {number}"


def _signature(snapshot: Snapshot, number: int, data: bytes | memoryview) -> bytes:
    about = f"snapshot {snapshot.step} {snapshot.at}, part {number} of {snapshot.parts}, by {_source_digest()}"
    return signature(about.encode() + hashlib.sha256(data).digest()).encode()


@cache
def _source_digest() -> str:
    """A digest of the package's code, since any change to it may change the state that a log gives."""
    paths = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
