"""Each kind of edit, made in the browser while the run is under way."""

import ipykernel
import pytest
from playwright.sync_api import expect

from tests.support import lakes
from tests.support.held import HELD, QUESTION

pytestmark = pytest.mark.browser

AREA, DEPTH = "Area (km²)", "Depth (m)"


def value(lab, name, column):
    return lab.value(f"s.df.set_index('Lake').astype(object).fillna('').at[{name!r}, {column!r}]")


@pytest.mark.skipif(ipykernel.version_info < (7, 4), reason="an older kernel delivers no edit while a cell runs")
def test_a_typed_value_is_pinned_during_a_wait_and_outranks_the_late_page(site, lab, live):
    lab.start("%wait")
    live.type(HELD, DEPTH, "150")
    live.expect(HELD, DEPTH, "pinned", "150")
    site.released.set()
    lab.finish()
    expect(live.status).to_have_text("Done")
    assert value(lab, HELD, DEPTH) == 150


def test_a_bad_value_is_refused_in_place_and_typing_fires_no_shortcut(lab, live):
    cells = len(lab.outputs())
    live.type("Lake Thun", DEPTH, "abbadd")  # in command mode these add and delete cells
    expect(live.alert).to_contain_text("'abbadd' does not fit column 'Depth (m)'")
    live.expect("Lake Thun", DEPTH, "found", "217")
    assert len(lab.outputs()) == cells
    expect(live.root.get_by_role("button", name="Undo")).to_have_count(0)


def test_an_open_editor_keeps_its_text_while_its_cell_and_the_columns_change(site, lab, live):
    live.cell(HELD, DEPTH).click()
    lab.page.keyboard.type("15")
    site.released.set()
    lab.value("None", after="s.add_column('Country').add_rows(['Lake Iseo']).wait()")
    expect(live.status).to_have_text("Done")
    lab.page.keyboard.type("5\n")
    live.expect(HELD, DEPTH, "pinned", "155")
    live.expect("Lake Iseo", "Country", "found", "Italy")


def test_the_keyboard_blanks_undoes_copies_and_ticks(lab, live):
    keys = lab.page.keyboard
    live.cell("Lake Thun", DEPTH).click()
    for key in ("Enter", "Enter", "Delete"):  # opening a cell and leaving it is no edit
        keys.press(key)
    live.expect("Lake Brienz", DEPTH, "pinned", "")
    live.expect("Lake Thun", DEPTH, "found", "217")
    expect(live.root.locator(".figures")).to_contain_text("9 of 12 cells")  # the deleted cell is not filled
    keys.press("ControlOrMeta+z")
    live.expect("Lake Brienz", DEPTH, "found", "260")
    assert live.copy() == "260"
    keys.press("Space")
    expect(live.row("Lake Brienz").get_by_role("checkbox")).to_be_checked()


def test_a_value_is_rejected_and_undo_brings_it_back(live):
    live.cell("Lake Thun", DEPTH).click()
    live.press("Reject")
    expect(live.cell("Lake Thun", DEPTH)).not_to_have_text("217")
    expect(live.details.locator("article")).to_contain_text("217 rejected")
    live.press("Undo")
    live.expect("Lake Thun", DEPTH, "found", "217")


def test_a_rival_is_chosen_and_a_site_is_blocked(lab, live):
    live.cell("Lake Como", AREA).click()
    expect(live.details).to_contain_text("Also stated by")
    live.cell("Lake Garda", AREA).click()
    survey = live.details.locator("article").filter(has_text="Survey of Alpine lakes")
    live.details.get_by_role("listitem").filter(has_text="370 127.0.0.1").get_by_role(
        "button", name="Use this value"
    ).click()
    live.expect("Lake Garda", AREA, "found", "370")
    survey.get_by_role("button", name="Block site").click()
    expect(live.row("Lake Varese")).to_have_count(0)  # only the survey listed it
    expect(survey).to_contain_text("its site is blocked")
    expect(live.root.locator("header")).to_contain_text("1 row is left out, listed only by a blocked site: localhost.")


def test_a_column_is_added_from_stored_pages_then_renamed_retyped_described_and_dropped(site, lab, live):
    live.press("Add column")
    lab.page.keyboard.type("Country\n")
    live.expect("Lake Thun", "Country", "found", "Switzerland")
    assert len(site.server.requests(lakes.path("Lake Thun"))) == 1

    live.edit_column("Country")
    live.details.get_by_label("Name").fill("Lake")
    live.press("Save")
    expect(live.alert).to_have_text("There is already a column 'Lake'.")
    live.details.get_by_label("Name").fill("Nation")
    live.details.get_by_label("Type").select_option("category")
    live.details.get_by_label("Description").fill("Where most of it lies")
    live.press("Save")
    expect(live.heading("Nation")).to_be_visible()
    column = lab.value("vars(s.plan.columns['Country'])")
    assert (column["type"], column["description"]) == ("category", "Where most of it lies")

    live.edit_column("Nation")
    live.press("Drop column")
    expect(live.heading("Nation")).to_have_count(0)


