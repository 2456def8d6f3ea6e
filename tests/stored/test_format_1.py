"""Sessions that commit 0387219 wrote, and what it showed for each. Never write them again with later code."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import searchos
from searchos_nb.state.log import FORMAT
from tests.stored.calls import CALLS, assert_shows, edited, shown

STORED = Path(__file__).with_name("format-1")
EXPECTED = json.loads((STORED / "expected.json").read_text(encoding="utf-8"))
NOWHERE = "http://127.0.0.1:9"  # nothing may be asked again, so nothing listens
EVENTS = """
    Blocked BudgetSet Called Chosen ColumnAdded ColumnChanged ColumnDropped CutOff Edited Found Held KeyChanged Listed
    Looked Narrowed NoteCleared Noted PageReplaced PageStored Pinned Planned Reached RecipeDropped RecipeLearned
    RefreshAsked Rejected Remembered Reopened RowAdded RowDropped RowsMerged RowsSought Said Searched Started
    StatusChanged Stepped TaskAdded TaskEnded TaskStarted Undone Withdrawn Written
"""


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("SEARCHOS_ENDPOINTS__SEARXNG", NOWHERE)
    monkeypatch.setenv("SEARCHOS_API_BASE", NOWHERE)
    return shutil.copytree(STORED / "workspace", tmp_path / "searchos_workspace")


def assert_as_it_was(session, name):
    assert_shows(session, EXPECTED[name])


def test_the_sessions_use_every_event_of_the_format():
    sessions = (searchos.load(stored["id"]) for stored in EXPECTED.values())
    assert {type(record.event).__name__ for s in sessions for record in s.events()} == set(EVENTS.split())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_session_opens_as_it_was(name):
    session = searchos.load(EXPECTED[name]["id"])
    assert_as_it_was(session, name)
    session.close()
    with closing(sqlite3.connect(session.path)) as db:
        assert db.execute("pragma user_version").fetchone() == (FORMAT,)
    assert_as_it_was(searchos.load(session.id), name)


def test_a_zip_opens_as_it_was(workspace):
    shutil.rmtree(workspace)
    assert_as_it_was(searchos.load(STORED / "edited.zip"), "edited")


def test_history_lists_them_all_and_changes_no_file(workspace):
    before = {path: path.read_bytes() for path in workspace.glob("sessions/*.db")}
    assert set(searchos.history()["id"]) == {stored["id"] for stored in EXPECTED.values()}
    assert before == {path: path.read_bytes() for path in before}


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.__name__)
def test_the_same_call_attaches_and_spends_nothing(call):
    session, then = call().wait(60), EXPECTED[call.__name__]
    assert (session.id, session.usage.calls) == (then["id"], then["calls"])
    if call.__name__ != "edited":  # what attaching does to a notebook's edits has tests of its own
        assert_as_it_was(session, call.__name__)


def test_an_edit_to_an_old_session_leaves_its_other_values_alone():
    session = searchos.load(EXPECTED["researched"]["id"])
    before = session.df
    session.drop_rows([4]).undo().wait(60)
    assert session.df.equals(before)
    assert before.loc[1, "Area (km²)"] == 190  # two hosts of one domain counted as two sources then


def test_attaching_sets_aside_no_edit_of_an_old_session(capsys):
    assert_as_it_was(edited().wait(60), "edited")
    assert "stay in force" in capsys.readouterr().err


def test_an_old_notebook_that_is_run_again_makes_no_edit_twice():
    garda, como, depth = {"Lake": "Lake Garda"}, {"Lake": "Lake Como"}, "Depth (m)"
    s = edited().wait(60)
    step = s.step
    s.choose(3).set(garda, depth, 173).undo().reject({"Lake": "Lake Thun"}, depth).set(garda, "Area (km²)", 369.98)
    s.add_column("Country").add_column("Fish").drop_column("Fish").edit_column(depth, unit="ft")
    s.add_rows(["Lake Iseo", "Lario", "Lake Idro"]).merge_rows(como, {"Lake": "Lario"})
    s.drop_rows([{"Lake": "Lake Idro"}]).set({"Lake": "Lake Iseo"}, "Lake", "Lake Sebino")
    s.repair([(como, "Country")]).steer("Only above 20 km².").block("de.almanac.com")
    assert s.wait(60).step == step


def test_new_edits_to_an_old_session_are_set_aside_and_its_own_are_not():
    edited().wait(60).drop_rows([0]).wait(60).close()
    assert shown(edited().wait(60))["df"] == EXPECTED["edited"]["df"]
