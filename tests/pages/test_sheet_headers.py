import io

import openpyxl
import pytest
from openpyxl.styles import Font

from searchos_nb.pages import parse


def test_a_header_merged_over_the_first_columns_is_no_row():
    body = b"Details,,Values,\nCompany,City,Staff,Founded\nAlder,Graz,3,1990\nBirch,Lyon,4,1991\n"
    assert parse(body, "file:///a.csv", "").tables[0].headers[:3] == (
        "Details > Company",
        "Details > City",
        "Values > Staff",
    )


def test_a_header_with_nothing_under_it_is_no_row():
    page = parse(b"Company,City\n", "file:///a.csv", "")
    assert (page.text, page.tables, page.fields) == ("Company | City", (), ())


def test_a_header_merged_over_the_later_columns_is_no_row():
    (table,) = parse(b"Details,Values,\nCompany,Staff,Offices\nAlder,3,1\nBirch,4,2\n", "file:///a.csv", "").tables
    assert table.headers == ("Details > Company", "Values > Staff", "Values > Offices")


def test_a_first_row_without_figures_stays_a_row_under_a_nameless_column():
    table = parse(b"Company,Staff,\nAlder,n/a,n/a\nBirch,4,2\nCedar,5,1\n", "file:///a.csv", "").tables[0]
    assert table.column(0) == ["Alder", "Birch", "Cedar"]


def workbook_table(rows, merged, bold_rows=0):
    book, body = openpyxl.Workbook(), io.BytesIO()
    for number, row in enumerate(rows, 1):
        book.active.append(row)
        for cell in book.active[number]:
            cell.font = Font(bold=number <= bold_rows)
    for cells in merged.split():
        book.active.merge_cells(cells)
    book.save(body)
    return parse(body.getvalue(), "file:///a.xlsx", "").tables[0]


BOATS = [["Tern", 120, "Oban"], ["Skua", 80, "Uig"], ["Auk", 45, "Mull"]]
WORDS = [["Tern", "Red", "Oban"], ["Skua", "Blue", "Uig"], ["Auk", "Grey", "Mull"]]


@pytest.mark.parametrize(
    ("rows", "merged", "bold_rows", "last"),
    [
        ([["Fleet", "Facts"], ["Boat", "Seats", "Port"], *BOATS], "B1:C1", 0, "Facts > Port"),
        ([["Boat", "Facts"], [None, "Seats", "Port"], ["Tern", 120], *BOATS[1:]], "A1:A2 B1:C1", 0, "Facts > Port"),
        ([["Fleet", "Facts"], ["Boat", "Hull", "Port"], *WORDS], "B1:C1", 2, "Facts > Port"),
        ([["Fleet", "Facts"], ["Name", "Type", "Town"], *WORDS], "", 0, "Facts > Town"),
    ],
)
def test_a_header_merged_over_a_column_of_words_is_no_row(rows, merged, bold_rows, last):
    table = workbook_table(rows, merged, bold_rows)
    assert (table.headers[-1], table.column(0)) == (last, ["Tern", "Skua", "Auk"])


@pytest.mark.parametrize(
    ("rows", "merged"),
    [
        (BOATS, "B1:C1"),
        (WORDS, "B1:C1"),
        ([["Gull", "n/a", "sold"], *BOATS], "B1:C1"),
        ([["Gull", "Withdrawn", "sold"], *BOATS], ""),
    ],
)
def test_the_row_under_a_header_of_one_row_stays(rows, merged):
    assert workbook_table([["Boat", "Facts"], *rows], merged, bold_rows=1).column(0) == [row[0] for row in rows]


def test_a_first_row_of_words_stays_if_a_header_spans_only_one_of_them():
    rows = [["Boat", "Seats", "Port"], ["Gull", "Many", "Oban", "North"], *([*boat, "South"] for boat in BOATS)]
    assert workbook_table(rows, "C1:D1").column(0) == ["Gull", "Tern", "Skua", "Auk"]


FIRMS = "Firm,Seat,Trade\nAlder,Graz,Timber\nBirch,Lyon,Paper\nCedar,Bern,Timber\n"


@pytest.mark.parametrize(
    "second",
    [
        "Name,Role,Desk\nAnn,Clerk,Sales\nBo,Chief,Sales\n",
        "Person,Role,\nAnn,Clerk,\nBo,Chief,\n",
        "\nStaff,,\nPerson,Role,Team\nAnn,Clerk,Sales\nBo,Chief,Legal\n",
        "\nMitarbeiter,Aufgabe,\nAnn,Einkauf,\nBo,Leitung,\n",
    ],
)
def test_a_table_of_words_under_another_lends_it_no_rows(second):
    page = parse((FIRMS + second).encode(), "file:///a.csv", "")
    assert [table.column(0) for table in page.tables] == [["Alder", "Birch", "Cedar"], ["Ann", "Bo"]]
    assert "header of another table" in page.shortfalls[0]


@pytest.mark.parametrize(
    "body",
    [
        FIRMS + "\nDamson,Chur,Glass\nElm,Linz,Steel\nFir,Metz,Wool\n",
        FIRMS + "\nDamson,Graz,\nElm,Linz,\nFir,Metz,\n",
        FIRMS + "Damson,Chur,\nElm,Linz,\nFir,Metz,\n",
        "Ours,Theirs\nPerson,Name\nTown,City\nRole,Position\nTeam,Group\nSite,Place\n",
    ],
)
def test_a_group_of_rows_or_a_list_of_column_names_is_one_table(body):
    assert len(parse(body.encode(), "file:///a.csv", "").tables) == 1


def test_a_row_with_two_names_over_repeated_headers_is_no_title():
    rows = [[None, "Summer", None, "Winter"], ["Boat", "Trips", "Crew", "Trips", "Crew"], ["Tern", 9, 3, 4, 2]]
    table = workbook_table([*rows, ["Skua", 7, 2, 1, 2]], "")
    assert table.headers == ("Boat", "Summer > Trips", "Summer > Crew", "Winter > Trips", "Winter > Crew")


def test_a_header_merged_over_a_sign_and_its_figure_heads_the_figure():
    table = workbook_table(
        [["Boat", "Fare", None, "Port"], ["Tern", "£", 12, "Oban"], ["Skua", None, 9, "Uig"]], "B1:C1"
    )
    assert (table.headers, table.column(1)) == (("Boat", "Fare", "Port"), ["£12", "9"])


def test_a_note_under_a_short_second_table_does_not_hide_its_header():
    body = (
        b"Boat,Built,Seats\nTern,1990,3\nSkua,1991,2\nPort,Opened,Berths\nOban,1880,14\nUig,1894,6\n\nSource: survey\n"
    )
    assert [table.headers[0] for table in parse(body, "file:///a.csv", "").tables if table.layout == "grid"] == [
        "Boat",
        "Port",
    ]
