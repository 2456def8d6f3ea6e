"""Restart and Run All."""

import pandas as pd
import pytest

import searchos
from searchos import Budget

COMO, GARDA, THUN = ({"Lake": f"Lake {name}"} for name in ("Como", "Garda", "Thun"))
DEPTH = "Depth (m)"

NOTEBOOKS = {
    "set twice": [("set", COMO, DEPTH, 1), ("set", COMO, DEPTH, 2)],
    "set and undo": [("set", COMO, DEPTH, 1), ("set", GARDA, DEPTH, 2), ("undo",)],
    "undo and set again": [("set", COMO, DEPTH, 1), ("undo",), ("set", COMO, DEPTH, 1)],
    "set and reject": [("set", COMO, DEPTH, 1), ("reject", COMO, DEPTH)],
    "reject": [("reject", COMO, DEPTH), ("repair",)],
    "reject and undo": [("reject", COMO, DEPTH), ("undo",)],
    "add and undo": [("add_rows", ["Lake Iseo"]), ("undo",), ("add_column", "Country"), ("undo",)],
    "add and drop": [("add_column", "Country"), ("drop_column", "Country"), ("add_rows", "X"), ("drop_rows", 5)],
    "rename": [("add_column", "Country"), ("edit_column", "Country", {"name": "Land"}), ("set", THUN, "Land", "CH")],
    "describe": [("edit_column", DEPTH, {"description": "greatest"}), ("edit_column", DEPTH, {"description": "most"})],
    "change a key back": [("set", 1, "Lake", "Lake Iseo"), ("set", 1, "Lake", "Lake Como")],
    "merge and block": [("merge_rows", COMO, GARDA), ("block", "127.0.0.1"), ("undo",)],
    "talk": [("steer", "Prefer official figures"), ("ask", "Which is deepest?")],
}


def run(session, notebook):
    for name, *arguments in notebook:
        details = arguments.pop() if name == "edit_column" else {}
        getattr(session, name)(*arguments, **details).wait()
    return session


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("notebook", NOTEBOOKS.values(), ids=NOTEBOOKS)
def test_a_notebook_that_is_run_again_changes_and_spends_nothing(research, spent, notebook):
    first = run(research(), notebook)
    before = spent(), first.step, first.answer
    assert run(research(), notebook) is first  # in the same kernel
    first.close()
    second = run(research(), notebook)
    assert (spent(), second.step, second.answer) == before
    pd.testing.assert_frame_equal(second.df, first.df)


def test_edits_after_the_repeated_ones_are_made(research):
    research().set(COMO, DEPTH, 1).set(COMO, DEPTH, 2).wait().close()
    s = research().set(COMO, DEPTH, 1).set(COMO, DEPTH, 2).undo()
    assert s.df.loc[1, DEPTH] == 1
    assert s.set(COMO, DEPTH, 2).df.loc[1, DEPTH] == 2


def test_an_undo_right_after_attaching_is_meant(research):
    research().set(COMO, DEPTH, 1).undo().set(COMO, DEPTH, 2).wait().close()
    assert research().undo().df.loc[1, DEPTH] == 425


def test_an_edit_that_is_skipped_and_not_in_force_says_so(research, capsys):
    research().drop_rows([COMO]).undo().wait().close()
    s = research().drop_rows([COMO])
    assert "Call it again" in capsys.readouterr().err
    assert len(s.drop_rows([COMO]).df) == 4


def test_a_click_is_never_a_repeat(research):
    research().drop_column(DEPTH).undo().wait().close()
    s = research()
    with s.by_hand():
        assert DEPTH not in s.drop_column(DEPTH).df
        assert DEPTH in s.undo().df


def test_attaching_says_how_old_the_session_is_and_fresh_starts_again(research, capsys):
    first = research()
    assert research(effort="high", agents=2).id == first.id
    assert f"Attached to session {first.id}, begun" in capsys.readouterr().err
    assert len({first.id, research(fresh=True).id, research(block=["example.org"]).id}) == 3
    assert research().id != first.id  # the latest


def test_a_spent_budget_stays_spent_until_it_is_raised(research, spent):
    def notebook():
        return research(budget=Budget(calls=1)).resume(Budget(calls=2)).wait()

    first = notebook()
    before = spent()
    assert (first.status, first.usage.calls) == ("partial", 2)
    first.close()
    assert (notebook().budget.calls, spent()) == (2, before)
    done = research(budget=Budget(calls=50))
    assert (done.status, done.usage.calls) == ("done", spent()[0])
    assert done.df[DEPTH].notna().all()


def test_a_stopped_session_stays_stopped_and_a_drafted_one_starts(research):
    assert research(start=False).df.empty
    assert len(research().df) == 5
    stopped = research(fresh=True, start=False).stop()
    assert research() is stopped
    assert stopped.status == "stopped"


def test_more_rows_pay_only_for_the_new_ones(research, site):
    columns = {"Lake": "text", DEPTH: "number"}
    research(columns=columns, rows=["Lake Como", "Lake Thun"]).set(THUN, DEPTH, 200).wait()
    searchos.clear_cache()
    del site.log[:]
    s = research(columns=columns, rows=["Lake Thun", "Lake Orta", "Lake Como"])
    assert list(s.df[DEPTH]) == [200, 143, 425]
    assert site.queries == ["Lake Orta"]
    assert s.verify().empty
