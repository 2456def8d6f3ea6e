import datetime
import gc

import openpyxl
import pytest

from searchos_nb.errors import BadInput, UnreadablePage
from searchos_nb.pages import parse, read_sheet
from tests.support.documents import grid, read
from tests.support.files import saved

CLEAN = "Town,Code,People\nZürich,007,421878\nGenève,NA,203856\nBern,X9,134794\n"
ROWS = [["Town", "Code", "People"], ["Zürich", "007", "421878"], ["Genève", "NA", "203856"], ["Bern", "X9", "134794"]]


@pytest.fixture
def sheet_of(tmp_path):
    def sheet_of(body, name="rows.csv"):
        (tmp_path / name).write_bytes(body.encode() if isinstance(body, str) else body)
        return read_sheet(tmp_path / name)

    return sheet_of


def rows_of(sheet):
    return [list(row) for row in (sheet.headers, *sheet.rows)]


@pytest.mark.parametrize(
    "body",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n,,\n\n"),
        "sep=|\n" + CLEAN.replace(",", "|"),
        "Swiss towns, by size\n\n" + CLEAN,
        "Swiss towns,,\nExported:,2024-01-05,\n" + CLEAN,
        CLEAN + "\nSource: the census\n",
        CLEAN + "\nNotes\n1. In May\n",
        CLEAN + "\nNotes\nAll figures come from the last national survey.\n",
        CLEAN + "\nSource:,the census\nUpdated:,May 2026\n",
        CLEAN + "Total,,760528\n",
        CLEAN.replace("Bern", "Town,Code,People\nBern"),
        f"```csv\n{CLEAN}```\n",
    ],
)
def test_a_csv_as_people_save_it(body, sheet_of):
    assert rows_of(sheet_of(body)) == ROWS
    assert grid(read(body, "rows.csv").tables[0]) == ROWS


@pytest.mark.parametrize(
    ("body", "rows"),
    [
        ("Company\nAcme, Inc.\nGlobex\nInitech\n", [["Company"], ["Acme, Inc."], ["Globex"], ["Initech"]]),
        ("Author\nWoolf, Virginia\nEco, Umberto\n", [["Author"], ["Woolf, Virginia"], ["Eco, Umberto"]]),
        ("Our main suppliers\n\nCompany\nAcme\nGlobex\n", [["Company"], ["Acme"], ["Globex"]]),
        ("# Exported today\nCompany\nAcme\n", [["Company"], ["Acme"]]),
        ("Company name\n\nAcme\nGlobex\n", [["Company name"], ["Acme"], ["Globex"]]),
        ("Company,Seat\nAcme,\n\nGlobex,\n", [["Company", "Seat"], ["Acme", ""], ["Globex", ""]]),
        ("Firm,Staff\nBP,70\nEni,30\nTotal,95\n", [["Firm", "Staff"], ["BP", "70"], ["Eni", "30"], ["Total", "95"]]),
        ("Lake,Area\n,km²\nThun,48\n", [["Lake", "Area (km²)"], ["Thun", "48"]]),
        ("Depths\n\nLake,2021,2022\nThun,48,47\n", [["Lake", "2021", "2022"], ["Thun", "48", "47"]]),
        (",Area\nThun,48\n", [["", "Area"], ["Thun", "48"]]),
        ('Lake,Note\nThun,"deep,\ncold"\n', [["Lake", "Note"], ["Thun", "deep,\ncold"]]),
    ],
)
def test_what_is_a_header_and_what_a_row(body, rows, sheet_of):
    assert rows_of(sheet_of(body)) == rows


@pytest.mark.parametrize(
    ("body", "decimal", "in_doubt"),
    [
        ("Lake;Area\nThun;48,3\nGeneva;1.234\n", ",", False),
        ('Lake,Area\nThun,48.3\nGeneva,"1,234"\n', ".", False),
        ("Lake;Area\nThun;1,234\nZug;2,345\n", ",", False),
        ("Lake;Area\nThun;2.400\nZug;85\n", ",", False),
        ("Lake;Area\nThun;48,3\nZug;38.4\n", None, False),
        ("Lake,Area\nThun,2.400\nZug,85\n", None, False),
        ("Lake,Area,Surveyed\nThun,1.234,03.04.2001\n", None, False),
        ("Lake;Area;Surveyed\nThun;1.234;03.04.2001\n", None, True),
        ('Lake,Area,Piers\nThun,1.234,"1,2"\n', None, True),
    ],
)
def test_the_decimal_mark_is_given_only_where_the_file_shows_it(body, decimal, in_doubt, sheet_of):
    for found in (sheet_of(body), read(body, "rows.csv")):
        assert (found.decimal, found.decimal_in_doubt) == (decimal, in_doubt)


