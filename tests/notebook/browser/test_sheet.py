"""The table as a spreadsheet: its cursor, keys, ticks and clipboard."""

import pytest
from playwright.sync_api import expect

from tests.support import lakes
from tests.support.held import HELD, QUESTION

pytestmark = pytest.mark.browser

AREA, DEPTH = "Area (km²)", "Depth (m)"
SWISS = "Which lakes in Switzerland are larger than 10 km²? Columns: Lake, Area (km²), Maximum depth (m), Outflow"


@pytest.fixture
def blanks(lab, bench, tmp_path):
    """Six rows, of which every other one was not found."""
    (tmp_path / "pages").mkdir()
    names = ["Lake Alder", "Lake Birch", "Lake Cedar", "Lake Elm", "Lake Fir", "Lake Hazel"]
    for depth, name in enumerate(names[::2], 101):
        (tmp_path / "pages" / f"{name}.html").write_text(lakes.infobox(name, {"Depth": f"{depth} m"}))
    columns, sources = {"Lake": "text", DEPTH: "number"}, [str(tmp_path / "pages")]
    lab.run(f"s = searchos.research('Lakes', {columns!r}, rows={names!r}, sources={sources!r}).wait()\ns")
    expect(bench.root.locator(".legend")).to_contain_text("Found 3")
    return bench


@pytest.fixture
def swiss(lab, bench):
    """A finished run on the sample pages, with a condition."""
    lab.run(f"s = searchos.research({SWISS!r}, sources=[searchos.sample()]).wait()\ns")
    bench.expect("Lake Constance", "Maximum depth (m)", "found", "251")
    return bench


def depths(lab):
    return lab.value(f"s.df[{DEPTH!r}].fillna(0).tolist()")


def test_blanks_are_filled_in_one_after_another_under_their_filter(lab, blanks):
    blanks.root.locator(".legend button").last.click()
    blanks.cell("Lake Birch", DEPTH).click()
    for text in ("11", "22", "33"):
        lab.page.keyboard.type(f"{text}\n")
        blanks.settle()
    assert depths(lab) == [101, 11, 102, 22, 103, 33]
    assert blanks.names() == ["Lake Hazel"]  # the cursor's row stays until the cursor leaves it


def test_nothing_is_written_while_a_filter_hides_the_selected_cell(lab, blanks):
    blanks.cell("Lake Alder", DEPTH).click()
    blanks.root.get_by_label("Filter rows").fill("cedar")
    blanks.heading(DEPTH).click()  # gives the grid the keyboard
    lab.page.keyboard.type("5\n")
    lab.page.keyboard.press("Delete")
    lab.page.keyboard.press("ArrowDown")
    lab.page.keyboard.type("6\n")
    blanks.expect("Lake Cedar", DEPTH, "pinned", "6")
    assert depths(lab) == [101, 0, 6, 0, 103, 0]


def test_one_direction_of_a_sort_brings_the_blanks_to_the_top(lab, blanks):
    blanks.cell("Lake Alder", DEPTH).click()
    for key in ("ArrowUp", "Enter"):  # the heading, by keyboard
        lab.page.keyboard.press(key)
    expect(blanks.row("Lake Birch")).to_have_attribute("row-index", "0")
    lab.page.keyboard.press("Enter")
    expect(blanks.row("Lake Fir")).to_have_attribute("row-index", "0")
    lab.page.keyboard.press("ArrowDown")
    lab.page.keyboard.type("7\n")
    blanks.expect("Lake Alder", DEPTH, "pinned", "7")


def test_a_refused_value_comes_back_to_its_cell_to_be_typed_again(lab, blanks):
    blanks.type("Lake Birch", DEPTH, "deep")
    expect(blanks.alert).to_contain_text("Lake Birch: 'deep' does not fit")
    expect(blanks.root.locator(".editor")).to_have_value("deep")
    lab.page.keyboard.type("12\n")
    blanks.expect("Lake Birch", DEPTH, "pinned", "12")
    expect(blanks.alert).to_have_count(0)
    assert depths(lab) == [101, 12, 102, 0, 103, 0]


