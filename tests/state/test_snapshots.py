"""A snapshot is only a cache: with it or without, a log gives the same state."""

import random
import sqlite3
from contextlib import closing
from dataclasses import fields

import pytest

from searchos_nb.state import Store, Task, snapshots
from searchos_nb.state import events as e
from searchos_nb.state.replay import replay
from tests.state.test_quick_edits import random_step, seen
from tests.support.stores import add_row, find

UNCOMPARED = {"journal", "calculator", "corrected", "_main_rows", "_queue"}  # they only save work


@pytest.fixture(autouse=True)
def small_snapshots(monkeypatch):
    monkeypatch.setattr(snapshots, "MIN_EVENTS", 5)
    monkeypatch.setattr(snapshots, "PART_SIZE", 4)


@pytest.fixture
def folded(monkeypatch):
    """How many events each opening or undo has folded."""
    counts = []

    def counting(records, earlier=None):
        counts.append(len(records := list(records)))
        return replay(records, earlier)

    monkeypatch.setattr(snapshots, "replay", counting)
    return counts


def whole(state):
    plain = {field.name: getattr(state, field.name) for field in fields(state) if field.compare}
    for name in ("coverage", "frontier", "memory"):
        plain |= {(name, key): value for key, value in vars(plain.pop(name)).items() if key not in UNCOMPARED}
    plain["history"] = {step: (edit.events, edit.awaited_since) for step, edit in state.history.items()}
    return plain | {"seen": seen(state), "next task": state.frontier.next()}


def run(store, names="ABCDE", ending="done"):
    store.commit(e.StatusChanged("running"))
    for name in names:
        row, task = add_row(store, name, "found"), len(store.state.frontier.entries)
        store.commit(e.TaskAdded(Task("lookup", name, (row,), ("Year",), id=task)))
        find(store, row, "Model", name, host="b.example")
        find(store, row, "Year", "2019", host="a.example")
        if ending == "done":
            store.commit(e.TaskStarted(task, 0), e.TaskEnded(task, "done"))
    seen(store.state)  # so that the snapshot has a tally
    store.commit(e.StatusChanged(ending))


def reopened(store, **options):
    store.close()
    return closing(Store(store.path, **options))


@pytest.mark.parametrize("seed", range(25))
def test_any_history_opens_as_folding_its_whole_log_gives(store, seed):
    chance = random.Random(seed)
    run(store, ending=chance.choice(["done", "stopped"]))
    for _ in range(30):
        state, kind = store.state, chance.random()
        if kind < 0.15:
            store.commit(e.StatusChanged(chance.choice(["done", "partial", "stopped", "running"])))
        elif kind < 0.22:
            store.commit(e.SetAside(tuple(step for step in state.history if chance.random() < 0.7)))
        elif kind < 0.3 and state.edits_aside:
            store.commit(e.Restored(min(state.edits_aside)))
        else:
            random_step(store, chance)
    store.close()
    for until in (None, chance.randrange(1, store.state.step), store.state.step - 3):
        with closing(Store(store.path, writable=False, until=until)) as again:
            assert whole(again.state) == whole(replay(again.records()))


def test_opening_folds_only_what_came_after_the_run(store, folded):
    run(store)
    store.edit("set", [e.Pinned(1, "Year", 2020)])
    with reopened(store) as again:
        assert folded == [3]
        assert seen(again.state) == seen(store.state)


def test_a_notebook_that_is_run_again_starts_from_before_its_edits(store, folded):
    run(store)
    before = seen(store.state)[0]
    store.edit("set", [e.Pinned(1, "Year", 2020)])
    unedited = min(store.state.edits) - 1
    run(store, "FG")
    run(store, "HI")
    store.commit(e.SetAside(tuple(store.state.edits)))
    assert folded == [store.state.step - unedited + 1]
    assert seen(store.state)[0][:5] == before


def test_later_edits_do_not_get_into_a_snapshot_that_is_still_being_written(store, monkeypatch):
    monkeypatch.setattr(store, "_write_snapshots", lambda: None)
    run(store)
    step, before = store.state.step, seen(store.state)[0]
    store.edit("set", [e.Pinned(1, "Year", 2020), e.RowDropped(2)])
    with reopened(store, writable=False, until=step) as again:
        assert seen(again.state)[0] == before


def test_a_session_from_before_snapshots_gets_one_when_it_is_opened(store, folded, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(snapshots, "MIN_EVENTS", 10**9)
        run(store)
    with reopened(store) as first, reopened(first):
        assert folded == [store.state.step, 1]


@pytest.mark.parametrize("fault", ["another user", "another release", "damaged", "missing"])
def test_a_snapshot_that_cannot_be_trusted_is_never_unpickled(store, folded, monkeypatch, tmp_path, fault):
    run(store)
    store.close()
    if fault == "another user":
        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "other"))
    elif fault == "another release":
        monkeypatch.setattr(snapshots, "_source_digest", lambda: "other")
    else:
        change = "update blob set data = x'00'" if fault == "damaged" else "delete from blob"
        with closing(sqlite3.connect(store.path)) as db, db:
            db.execute(f"{change} where name like 'snapshot % 0'")
    monkeypatch.setattr(snapshots.pickle, "loads", lambda data: pytest.fail("It was unpickled."))
    with reopened(store, writable=False) as again:
        assert folded == [store.state.step]
        assert seen(again.state) == seen(store.state)


def test_a_copy_of_an_earlier_step_holds_nothing_of_a_later_snapshot(store, tmp_path):
    run(store)
    with reopened(store, writable=False, until=4) as earlier:
        earlier.copy(tmp_path / "copy.db")
    with closing(sqlite3.connect(tmp_path / "copy.db")) as db:
        assert db.execute("select count(*) from blob where shelf = 'summary'").fetchone() == (0,)
