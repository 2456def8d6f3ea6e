import pandas as pd
import pytest

COLUMNS = {"Store": "text", "Sales": "number"}
listed_or_given = pytest.mark.parametrize("rows", [None, ["Alder"]], ids=["listed", "given"])


def log(headers, *lines):
    """A file in which Alder's lines have the sales 10, 20, 30 and so on."""
    return {"a.csv": f"Store,{headers},Sales\n" + "".join(f"Alder,{line},{n}0\n" for n, line in enumerate(lines, 1))}


@listed_or_given
@pytest.mark.parametrize(
    "files",
    [
        log("Year", 2022, 2023, 2021),
        log("Counted on", "2023-01-05", "2023-06-05"),
        log("Opened,Year", "1990,2022", "1990,2023"),
        log("Year,Month", "2023,12", "2024,2", "2024,1"),
        log("Year,Month", "2024,April", "2024,Dec", "2024,February"),
        log("Quarter", "Q4 2023", "Q1 2024", "Q2 2023"),
        log("Year,Date", "2021,2024-01-05", "2018,2024-06-05"),
        log("Year,Published", "2023,2024-01-05", "2023,2024-06-05", "2022,2023-01-05"),
        log("Timestamp", "2024-03-05 08:00", "2024-03-05 17:00", "2024-03-04 23:00"),
        log("Timestamp", "2024-03-05T08:00:01Z", "2024-03-05T08:00:02Z"),
        log("Date,Time", "2024-03-05,12:10 am", "2024-03-05,1:00 pm", "2024-03-05,11:00 am"),
        log("Date", '"Tue, March 5, 2024 9:00 AM"', '"Tue, March 5, 2024 2:00 PM"'),
        log("Date", "25/01/2024", "02/03/2024", "03/02/2024"),
        log("Fiscal year,Quarter", "FY23,Q4", "FY24,Q1"),
        log("Period end", "2023-12-31", "2024-03-31"),
        log("Invoice date,Month", "2023-12-05,Dec", "2024-01-05,Jan"),
        log("Date,Timestamp", "2024-03-05,2024-03-05 08:00", "2024-03-05,2024-03-05 09:00"),
    ],
    ids=lambda files: files["a.csv"].split("\n")[1],
)
def test_the_latest_line_gives_the_value(research, files, rows):
    session = research("Latest sales of each store", files, columns=COLUMNS, rows=rows)
    assert (list(session.df["Sales"]), list(session.states["Sales"]), session.status) == ([20], ["found"], "done")


@listed_or_given
@pytest.mark.parametrize(
    "files",
    [
        log("Date", "2024-03-05", "2024-03-05"),
        log("Date", "05/01/2024", "02/03/2024"),
        log("Date", "2024-03-05", ""),
        log("Date", "2024-03-05T09:00+05:00", "2024-03-05T08:00-05:00"),
        log("Ordered,Shipped", "2024-01-05,2024-06-05", "2024-02-05,2024-03-05"),
        log("Best before", "2026-01-05", "2025-01-05"),
        log("Year,Month", "FY24,Dec", "FY24,Jan"),
        log("Month", "Dec", "Jan"),
        log("Timestamp,Test date", "2024-03-05 08:00,2024-03-01", "2024-03-06 08:00,2024-02-01"),
        log("Till", "A", "B"),
    ],
    ids=lambda files: files["a.csv"].split("\n")[1],
)
def test_lines_that_may_each_be_the_latest_are_only_suggested(research, files, rows):
    session = research("Latest sales of each store", files, columns=COLUMNS, rows=rows)
    assert list(session.df["Store"]) == ["Alder"]
    assert pd.isna(session.df["Sales"][0])
    assert sorted(session.suggestions["value"]) == [10, 20]


@pytest.mark.parametrize(
    ("question", "files"),
    [
        ("Latest sales of those opened before 2020", log("Year", 2019, 2023)),
        ("Latest sales before 2024", log("Date", "2022-05-01", "2023-05-01", "2024-05-01")),
        ("Latest sales as of 2023", log("Date", "2021-05-01", "2022-05-01", "2024-05-01")),
        ("Latest sales as of 30 June 2024", log("Date", "2023-05-01", "2024-02-01", "2024-09-01")),
        ("Latest sales in 2023", log("Date", "2023-02-01", "2023-05-01", "2024-05-01")),
        ("Sales at the most recent audit", log("Date,Audit date", "2024-03-01,2024-04-01", "2024-01-01,2024-08-01")),
        ("Sales in the latest month", log("Date", "2023-12-05", "2024-01-05")),
        ("The latest store sales", log("Year", 2022, 2023)),
    ],
)
def test_the_question_says_which_dates_count(research, question, files):
    assert list(research(question, files, columns=COLUMNS, rows=["Alder"]).df["Sales"]) == [20]


@pytest.mark.parametrize("question", ["Sales in the latest export", "Sales of our latest stores"])
def test_latest_said_of_something_else_chooses_no_line(research, question):
    session = research(question, log("Date", "2023-01-05", "2023-06-05"), columns=COLUMNS, rows=["Alder"])
    assert list(session.states["Sales"]) == ["conflict"]


def test_namesakes_each_have_their_own_latest_line(research):
    files = log("Town,Year", "Leeds,2022", "Leeds,2023", "York,2021", "York,2020")
    rows = pd.DataFrame({"Store": ["Alder", "Alder"], "Town": ["Leeds", "York"]})
    session = research("Latest sales", files, columns=COLUMNS | {"Town": "text"}, key=["Store", "Town"], rows=rows)
    assert list(session.df["Sales"]) == [20, 30]


ORDERS = {"a.csv": "Customer,Order,Date\nAlder,A1,2022-01-01\nAlder,A2,2023-01-01\nBirch,A3,2022-04-01\n"}


def test_a_question_on_each_rows_latest_is_no_top_one(research):
    session = research("What is the latest order for each customer?", ORDERS, columns=["Customer", "Order"])
    assert session.df.to_numpy().tolist() == [["Alder", "A2"], ["Birch", "A3"]]


def test_a_list_that_is_not_of_each_rows_latest_loses_no_line(research):
    session = research("List the latest orders", ORDERS, columns=["Customer", "Order"])
    assert (list(session.df["Order"]), session.status) == (["A1", "A2", "A3"], "partial")
