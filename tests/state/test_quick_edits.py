"""What spares an edit a pass over the table must give just what that pass would."""

import random

import pytest

from searchos_nb.errors import BadInput
from searchos_nb.state import commands
from searchos_nb.state import events as e
from searchos_nb.state.replay import replay
from tests.support.stores import add_row, find

YEARS = ("2019", "2020", "2021")


def cell_states(state, row):
    return [state.cell_state(row, column) for column in state.plan.shown_columns]


def seen(state):
    rows = state.coverage.shown_rows()
    tally = state.tally(cell_states, rows)
    cells = [(row.id, [state.coverage.value(row, name) for name in state.plan.shown_columns]) for row in rows]
    return cells, [(row.id, marks) for row, marks in tally.marked()], tally.counts, state.edits, state.recipes_to_check


def random_step(store, chance):
    state = store.state
    row, other = chance.choices(list(state.coverage.rows), k=2)
    kind = chance.choice(["set", "set", "drop", "merge", "reject", "block", "find", "find", "check", *["undo"] * 4])
    if kind == "undo":
        store.commit(*[e.Undone(step) for step in list(state.edits)[-1:]])
    elif kind == "find":
        find(store, state.coverage.row(row).id, "Year", chance.choice(YEARS), host=chance.choice("ab") + ".example")
    elif kind == "check":
        store.commit(e.RecipeChecked("recipe", "Year"))
    else:
        command = {
            "set": commands.SetValue(row, "Year", chance.choice([*YEARS, None])),
            "drop": commands.DropRows([row, other]),
            "merge": commands.MergeRows(row, other),
            "reject": commands.RejectValue(row, "Year"),
            "block": commands.BlockHost("b.example"),
        }[kind]
        try:
            events = command.events(state)
        except BadInput:
            return
        store.edit(kind, [*events, *([e.RecipeQuestioned("recipe", "Year")] if kind == "set" else [])])


@pytest.mark.parametrize("seed", range(25))
def test_the_live_state_is_always_what_folding_the_log_gives(store, seed):
    chance = random.Random(seed)
    for name in "ABCDE":
        find(store, add_row(store, name, chance.choice(["given", "found"])), "Model", name, host="b.example")
    for _ in range(40):
        random_step(store, chance)
        assert seen(store.state) == seen(replay(store.records()))


def test_a_tally_asks_only_about_the_row_that_changed(store):
    asked = []

    def year(state, row):
        asked.append(row.id)
        return [state.coverage.value(row, "Year")]

    rows = [add_row(store, f"Model {number}") for number in range(50)]
    assert store.state.tally(year, store.state.coverage.shown_rows()).counts == {None: 50}
    asked.clear()
    store.edit("set", [e.Pinned(rows[7], "Year", 2020)])
    assert store.state.tally(year, store.state.coverage.shown_rows()).counts == {None: 49, 2020: 1}
    assert asked == [rows[7]]


def test_undoing_a_value_does_not_fold_the_log_again(store):
    row, state = add_row(store, "A"), store.state
    find(store, row, "Year", "2019")
    for year in (2020, 2021):
        store.edit("set", [e.Pinned(row, "Year", year)])
    for year in (2020, 2019):
        store.commit(e.Undone(max(state.edits)))
        assert store.state is state and state.coverage.value(state.coverage.rows[row], "Year") == year