def test_a_refusal_that_comes_late_is_kept_and_moves_nothing(lab, blanks, tmp_path):
    lab.start(f"import time\nprint('busy')\nwhile not os.path.exists({str(tmp_path / 'go')!r}): time.sleep(0.01)")
    expect(lab.page.locator(".jp-OutputArea").last).to_contain_text("busy")
    blanks.type("Lake Alder", DEPTH, "deep\n12")
    lab.page.keyboard.type("1")
    (tmp_path / "go").touch()
    blanks.expect("Lake Birch", DEPTH, "pinned", "12")
    lab.page.keyboard.type("3\n")
    blanks.expect("Lake Cedar", DEPTH, "pinned", "13")
    expect(blanks.alert).to_contain_text("Lake Alder: 'deep' does not fit")


def test_an_open_editor_outlasts_scrolling_and_a_column_filter_takes_the_keyboard(lab, bench, tmp_path):
    keys, editor = lab.page.keyboard, bench.root.locator(".editor")
    rows = f"rows=[{{'Name': f'N{{n:03}}', 'Size': n}} for n in range(200)], sources=[{str(tmp_path)!r}]"
    lab.run(f"s = searchos.research('Things', {{'Name': 'text', 'Size': 'integer'}}, {rows}).wait()\ns")
    bench.cell("N002", "Size").dblclick()
    expect(editor).to_have_value("2")
    keys.type("4")
    bench.cell("N005", "Size").hover()
    lab.page.mouse.wheel(0, 3000)
    expect(editor).to_have_css("opacity", "0")
    keys.type("2")
    expect(editor).to_have_css("opacity", "1")
    assert editor.bounding_box() == pytest.approx(bench.outlined.bounding_box(), abs=1)
    keys.press("Tab")
    bench.expect("N002", "Size", "pinned", "42")
    keys.press("ControlOrMeta+End")
    expect(bench.outlined).to_have_text("199")

    bench.heading("Size").hover()
    bench.heading("Size").locator(".ag-header-cell-filter-button").click()
    bench.root.get_by_role("spinbutton").first.click()
    keys.type("42")
    expect(bench.root.locator(".ag-row .key")).to_have_count(2)
    keys.press("Escape")
    bench.type("N042", "Size", "7")
    bench.expect("N042", "Size", "pinned", "7")


def test_an_input_method_types_into_the_outlined_cell(lab, swiss):
    swiss.cell("Lake Geneva", "Outflow").click()
    browser = lab.page.context.new_cdp_session(lab.page)
    browser.send("Input.imeSetComposition", {"text": "luo", "selectionStart": 3, "selectionEnd": 3})
    browser.send("Input.insertText", {"text": "罗讷河"})
    lab.page.keyboard.press("Enter")
    swiss.expect("Lake Geneva", "Outflow", "pinned", "罗讷河")


def test_a_row_that_an_edit_takes_out_of_the_table_is_named(lab, swiss):
    swiss.type("Lake Geneva", AREA, "5")
    expect(swiss.notice).to_contain_text("Lake Geneva left the table, since the question asks that Area (km²) is above")
    expect(swiss.row("Lake Geneva")).to_have_count(0)
    lab.page.keyboard.press("ControlOrMeta+z")
    swiss.expect("Lake Geneva", AREA, "found")
    expect(swiss.notice).to_have_count(0)


def test_a_new_column_is_scrolled_to(lab, swiss):
    lab.value("None", after="for name in 'ABCDEF': s.add_column(f'Extra {name}', 'text')")
    expect(swiss.heading("Extra F")).to_be_in_viewport(ratio=0.9)


