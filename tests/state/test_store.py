import random
import sqlite3

import pytest
from msgspec import structs

from searchos_nb.errors import SessionBusy, StorageError
from searchos_nb.state import QuoteNotOnPage, Store, Task, estimate_rows, log
from searchos_nb.state import events as e
from searchos_nb.values import Column
from tests.support.stores import PLAN, add_row, find, finding


def cell(store, row, column):
    state = store.state
    return state.coverage.value(state.coverage.rows[row], column), state.cell_state(state.coverage.rows[row], column)


def undo(store):
    store.commit(e.Undone(max(store.state.edits)))


@pytest.mark.parametrize(
    "forgery", [{"quote": "It says 2023."}, {"raw": "1999"}, {"start": 1}, {"source": "none"}, {"raw": ""}]
)
def test_a_finding_off_its_page_is_refused_with_all_that_came_with_it(store, forgery):
    forged = structs.replace(finding(store, add_row(store, "GPT-4"), "Year", "2023"), **forgery)
    step = store.state.step
    with pytest.raises(QuoteNotOnPage):
        store.commit(e.Noted("with it"), e.Found(forged))
    assert (store.state.step, len(store.records()), store.state.notes) == (step, step, {})


def test_names_that_differ_never_merge(store):
    four, omni = add_row(store, "GPT-4"), add_row(store, "GPT-4o")
    assert [store.state.coverage.find_row("main", (name,)).id for name in ("gpt‑4 ", "GPT-4O")] == [four, omni]
    assert store.state.coverage.find_row("main", ("GPT",)) is None


def test_independent_support_outweighs_one_site_and_its_mirrors(store):
    row = add_row(store, "GPT-4")
    for host in ("a.example", "b.example", "c.example"):
        find(store, row, "Year", "2022", host, wording="The same words, {raw}.")
    find(store, row, "Year", "2023", "d.example")
    loser = find(store, row, "Year", "2022", "a.example", wording="Again {raw}.")
    find(store, row, "Year", "2023", "e.example")
    assert cell(store, row, "Year") == (2023, "conflict")
    store.commit(e.Chosen(row, "Year", loser.id, by_user=True), e.Chosen(row, "Year", loser.id - 1))
    assert cell(store, row, "Year") == (2022, "found")


def test_a_more_precise_value_refines_a_coarse_one(store):
    row = add_row(store, "GPT-4")
    find(store, row, "Mass (kg)", "1.2 million kg", authority=1)
    find(store, row, "Mass (kg)", "1,234,567 kg", "b.example")
    assert cell(store, row, "Mass (kg)") == (1_234_567, "found")


def test_a_new_unit_reads_the_quotes_again_and_undo_brings_back_the_old(store):
    row = add_row(store, "GPT-4")
    find(store, row, "Mass (kg)", "2,500 kg")
    store.edit("retype", [e.ColumnChanged("Mass (kg)", Column("Mass (t)", "number"))])
    assert cell(store, row, "Mass (kg)") == (2.5, "found")
    undo(store)
    assert cell(store, row, "Mass (kg)") == (2500, "found")


def test_findings_follow_the_key_that_they_were_about(store):
    row = add_row(store, "GPT-4")
    find(store, row, "Year", "2023")
    store.edit("rekey", [e.KeyChanged(row, ("GPT-3",), store.state.step)])
    assert cell(store, row, "Year") == (None, "empty")
    find(store, row, "Year", "2020")
    undo(store)
    assert cell(store, row, "Year") == (2023, "found")


def test_blocking_a_site_withdraws_its_values_and_the_rows_that_only_it_gave(store):
    kept, lost = add_row(store, "GPT-4"), add_row(store, "GPT-9", "found")
    find(store, kept, "Year", "2023", "www.a.example")
    find(store, lost, "Model", "GPT-9", "www.a.example")
    store.edit("block", [e.Blocked("a.example")])
    assert [row.id for row in store.state.coverage.shown_rows()] == [kept]
    assert cell(store, kept, "Year") == (None, "empty")
    undo(store)
    assert len(store.state.coverage.shown_rows()) == 2


