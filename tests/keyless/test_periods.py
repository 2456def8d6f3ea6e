"""The period in a question chooses lines, labels, sheets and files."""

import pytest

from searchos_nb.errors import ResearchFailed

COLUMNS = {"Store": "text", "Sales": "number"}
LONG = "Store,{0},Sales\nAlder,{1},10\nAlder,{2},20\nBirch,{1},11\nBirch,{2},21\n"
WIDE = "Store,Sales 2022,Sales 2023\nAlder,20,10\nBirch,21,30\n"
ORDERS = "Order,Order date,Ship date\nA1,2023-12-30,2024-01-02\nA2,2024-12-30,2025-01-03\nA3,2024-11-05,2024-11-07\n"
listed_or_given = pytest.mark.parametrize("rows", [None, ["Alder", "Birch"]])


def sales(first):
    return f"Store,Sales\nAlder,{first}\nBirch,{first + 1}\n"


def sheet(name, first):
    return f"## {name}\n\n| Store | Sales |\n|---|---|\n| Alder | {first} |\n| Birch | {first + 1} |\n\n"


@listed_or_given
@pytest.mark.parametrize(
    ("question", "files"),
    [
        ("Sales in 2022", {"a.csv": WIDE}),
        ("Sales in 2023", {"a.md": sheet(2022, 10) + sheet(2023, 20)}),
        ("Sales in 2023", {"a.csv": LONG.format("Fiscal year", "FY22", "FY23")}),
        ("Sales reported in 2023", {"a.csv": LONG.format("Year", 2022, 2023)}),
        ("Sales in Q2 2023", {"a.csv": LONG.format("Year,Quarter", "2023,Q1", "2023,Q2")}),
        ("Sales in 2024", {"a.md": sheet("Budget 2024", 10) + sheet("Actual 2024", 20)}),
        ("Budget sales for 2024", {"actuals_2024.csv": sales(10), "budget_2024.csv": sales(20)}),
        ("Sales in 2024", {"sales_Q1_2024.csv": sales(10), "sales_2024.csv": sales(20)}),
        ("Sales in March 2024", {"sales_2024-02.csv": sales(10), "sales_2024-03.csv": sales(20)}),
        ("Stores and their sales in 2023", {"a_2022.csv": sales(10) + "Cedar,5\n", "a_2023.csv": sales(20)}),
    ],
)
def test_the_figures_are_those_of_the_period_asked(research, question, files, rows):
    session = research(question, files, columns=COLUMNS, rows=rows)
    assert session.df.to_numpy().tolist() == [["Alder", 20], ["Birch", 21]]
    assert set(session.states["Sales"]) == {"found"}
    assert session.status == "done" or "a condition: reported." in session.stop_reason


@pytest.mark.parametrize(
    ("question", "files"),
    [
        ("Sales in 2024", {"sales_FY23.csv": sales(10)}),
        ("Sales in Q4 2024", {"sales_2024.csv": sales(10)}),
        ("Sales in 2025", {"sales 2023.csv": sales(10) + "Vision 2025,4\n"}),
        ("Sales at the 2019 Harvest Fair", {"fair 2023.csv": sales(10)}),
    ],
)
def test_a_file_of_another_period_gives_nothing(research, question, files):
    assert research(question, files, columns=COLUMNS, rows=["Alder"]).df["Sales"].count() == 0
    with pytest.raises(ResearchFailed, match=r"another (period|year)"):
        research(question, files, columns=COLUMNS)


@listed_or_given
@pytest.mark.parametrize("name", ["a_Q1_2024.csv", "a March 2024.csv", "a_2024-03.csv"])
def test_a_quarters_or_months_figures_are_not_the_years_but_its_words_are(research, rows, name):
    files = {name: "Store,Town,Sales\nAlder,York,10\nBirch,Hull,11\n"}
    session = research("Stores in 2024", files, columns=COLUMNS | {"Town": "text"}, rows=rows)
    assert (list(session.df["Town"]), session.df["Sales"].count()) == (["York", "Hull"], 0)


def test_a_threshold_is_tested_on_the_period_asked(research):
    session = research("Stores with sales under 21 in 2022", {"a.csv": WIDE}, columns=COLUMNS)
    assert session.df.to_numpy().tolist() == [["Alder", 20]]


