"""What the kernel makes of pasted text."""

import pandas as pd
import pytest

import searchos
from searchos_nb.notebook.commands import MAX_CELLS

COLUMNS = {"Name": "text", "Depth": searchos.Column("Depth", "number", unit="m"), "Note": "text"}
BEFORE = [["Ann", 1, None], ["Bob", 2, None], ["Cy", None, "old"]]


@pytest.fixture
def s(tmp_path):
    rows = [dict(zip(COLUMNS, row, strict=True)) for row in BEFORE]
    return searchos.research("Things", COLUMNS, rows=rows, sources=[tmp_path], start=False).wait()


def table(s):
    return s.df.astype(object).where(s.df.notna(), None).to_numpy().tolist()


def paste(view, text, rows=(0, 1, 2), columns=("Depth", "Note"), selected=(1, 1)):
    return view.send("paste", text=text, rows=list(rows), columns=list(columns), selected=list(selected))


@pytest.mark.parametrize(
    ("key", "text", "added"),
    [
        (["Name"], 'Name\r\n"Big" Tom, Jr\r\n\r\n 007 \r\nA|B', [['"Big" Tom, Jr'], ["007"], ["A|B"]]),
        (["Name"], '"Heroes"\n"Unclosed\nAnn', [['"Heroes"'], ['"Unclosed'], ["Ann"]]),
        (["Name"], "Ann\t\nBob\t\n", [["Ann"], ["Bob"]]),
        (["Name", "Size"], 'Name\tSize\n"Say ""hi"""\t3\n', [['Say "hi"', "3"]]),
        (["Name", "Size"], "Ann | 3", [["Ann", "3"]]),
    ],
)
def test_rows_are_read_as_typed_or_pasted(tmp_path, front_end, key, text, added):
    s = searchos.research("Things", {"Name": "text", "Size": "text"}, key, sources=[tmp_path], start=False).wait()
    assert "error" not in front_end(s).send("add_rows", text=text)
    assert s.df[key].to_numpy().tolist() == added


@pytest.mark.parametrize(
    ("text", "after"),
    [
        ("7\r\n", [["Ann", 7, None], *BEFORE[1:]]),
        ("\r\n8\r\n1,200\r\n\r\n", [BEFORE[0], ["Bob", 8, None], ["Cy", 1200, "old"]]),
        ('7\t"two\nlines"\n\t\'=1+1\n9\t', [["Ann", 7, "two\nlines"], ["Bob", 2, "=1+1"], ["Cy", 9, "old"]]),
        ("Note\tDepth (m)\nnew\t7", [["Ann", 7, "new"], *BEFORE[1:]]),
        ("depth\tNAME\t\n9\tcy\t\n\n4\tDi\t\n4\tDi", [*BEFORE[:2], ["Cy", 9, "old"], ["Di", 4, None]]),
    ],
)
def test_a_paste_fills_the_cells_that_it_names_and_is_undone_whole(s, front_end, text, after):
    view = front_end(s)
    assert "error" not in paste(view, text)
    assert table(s) == after
    view.send("undo")
    assert table(s) == BEFORE
    assert view.topics["run"]["undo"] is None


def test_a_paste_follows_the_order_on_the_screen(s, front_end):
    paste(front_end(s), "a\t7\nb\t8", rows=[2, 0], columns=["Note", "Depth"])
    assert table(s) == [["Ann", 8, "b"], BEFORE[1], ["Cy", 7, "a"]]


def test_new_rows_take_values_under_headings(s, front_end):
    assert "error" not in front_end(s).send("add_rows", text="Name\tDepth\nDi\t4\nAnn\t5")
    assert table(s) == [["Ann", 5, None], *BEFORE[1:], ["Di", 4, None]]


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("7\ndeep", ["Depth"], "Bob: 'deep' does not fit"),
        ("1\n2\n3\n4", ["Depth"], "4 lines, and there is room for 3"),
        ("7\ta\tb", ["Depth", "Note"], "more values than there are columns"),
        ("7\tDi", ["Depth", "Name"], "would rename rows"),
        ("Depth\n7\n8", ["Note"], "select a cell in one of them"),
        ("Name\tDept\nAnn\t7", ["Depth"], "no column 'Dept'"),
        ("Name\tDepth\nDi\t7\n\t8", ["Depth"], "gives no Name"),
        ("Name\tDepth\nAnn\t7\nAnn\t8", ["Depth"], "gives Ann two values"),
        ("Name\tDepth\nAnn\t1\nAnn\t8", ["Depth"], "gives Ann two values"),
        ("Name\tDepth\nDi\t7\ndi\t8", ["Depth"], "gives di two values"),
        ("Name\tDepth\n" + "".join(f"N{n}\t1\n" for n in range(MAX_CELLS + 1)), ["Depth"], "can be changed at once"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_paste_that_does_not_fit_changes_nothing(s, front_end, text, columns, message):
    step = s.step
    assert message in paste(front_end(s), text, columns=columns)["error"]
    assert s.step == step


def test_lines_of_a_frame_that_share_a_key_show_all_of_their_own_values(tmp_path, front_end):
    frame = pd.DataFrame({"Name": ["Ann", "Bob", "Ann"], "Sales": [12000.0, None, 7.5], 2020: [[1], None, [1]]})
    view = front_end(searchos.enrich(frame, ["Note"], "Name", sources=[tmp_path], start=False).wait())
    headings = {column["id"]: column["heading"] for column in view.topics["run"]["tables"][0]["columns"]}
    rows = [{headings[name]: cell[1] for name, cell in row["cells"].items()} for row in view.topics["rows"].values()]
    assert rows == [{"Name": "Ann", "Sales": "12,000; 7.5", "2020": "[1]"}, {"Name": "Bob"}]
