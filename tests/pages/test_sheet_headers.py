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