def test_an_undone_row_does_not_give_its_id_to_another(store):
    store.edit("add", [e.RowAdded(0, "main", ("GPT-4",), "user")])
    find(store, 0, "Year", "2023")
    undo(store)
    assert cell(store, add_row(store, "GPT-3"), "Year") == (None, "empty")


def test_an_edit_to_the_columns_outranks_a_plan_that_arrives_later(store):
    store.edit("drop", [e.ColumnDropped("Year")])
    store.commit(e.Planned(structs.replace(PLAN, scope="models")))
    assert (store.state.plan.shown_columns, store.state.plan.scope) == (["Model", "Mass (kg)"], "models")


@pytest.mark.parametrize("seed", range(5))
def test_opening_the_log_gives_the_state_that_was_folded_live(store, seed):
    dice = random.Random(seed)
    rows = [add_row(store, f"GPT-{n}") for n in range(4)]
    for _ in range(60):
        row, year = store.state.coverage.row(dice.choice(rows)).id, dice.randrange(2020, 2023)
        edits = [
            e.Pinned(row, "Year", year),
            e.Rejected(row, "Year", year),
            e.RowsMerged(row, dice.choice(rows)),
            e.KeyChanged(row, (f"Model {dice.random()}",), store.state.step),
            e.Blocked("b.example"),
        ]
        if dice.random() < 0.6:
            find(store, row, "Year", str(year), dice.choice(["a.example", "b.example"]))
        elif store.state.edits and dice.random() < 0.4:
            undo(store)
        else:
            store.edit("edit", [dice.choice(edits)])
    assert Store(store.path, writable=False).state.coverage.rows == store.state.coverage.rows


def test_a_run_that_died_opens_as_cut_off(store):
    row = add_row(store, "GPT-4")
    store.commit(e.StatusChanged("running"), e.TaskAdded(Task("lookup", "", (row,), ("Year",))), e.TaskStarted(0, 0))
    assert cell(store, row, "Year") == (None, "searching")
    store.close()
    again = Store(store.path)
    assert (again.state.status, again.state.cut_off, cell(again, row, "Year")) == ("stopped", True, (None, "empty"))


def test_there_is_one_writer(store):
    with pytest.raises(SessionBusy):
        Store(store.path)


def test_a_newer_format_is_refused(store):
    store.close()
    db = sqlite3.connect(store.path)
    db.execute(f"pragma user_version = {log.FORMAT + 1}")
    db.close()
    with pytest.raises(StorageError, match="Upgrade"):
        Store(store.path)


def test_tasks_go_by_priority_and_wait_for_those_that_block_them(store):
    tasks = [
        Task("rows", "a", id=0),
        Task("write", "b", priority=1, blocked_by=(0,), id=1),
        Task("audit", "c", priority=0.7, id=2),
    ]
    store.commit(*map(e.TaskAdded, tasks))
    frontier, order = store.state.frontier, []
    assert frontier.covering(Task("rows", " A ")).task.id == 0
    while task := frontier.next():
        order.append(task.brief)
        store.commit(e.TaskStarted(task.id, 0), e.TaskEnded(task.id, "done"))
    assert order == ["c", "a", "b"]


def list_on(store, host, numbers, wording="{host} lists {raw}."):
    for number in numbers:
        known = store.state.coverage.find_row("main", (f"M{number}",))
        find(
            store,
            known.id if known else add_row(store, f"M{number}", "found"),
            "Model",
            f"M{number}",
            host,
            wording=wording,
        )


def test_overlap_between_independent_lists_estimates_what_is_missing(store):
    list_on(store, "a.example", range(20), "We list {raw}.")
    assert estimate_rows(store.state) is None
    list_on(store, "mirror.example", range(20), "We list {raw}.")
    assert estimate_rows(store.state) is None
    list_on(store, "b.example", range(10, 30))
    assert estimate_rows(store.state) == 39  # 20 × 20 / 10 = 40, less the correction for bias


def test_a_short_list_within_a_long_one_shows_nothing_missing(store):
    list_on(store, "a.example", range(16))
    list_on(store, "top-five.example", range(5))
    assert estimate_rows(store.state) == 16