def test_a_conflict_is_worked_by_keyboard(lab, live):
    keys, choices = lab.page.keyboard, live.details.get_by_role("button", name="Use this value")
    live.cell("Lake Garda", AREA).click()
    shown = live.cell("Lake Garda", AREA).inner_text().strip()
    (other,) = {"370", "390"} - {shown}

    def undo():
        keys.press("ControlOrMeta+z")
        live.expect("Lake Garda", AREA, "conflict", shown)
        expect(choices).to_have_count(2)

    expect(choices.last).to_be_in_viewport()
    for chord, value in (("Alt+u", shown), ("Alt+o", other), ("Alt+r", other)):
        keys.press(chord)
        live.expect("Lake Garda", AREA, "found", value)
        undo()
    keys.type(f"{shown}\n")
    live.expect("Lake Garda", AREA, "found", shown)  # chosen, and so still cited
    keys.press("ArrowUp")
    undo()

    keys.press("Tab")  # leaves the grid at once
    expect(live.root.locator(".legend button").first).to_be_focused()
    choices.first.press("Enter")
    live.expect("Lake Garda", AREA, "found", shown)
    undo()
    keys.press("Alt+l")
    expect(live.root.get_by_role("button", name="Undo")).to_have_attribute(
        "title", "Undo looking again for Area (km²) of Lake Garda"
    )


def test_the_grid_has_the_keyboard_again_once_a_pressed_button_has_gone(lab, blanks):
    blanks.cell("Lake Birch", DEPTH).click()
    blanks.tick("Lake Elm")
    blanks.press("Cancel")
    expect(blanks.root.get_by_role("group", name="Ticked rows")).to_have_count(0)
    lab.page.keyboard.type("9\n")
    blanks.expect("Lake Elm", DEPTH, "pinned", "9")


def double_click(lab, button, until):
    """With the second click after the first has had its effect, as it is for any hand."""
    button.hover()
    for clicks in (1, 2):
        lab.page.mouse.down(click_count=clicks)
        lab.page.mouse.up(click_count=clicks)
        until()


def test_the_buttons_of_a_cell_stay_where_they_are_when_its_evidence_arrives(live):
    record_places = """root => {
        window.places = new Set();
        const place = button => [button.innerText, button.offsetLeft, button.getBoundingClientRect().y];
        const note = () => places.add([...root.querySelectorAll("aside .sticky button")].map(place).join());
        new MutationObserver(note).observe(root, { subtree: true, childList: true });
    }"""
    live.root.evaluate(record_places)
    live.cell("Lake Garda", AREA).click()
    expect(live.details.get_by_role("button", name="Confirm")).to_be_enabled()
    assert len(live.page.evaluate("[...places].filter(Boolean)")) == 1


def test_a_double_click_acts_once(lab, live):
    live.cell("Lake Garda", AREA).click()
    double_click(
        lab, live.details.get_by_role("button", name="Reject"), lambda: live.expect("Lake Garda", AREA, "found")
    )
    assert lab.value("s.evidence['status'].tolist().count('rejected')") == 1
    double_click(lab, live.root.get_by_role("button", name="Stop"), lambda: expect(live.status).to_have_text("Stopped"))
    assert lab.value("s.status") == "stopped"


def test_a_double_click_drops_one_column_of_a_draft(site, lab, bench):
    lab.run(f"s = searchos.research({QUESTION!r}, start=False, **{site.options!r})\ns")
    line = bench.root.get_by_role("group", name=AREA)
    double_click(lab, line.get_by_role("button", name="Drop"), lambda: expect(line).to_have_count(0))
    assert lab.value("s.df.columns.tolist()") == ["Lake", DEPTH]


def test_ticked_rows_that_a_filter_hides_can_be_merged_but_are_not_dropped(lab, blanks):
    search = blanks.root.get_by_label("Filter rows")
    blanks.tick("Lake Alder")
    search.fill("birch")
    blanks.tick("Lake Birch")
    blanks.press("Merge")
    expect(blanks.row("Lake Birch")).to_have_count(0)

    search.fill("")
    blanks.tick("Lake Cedar", "Lake Elm")
    search.fill("elm")
    expect(blanks.root.get_by_role("group", name="Ticked rows")).to_contain_text("1 row and 1 that the filter hides")
    blanks.press("Drop")
    expect(blanks.row("Lake Elm")).to_have_count(0)
    assert lab.value("s.df['Lake'].tolist()") == ["Lake Alder", "Lake Cedar", "Lake Fir", "Lake Hazel"]