def test_rows_are_pasted_merged_renamed_and_dropped(lab, live):
    live.cell("Lake Thun", "Lake").click()
    live.paste("Lake\r\nLake Iseo\r\nLago di Como\r\n")
    live.press("Add")
    live.expect("Lake Iseo", DEPTH, "found", "251")

    live.tick("Lake Como", "Lago di Como")
    live.press("Merge")
    expect(live.row("Lago di Como")).to_have_count(0)

    live.type("Lake Iseo", "Lake", "Lake Idro")
    live.expect("Lake Idro", DEPTH, "found", "122")
    expect(live.notice).to_contain_text("The values found under the old name of Lake Idro were set aside.")

    live.tick("Lake Idro", "Lake Varese")
    live.press("Drop")
    expect(live.row("Lake Idro")).to_have_count(0)
    assert set(lab.value("s.df['Lake'].tolist()")) == set(lakes.LAKES)


def test_cells_are_prioritised_and_repaired(lab, live):
    undo = live.root.get_by_role("button", name="Undo")
    live.press("Pause")
    expect(live.status).to_have_text("Paused")
    lab.value("None", after="s.add_rows(['Lake Iseo'])")  # its cells wait, since nothing starts during a pause
    live.cell("Lake Iseo", DEPTH).click()
    live.press("Prioritise")
    expect(undo).to_have_attribute("title", "Undo prioritising Depth (m) of Lake Iseo")
    live.cell("Lake Thun", DEPTH).click()
    live.press("Look again")
    expect(undo).to_have_attribute("title", "Undo looking again for Depth (m) of Lake Thun")


def test_the_run_is_steered_paused_resumed_and_stopped_and_then_takes_a_question(lab, live):
    live.root.get_by_label("Steer the research").fill("Prefer surveys")
    live.press("Steer")
    expect(live.root.get_by_role("log")).to_have_text("Prefer surveysNoted.")
    for button, status in (("Pause", "Paused"), ("Resume", "Running"), ("Stop", "Stopped")):
        live.press(button)
        expect(live.status).to_have_text(status)
    live.root.get_by_label("Ask a follow-up").fill("Which is the deepest?")
    live.press("Ask")
    expect(live.root.get_by_role("log")).to_contain_text("Which is the deepest?")
    assert lab.value("s.wait(60).conversation['kind'].tolist()") == ["steer", "ask"]


def test_a_draft_is_edited_before_anything_is_looked_up(site, lab, bench):
    lab.run(f"s = searchos.research({QUESTION!r}, start=False, **{site.options!r})\ns")
    bench.root.get_by_role("group", name=DEPTH).get_by_role("button", name="Drop").click()
    bench.root.get_by_label("New column").fill("Country")
    bench.press("Add")
    expect(bench.root.get_by_role("group", name="Country")).to_be_visible()
    assert not site.server.log
    expect(bench.root.get_by_label("New column")).to_have_value("")
    bench.root.get_by_label("New column").fill("Lake")
    bench.root.get_by_label("Its description").fill("Another")
    bench.press("Start")
    expect(bench.alert).to_have_text("There is already a column 'Lake'.")
    bench.root.get_by_label("New column").fill("Max. depth")  # typed, and never added
    bench.press("Start")
    expect(bench.heading("Max. depth")).to_be_visible()
    bench.expect("Lake Thun", "Country", "found", "Switzerland")
    expect(bench.heading(DEPTH)).to_have_count(0)


def test_a_spent_budget_is_raised_in_the_header(site, lab, bench):
    site.released.set()
    lab.run(f"s = searchos.research({QUESTION!r}, budget=searchos.Budget(calls=2), **{site.options!r})\ns")
    bench.root.get_by_label("calls").fill("50")
    bench.press("Resume with this budget")
    expect(bench.status).to_have_text("Done")
    bench.expect(HELD, DEPTH, "found", "143")
    with_limits = "with s.read() as state: limits = {k: v for k, v in vars(state.budget).items() if v is not None}"
    assert lab.value("limits", after=with_limits) == {"calls": 50}  # the figures left as they were are no limits


def test_an_unmatched_column_offers_the_labels_on_the_pages(site, lab, bench):
    options = lakes.through(site.server)
    columns = {"Lake": "text", DEPTH: "number", "Zq": "text"}
    lab.run(f"s = searchos.research('Lakes', {columns!r}, rows=['Lake Thun', 'Lake Como'], **{options!r}).wait()\ns")
    bench.cell("Lake Thun", "Zq").click()
    bench.press("Country")
    bench.expect("Lake Como", "Zq", "found", "Italy")


@pytest.mark.parametrize(("label", "field"), [("Add column", "name"), ("Add rows", "text")])
def test_a_form_has_the_keyboard_before_the_next_frame(live, label, field):
    press = """async button => {
        button.click();
        await Promise.resolve();
        return button.getRootNode().activeElement?.name;
    }"""
    assert live.root.get_by_role("button", name=label, exact=True).evaluate(press) == field