@pytest.mark.parametrize(
    ("body", "name", "cause"),
    [
        ("Firm,Seat\nAcme, Inc.,Bern\nGlobex,Zug\n", "a.csv", "row 2 has 3 cells but the header has 2"),
        ('Firm,Seat\nAcme,"Bern\nGlobex,Zug\n', "a.csv", "row 2 opens a quotation mark"),
        ("\n\n", "a.csv", "empty"),
        ('{"a": 1}', "a.json", "not a sheet"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "a.xls", "save it as XLSX"),
    ],
)
def test_a_bad_sheet_is_refused_with_its_cause(body, name, cause, sheet_of):
    with pytest.raises(BadInput, match=cause):
        sheet_of(body, name)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(BadInput, match=r"gone\.csv: No such file"):
        read_sheet(tmp_path / "gone.csv")


def test_a_workbook(sheet_of):
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    for row in (
        ["Lakes of Bern"],
        [],
        ["Canton", "Code", "Depth", None, "Share", "Surveyed"],
        [None, None, "Mean", "Max"],
        ["Bern", 7, 0.1 + 0.2, 217, 0.125, datetime.date(2020, 3, 4)],
        [None, "NA", 1e-7, 260, None, datetime.datetime(2021, 5, 6, 7, 8)],
    ):
        sheet.append(row)
    for merged in ("A1:F1", "A3:A4", "C3:D3", "A5:A6"):
        sheet.merge_cells(merged)
    sheet["B5"].number_format, sheet["E5"].number_format = "000", "0.0%"
    workbook.create_sheet("Hidden").sheet_state = "hidden"
    workbook["Hidden"].append(["secret"])
    workbook.create_sheet("Rivers").append(["River"])
    workbook["Rivers"].append(["Aare"])

    assert rows_of(sheet_of(saved(workbook), "lakes.xlsx")) == [
        ["Canton", "Code", "Depth > Mean", "Depth > Max", "Share", "Surveyed"],
        ["Bern", "007", "0.3", "217", "12.5%", "2020-03-04"],
        ["Bern", "NA", "0.0000001", "260", "", "2021-05-06 07:08:00"],
    ]
    document = read(saved(workbook), "lakes.xlsx")
    assert [(table.headings, table.caption) for table in document.tables] == [
        (("Sheet",), "Lakes of Bern"),
        (("Rivers",), ""),
    ]
    assert (document.title, document.decimal) == ("lakes.xlsx", ".")
    assert "secret" not in document.text


def test_a_sheets_rows_can_be_taken_by_number_slice_and_column():
    document = read('Depths\n\nLake,Note,Depth\nThun,"a | b",217\nZug,,198\nBiel,"two\nlines",74\n', "a.csv")
    (table,) = document.tables
    assert table.column(1) == ["a | b", "", "two\nlines"]
    assert [row.cells[0].text for row in table.rows[::-2]] == ["Biel", "Thun"]
    assert table.rows[-1] == table.rows[2] == list(table.rows)[2]
    assert [document.text[slice(*cell.span)] for cell in table.rows[0].cells] == ["Thun", "a | b", "217"]


def test_parsing_leaves_the_garbage_collector_as_it_was():
    with pytest.raises(UnreadablePage):
        read('Lake,Depth\nThun,"217\nZug,198\nBiel,74\n', "a.csv")
    assert gc.isenabled()
    gc.disable()
    try:
        read("Lake,Depth\nThun,217\n", "a.csv")
        assert not gc.isenabled()
    finally:
        gc.enable()


def test_the_row_at_each_position_is_the_one_whose_span_holds_it():
    page = parse(b"Prices in 2024\n\nItem,Price\nTea,3\nCoffee,\nCocoa,12\n", "file:///prices.csv")
    (table,) = page.tables
    assert len(table.rows) == 3
    for at in range(len(page.text) + 1):
        assert table.rows.holding(at) == next((row for row in table.rows if row.span.start <= at < row.span.end), None)


@pytest.mark.parametrize("between", ["", ",,\n", ",,\nMore towns,,\n"])
@pytest.mark.parametrize("count", [1, 2])
def test_rows_under_the_same_headers_in_another_order_join_the_list(sheet_of, between, count):
    more = ["Thun,43723,T1\n", "Chur,37082,C4\n"][:count]
    body = f"{CLEAN}{between}Town,People,Code\n{''.join(more)}"
    expected = [*ROWS, *[["Thun", "T1", "43723"], ["Chur", "C4", "37082"]][:count]]
    assert rows_of(sheet_of(body)) == expected
    tables = read(body, "towns.csv").tables
    assert {table.headers for table in tables} == {tuple(ROWS[0])}
    assert [[cell.text for cell in row.cells] for table in tables for row in table.rows] == expected[1:]
