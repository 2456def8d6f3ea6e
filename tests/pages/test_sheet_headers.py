import pytest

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