@pytest.mark.reader
def test_a_figure_on_a_rows_own_page_must_be_of_the_period(research):
    files = {"a.html": "<title>Alder</title><h1>Alder</h1><p>Sales: 5 (2024)</p><p>Town: York</p>"}
    assert research("Sales in 2023", files, columns=COLUMNS, rows=["Alder"]).df["Sales"].count() == 0
    assert list(research("Sales in 2024", files, columns=COLUMNS, rows=["Alder"]).df["Sales"]) == [5]


@pytest.mark.parametrize(
    ("question", "kept", "status"),
    [
        ("Orders in 2024", ["A2", "A3"], "done"),
        ("Orders shipped in 2024", ["A1", "A3"], "done"),
        ("Orders shipped by 2024", ["A1", "A2", "A3"], "partial"),
    ],
)
def test_a_year_chooses_lines_by_the_dates_that_it_is_said_of(research, question, kept, status):
    session = research(question, {"export 2025.csv": ORDERS}, columns=["Order"])
    assert (list(session.df["Order"]), session.status) == (kept, status)


def test_a_season_keeps_the_games_of_its_next_january(research):
    files = {"season 2023.csv": "Opponent,Date\nAlder,2023-12-30\nBirch,2024-01-06\n"}
    assert len(research("Opponents in the 2023 season", files, columns=["Opponent"]).df) == 2


def test_a_year_that_nothing_states_is_owned_up_to(research):
    assert "a condition: 2024" in research("Sales in 2024", {"a.csv": sales(10)}, columns=COLUMNS).stop_reason


@listed_or_given
def test_a_file_for_each_year_fills_a_column_for_each(research, rows):
    years = range(2019, 2025)
    columns = {"Store": "text"} | {f"Sales {year}": "number" for year in years}
    session = research("Stores", {f"a_{year}.csv": sales(year % 100) for year in years}, columns=columns, rows=rows)
    assert session.df.iloc[0].tolist() == ["Alder", 19, 20, 21, 22, 23, 24]


@pytest.mark.parametrize(
    ("question", "table"),
    [
        (
            "Hire date and sales of each store in 2024",
            "Store,Hire date,Sales\nAlder,2024-01-05,1\nBirch,2019-01-05,2\n",
        ),
        ("Sales of each store in 2024", "Store,Sales\nAlder,1950\nBirch,2024\n"),
        ("When each store opened and its sales in 2024", "Store,Opened,Sales\nAlder,2019,1\nBirch,2021,2\n"),
        ("Stores nominated in 2024", "Store,Year,Sales\nAlder,2018,1\nBirch,2019,2\n"),
    ],
)
def test_a_year_is_not_tested_on_a_column_that_it_is_not_said_of(research, question, table):
    assert research(question, {"a.csv": table}, columns=COLUMNS).df["Sales"].count() == 2


def test_a_table_by_month_keeps_its_figures(research):
    files = {"a.csv": "Month,Year,Sales\nMay,2024,1\nJune,2024,2\nJuly,2023,3\n"}
    session = research("Sales by month in 2024", files, columns={"Month": "text", "Sales": "number"})
    assert list(session.df["Sales"]) == [1, 2]


def test_a_year_before_a_noun_chooses_a_given_rows_line_by_that_nouns_column(research):
    files = {"a.csv": "Title,Release year,Gross\nDusk,1978,1\nDusk,2019,2\nDawn,1996,3\n"}
    columns = {"Title": "text", "Gross": "number"}
    session = research("Gross of the 2019 releases", files, columns=columns, rows=["Dusk", "Dawn"])
    assert session.df["Gross"].fillna(0).tolist() == [2, 0]


def test_a_title_with_the_year_does_not_vouch_for_a_table_that_is_all_of_another(research):
    table = "# Meetings 2021\n\n| Meeting | Date |\n|--|--|\n| Budget | {} |\n| Audit | {} |\n"
    columns = {"Meeting": "text", "Date": "date"}
    season = research("Meetings in 2021", {"a.md": table.format("2021-11-17", "2022-01-15")}, columns=columns)
    assert len(season.df) == 2
    with pytest.raises(ResearchFailed):
        research("Meetings in 2021", {"a.md": table.format("2020-11-17", "2020-09-15")}, columns=columns, fresh=True)


def test_a_years_page_gives_no_line_of_the_year_before(research):
    files = {"orders 2024.csv": "Order,Date\nA1,2023-12-10\nA2,2024-01-10\nA3,2024-02-10\n"}
    assert list(research("List the orders in 2024", files, columns=["Order"]).df["Order"]) == ["A2", "A3"]