def test_a_range_is_copied_under_its_headings_and_pasted_back_by_its_keys(lab, live):
    live.cell("Lake Thun", "Lake").click()
    live.cell("Lake Brienz", DEPTH).click(modifiers=["Shift"])
    text = live.copy()
    assert text == "Lake\tArea (km²)\tDepth (m)\nLake Thun\t48.3\t217\nLake Brienz\t29.8\t260"
    live.heading(AREA).click()
    assert live.copy() == "Lake\tArea (km²)\tDepth (m)\nLake Brienz\t29.8\t260\nLake Thun\t48.3\t217"

    live.cell(HELD, "Lake").click()
    live.paste(text.replace("260", "261") + "\nLake Iseo\t65")
    live.expect("Lake Brienz", DEPTH, "pinned", "261")
    live.expect("Lake Iseo", AREA, "pinned", "65")
    live.expect("Lake Thun", DEPTH, "found", "217")
    lab.page.keyboard.press("ControlOrMeta+z")
    live.expect("Lake Brienz", DEPTH, "found", "260")
    expect(live.row("Lake Iseo")).to_have_count(0)


def test_a_column_of_numbers_is_pasted_down_and_a_range_is_filled_and_deleted(lab, blanks):
    blanks.cell("Lake Birch", DEPTH).click()
    blanks.paste("1\r\n2\r\n3\r\n")
    blanks.expect("Lake Elm", DEPTH, "pinned", "3")
    assert depths(lab) == [101, 1, 2, 3, 103, 0]
    blanks.cell("Lake Fir", DEPTH).drag_to(blanks.cell("Lake Hazel", DEPTH))
    blanks.paste("4")
    blanks.expect("Lake Hazel", DEPTH, "pinned", "4")
    blanks.cell("Lake Alder", "Lake").click()
    for key in ("Shift+ArrowRight", "Shift+ArrowDown", "Delete"):
        lab.page.keyboard.press(key)
    blanks.expect("Lake Birch", DEPTH, "pinned", "")
    assert depths(lab) == [0, 0, 2, 3, 4, 4]


def test_an_enriched_frames_other_columns_are_shown_filtered_and_copied_but_never_changed(lab, bench):
    frame = {"Lake": ["Lake Zug", "Lake Thun"], "Note": ["=1+1", 'ask "Bern"\tfirst'], "Change": [-2, 3]}
    call = f"searchos.enrich(pandas.DataFrame({frame!r}), ['Outflow'], 'Lake', sources=[searchos.sample()])"
    lab.run(f"import pandas\ns = {call}.wait()\ns")
    expect(bench.root.locator(".figures")).to_contain_text("2 of 2 cells")
    bench.root.get_by_text("=1+1").click()
    lab.page.keyboard.type("x\n")
    lab.page.keyboard.press("ControlOrMeta+a")
    text = bench.copy()
    assert text.split("\n") == [
        "Lake\tOutflow\tNote\tChange",
        "Lake Zug\tLorze\t'=1+1\t-2",
        'Lake Thun\tAare\t"ask ""Bern""\tfirst"\t3',
    ]
    bench.paste(text.replace("Aare", "Aar").replace("-2", "9"))
    bench.expect("Lake Thun", "Outflow", "pinned", "Aar")
    assert lab.value("s.df[['Lake', 'Note', 'Change']].to_dict('list')") == frame
    bench.root.get_by_label("Filter rows").fill("bern")
    expect(bench.root.locator(".ag-row .key")).to_have_text(["Lake Thun"])
