"""What a list's rows have beside their labelled cells: a link, a date above them, a code."""

import pytest

LAMPS = ["Heron", "Tern", "Skua"]
CARD = '<div><h3><a href="https://shop.example/{0}{1}">{0}</a></h3><span class="price">£{2}</span></div>'
DAYS = {"14/03/2024": ["Bridge opens", "Library shuts"], "02/03/2024": ["Pool is drained", "Market moves"]}


def shop(ending=""):
    cards = "".join(CARD.format(name, ending, price) for price, name in enumerate(LAMPS, 20))
    return {"a.html": f"<title>Lamps</title><h1>Lamps</h1><div>{cards}</div>"}


@pytest.mark.parametrize("rows", [None, LAMPS])
@pytest.mark.parametrize(("column", "ending"), [("URL", ""), ("Product page", ""), ("PDF link", ".pdf")])
def test_a_column_for_the_link_takes_where_the_name_leads(research, column, ending, rows):
    session = research("List the lamps", shop(ending), columns={"Lamp": "text", column: "url"}, rows=rows)
    assert session.df.to_numpy().tolist() == [[name, f"https://shop.example/{name}{ending}"] for name in LAMPS]
    assert session.verify().empty


@pytest.mark.parametrize("column", ["Website", "Image URL", "PDF link"])
def test_a_column_for_another_address_does_not(research, column):
    session = research("List the lamps", shop(), columns={"Lamp": "text", column: "url"})
    assert (list(session.df["Lamp"]), session.df[column].count()) == (LAMPS, 0)


@pytest.mark.parametrize(
    ("whole", "day", "entry"),
    [
        ("<div>{}</div>", "<h4>{}</h4>", '<div class="entry"><a href="/{0}">{0}</a><span>Ward {1}</span></div>'),
        ("<table><tr><th>Notice<th>Ward{}</table>", "<tr><th colspan=2>{}", "<tr><td>{}<td>Ward {}"),
    ],
)
def test_a_date_over_some_rows_is_theirs(research, whole, day, entry):
    days = (day.format(date) + "".join(entry.format(t, len(t)) for t in titles) for date, titles in DAYS.items())
    files = {"a.html": f"<title>Notices</title><h1>Notices</h1>{whole.format(''.join(days))}"}
    session = research("List the notices", files, columns={"Notice": "text", "Date": "date"})
    assert list(session.df["Date"].dt.strftime("%d %b")) == ["14 Mar", "14 Mar", "02 Mar", "02 Mar"]
    assert session.verify().empty


def test_a_few_odd_codes_do_not_hide_the_keys_column(research):
    codes = [f"BP-{number}" for number in range(101, 110)] + ["BP-110 and BP-111"]
    entries = "".join(f"<li><b>{code}</b> <span>Barn {n} at Low Farm</span></li>" for n, code in enumerate(codes))
    files = {"a.html": f"<title>Permits</title><h1>Permits</h1><ul>{entries}</ul>"}
    assert list(research("List the permits", files, columns=["Permit number"]).df["Permit number"]) == codes


@pytest.mark.reader
def test_the_previous_place_is_not_the_place(research):
    lines = "".join(f"{min(n, 5)},{n},Crew {letter}\n" for n, letter in enumerate("ABCDEF", 1))
    session = research(
        "List the crews", {"a.csv": f"Now,Prev,Crew\n{lines}"}, columns={"Crew": "text", "Place": "integer"}
    )
    assert 6 not in session.df["Place"].dropna().tolist()


@pytest.mark.parametrize("rows", [None, ["Tides", "Winds"]])
@pytest.mark.parametrize(
    ("header", "is_title_linked", "count"), [("URL", True, 2), ("Download", True, 0), ("Author", False, 0)]
)
def test_the_names_link_gives_way_and_no_other_stands_in(research, header, is_title_linked, count, rows):
    title = '<a href="https://a.example/{0}">{0}</a>' if is_title_linked else "{0}"
    line = f'<tr><td>{title}<td><a href="https://b.example/{{1}}">{{1}}</a>'
    files = {"a.html": f"<table><tr><th>Report<th>{header}{line.format('Tides', 'Ann')}{line.format('Winds', 'Bo')}"}
    session = research("List the reports", files, columns={"Report": "text", "URL": "url"}, rows=rows)
    assert list(session.df["URL"].dropna()) == ["https://b.example/Ann", "https://b.example/Bo"][:count]


def test_the_names_link_gives_way_to_a_column_of_like_buttons(research):
    line = '<tr><td><a href="https://a.example/{0}">{0}</a><td><a href="https://b.example/{0}">Visit</a>'
    files = {"a.html": f"<table><tr><th>Lamp<th>Link{''.join(map(line.format, LAMPS))}"}
    session = research("List the lamps", files, columns={"Lamp": "text", "URL": "url"})
    assert (len(session.df), any("a.example" in url for url in session.df["URL"].dropna())) == (3, False)


@pytest.mark.reader
def test_a_plain_date_is_no_due_date(research):
    files = {"a.csv": "Invoice,Date\nAlder,2024-03-14\nBirch,2024-03-02\n"}
    session = research("List the invoices", files, columns={"Invoice": "text", "Due date": "date"})
    assert (session.df["Due date"].count(), len(session.suggestions)) == (0, 2)


@pytest.mark.reader
def test_a_table_with_a_blank_corner_is_turned_only_if_more_of_its_labels_then_fit(research):
    files = {"plans and limits.csv": ",Solo,Team,Firm\nUsers,1,9,50\nSites,2,5,20\n"}
    assert research("Plans", files, columns=["Plan", "Users"]).df["Plan"].tolist() == ["Solo", "Team", "Firm"]
    assert research("Limits", files, columns=["Limit"]).df["Limit"].tolist() == ["Users", "Sites"]
