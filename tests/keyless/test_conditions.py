import shutil

import pytest

import searchos
from searchos_nb.keyless.question import head_noun

PEAKS = """Mountain,Country,Height (m),First ascent
Aster,France,4800,1786
Brill,Italy,4000,1865
Corno,Italy,2912,1573
Dom,Switzerland,4545,1858
Eiger,Switzerland,3967,1900
Fuchs,Austria,3000,1950
"""
COLUMNS = {"Mountain": "text", "Country": "text", "Height (m)": "number", "First ascent": "date"}
CITIES = "城市,省份\n苏州,江苏\n南京,江苏\n深圳,广东\n杭州,浙江\n"


@pytest.mark.parametrize(
    ("question", "initials"),
    [
        ("Mountains outside Switzerland", "ABCF"),
        ("Which mountains aren't in Italy?", "ADEF"),
        ("Mountains in neither Italy nor France", "DEF"),
        ("Mountains not in Italy or France", "DEF"),
        ("Mountains everywhere but Italy", "ADEF"),
        ("Mountains with a first ascent not before 1850", "BDEF"),
        ("Which mountains are not above 4000 m?", "BCEF"),
        ("Which mountains are not higher than 4000 m?", "BCEF"),
        ("Mountains in Italy or France", "ABC"),
        ("What are the two mountains with the greatest height?", "AD"),
    ],
)
def test_a_negation_keeps_the_other_rows(research, question, initials):
    s = research(question, {"mountains.csv": PEAKS}, columns=COLUMNS)
    assert ("".join(s.df["Mountain"].str[0]), s.status) == (initials, "done")


@pytest.mark.parametrize(("question", "cities"), [("江苏以外的城市有哪些？", "深杭"), ("不在广东的城市", "苏南杭")])
def test_a_negation_in_chinese(research, question, cities):
    s = research(question, {"城市.csv": CITIES}, columns=["城市", "省份"])
    assert "".join(s.df["城市"].str[0]) == cities


@pytest.mark.parametrize(
    ("question", "named"),
    [
        ("Mountains climbed before 1800 or after 1900", "before 1800 or after 1900"),
        ("Mountains not between 3000 and 4000 m", "not between 3000 and 4000 m"),
        ("The second highest mountain", "second highest"),
        ("The highest mountain in each country", "in each country"),
        ("Mountains that never belonged to Italy", "never belonged to Italy"),
        ("Mountains with no first ascent", "with no first ascent"),
        ("Mountains first climbed in the 19th century", "19th, century"),
        ("Mountains in Spain", "a condition: Spain"),
    ],
)
def test_what_cannot_be_applied_is_named_and_hides_no_row(research, question, named):
    s = research(question, {"mountains.csv": PEAKS}, columns=COLUMNS)
    assert (len(s.df), s.status) == (6, "partial")
    assert named in s.stop_reason


def test_an_export_or_its_copy_among_the_sources_is_no_source(research, tmp_path):
    s = research("List the mountains", {"mountains.csv": PEAKS}, columns=COLUMNS)
    with pytest.raises(searchos.BadInput, match="sources"):
        s.export(tmp_path / "pages" / "mountains.csv")
    s.export(tmp_path / "pages" / "list of mountains.csv")
    shutil.copyfile(tmp_path / "pages" / "list of mountains.csv", tmp_path / "pages" / "mountains (copy).csv")
    again = research("List the mountains", {"mountains.csv": PEAKS.replace("4800", "")}, columns=COLUMNS, fresh=True)
    assert again.df["Height (m)"].count() == 5
    assert set(again.evidence.url) == {(tmp_path / "pages" / "mountains.csv").as_uri()}


@pytest.mark.parametrize(("question", "noun"), [("List the NGOs in Kenya", "NGO"), ("Which lakes are deep?", "Lake")])
def test_the_noun_that_names_the_rows_keeps_its_capitals(question, noun):
    assert head_noun(question) == noun


LAPTOPS = {"a.csv": "Laptop,Storage,Weight\nAero,512 GB,1.2 kg\nBolt,1 TB,980 g\nDart,2 TB,2 kg\n"}


@pytest.mark.parametrize(
    ("question", "laptops"),
    [
        ("Which laptop has the most storage?", ["Dart"]),
        ("Top 2 laptops by weight", ["Dart", "Aero"]),
        ("Which laptops have at least 1 TB of storage?", ["Bolt", "Dart"]),
    ],
)
def test_figures_in_several_units_are_compared_in_one(research, question, laptops):
    assert list(research(question, LAPTOPS, columns=["Laptop"]).df["Laptop"]) == laptops


def test_a_column_without_a_unit_takes_the_commonest_of_several(research):
    session = research("Laptops", LAPTOPS, columns={"Laptop": "text", "Weight": "number"})
    assert (list(session.df["Weight"]), session.status) == ([1.2, 0.98, 2], "done")
    assert "Weight was found in several units, and is given in one: kg." in session.notes
    assert session.verify().empty


def test_a_row_whose_figure_cannot_be_ranked_is_owned_up_to(research):
    files = {"a.csv": "Job,Salary\nClerk,$30000/yr\nGuide,$40/hr\nPilot,$70000/yr\n"}
    session = research("Which job has the lowest salary?", files, columns=["Job"])
    assert (list(session.df["Job"]), session.status) == (["Clerk"], "partial")
    assert "$40/hr" in session.stop_reason


TRIPS = {
    "a.csv": "Trip,Origin,Destination,Operator,Seats,Built,Fare,Hours\n"
    "A,York,Hull,Alder,300,1948,Free,50\nB,Hull,York,Alder,450,1950,£8,30\nC,Bath,York,Birch,120,1975,£15,45\n"
}


@pytest.mark.parametrize(
    ("question", "trips"),
    [
        ("Trips with 300+ seats", "AB"),
        ("Trips from York to Hull", "A"),
        ("Trips to York", "BC"),
        ("Trips with 100 to 300 seats", "AC"),
        ("Trips with seats of 300 and over", "AB"),
        ("Trips built from 1950", "BC"),
        ("Trips built from 1950 to present", "BC"),
        ("Trips with more than 40 hours", "AC"),
    ],
)
def test_everyday_conditions(research, question, trips):
    session = research(question, TRIPS, columns=["Trip"])
    assert ("".join(session.df["Trip"]), session.status) == (trips, "done")


@pytest.mark.parametrize(
    ("question", "named"),
    [
        ("Trips with a fare under £10", "Free"),
        ("Trips to Bath", "Bath"),
        ("Trips built in the 1950s or earlier", "1950s"),
        ("Trips with a version above 3.9", "version above 3.9"),
        ("Trips with seats != 300", "!= 300"),
        ("Which of the top 2 trips by seats are from Bath?", "of the top 2"),
        ("Trips built from the 1940s onwards", "1940s"),
    ],
)
def test_everyday_conditions_that_are_not_wholly_applied_are_named(research, question, named):
    session = research(question, TRIPS, columns=["Trip"])
    assert (session.status, named in session.stop_reason) == ("partial", True)


def test_two_values_side_by_side_both_choose_rows(research):
    files = {"a.csv": "Model,Maker,Body\nA,Lumo,Estate\nB,Lumo,Van\nC,Norby,Estate\n"}
    assert list(research("List the Lumo Estate models", files, columns=["Model"]).df["Model"]) == ["A"]


def test_given_rows_take_the_line_of_the_questions_year(research):
    files = {"a.csv": "Farm,Year,Output\nAlder,2022,62\nAlder,2023,65\nBirch,2022,23\n"}
    session = research("Output in 2023", files, columns={"Farm": "text", "Output": "number"}, rows=["Alder", "Birch"])
    assert session.df["Output"].fillna(0).tolist() == [65, 0]


def test_figures_in_several_units_among_bare_ones_are_owned_up_to(research):
    files = {"a.csv": "Job,Salary\nA,$90000\nB,$30000/yr\nC,$40/hr\n"}
    session = research("Jobs", files, columns={"Job": "text", "Salary": "number"})
    assert (session.df["Salary"].count(), "Give the column a unit" in session.stop_reason) == (3, True)
    assert list(research("Which job has the highest salary?", files, columns=["Job"]).df["Job"]) == ["A"]


@pytest.mark.parametrize("columns", [["Vendor"], ["Vendor", "Active", "Insured"]])
@pytest.mark.parametrize(
    ("question", "kept"),
    [
        ("Which vendors are active?", "AC"),
        ("Which vendors are not active?", "B"),
        ("List the inactive vendors", "B"),
        ("Top 1 active vendors by spend", "C"),
        ("Which active vendors are insured?", "A"),
        ("Vendors, and whether they are active", "ABC"),
    ],
)
def test_a_yes_or_no_column_chooses_the_rows_that_the_question_says_it_of(research, question, kept, columns):
    files = {"a.csv": "Vendor,Active,Insured,Spend\nA,Yes,✓,5\nB,no,✓,9\nC,TRUE,✗,7\n"}
    assert "".join(research(question, files, columns=columns).df["Vendor"]) == kept


@pytest.mark.parametrize(
    ("question", "files"),
    [
        ("Prices in Maine", {"a.csv": "Item,State,Price\nDesk,Ohio,1\nDesk,Maine,2\nLamp,Ohio,3\n"}),
        (
            "UK prices",
            {"prices_us.csv": "Item,Price\nDesk,1\nLamp,3\n", "prices_uk.csv": "Item,Price\nDesk,2\nBed,9\n"},
        ),
        (
            "Retail prices",
            {"a.md": "## Trade\n\nItem|Price\n-|-\nDesk|1\nLamp|3\n\n## Retail\n\nItem|Price\n-|-\nDesk|2\nBed|9\n"},
        ),
    ],
)
def test_given_rows_are_read_from_the_lines_sheet_or_file_that_the_question_names(research, question, files):
    session = research(question, files, columns={"Item": "text", "Price": "number"}, rows=["Desk", "Lamp"])
    assert (session.df["Price"].fillna(0).tolist(), session.states["Price"].iloc[0]) == ([2, 0], "found")


def test_a_group_that_is_named_on_its_first_line_only_is_owned_up_to(research):
    files = {"a.csv": "Region,Store,Sales\nNorth,Alder,1\n,Birch,2\nSouth,Cedar,3\n,Damson,4\n"}
    assert "Lines with no Region were left out" in research("Stores in the South", files, columns=["Store"]).stop_reason


@pytest.mark.parametrize(
    "question", ["Orders with an amount above 2k", "Orders with an amount between 2 and 3k", "The 2 most recent orders"]
)
def test_short_thousands_and_the_most_recent_are_understood(research, question):
    files = {"a.csv": "Order,Order date,Amount\nA,2024-01-05,900\nB,2024-03-01,2500\nC,2024-02-01,2100\n"}
    assert list(research(question, files, columns=["Order"]).df["Order"]) == ["B", "C"]


@pytest.mark.parametrize(
    "question", ["Active and inactive vendors", "Vendors, active ones first", "Vendors no longer active"]
)
def test_a_mention_of_a_yes_or_no_column_is_no_condition(research, question):
    assert len(research(question, {"a.csv": "Vendor,Active\nA,Yes\nB,No\n"}, columns=["Vendor"]).df) == 2


@pytest.mark.parametrize(
    ("question", "files"),
    [
        ("Prices for London", {"a.csv": "Item,Town,Price\nDesk,London,1\nLamp,Leeds,2\n"}),
        ("Price of each item", {"item_prices.csv": "Item,Price\nDesk,1\n", "new.csv": "Item,Price\nLamp,2\n"}),
        ("Prices of these goods", {"goods.csv": "Item,Price\nDesk,1\n", "extras.csv": "Item,Price\nLamp,2\n"}),
    ],
)
def test_a_given_row_is_not_lost_to_a_passing_word(research, question, files):
    session = research(question, files, columns={"Item": "text", "Price": "number"}, rows=["Desk", "Lamp"])
    assert list(session.df["Price"]) == [1, 2]


@pytest.mark.reader
def test_a_bound_on_one_event_is_not_tested_on_another_in_silence(research):
    question, columns = "Employees hired before 2020", {"Employee": "text", "Promoted": "date"}
    files = {"a.csv": "Employee,Promoted,Hired\nAnn,2022-01-05,2015-03-01\nBo,2023-06-07,2021-03-01\n"}
    assert list(research(question, files, columns=columns).df["Employee"]) == ["Ann"]
    files = {"a.csv": "Employee,Promoted\nAnn,2018-01-05\nBo,2023-06-07\n"}
    assert "a condition: hired" in research(question, files, columns=columns, fresh=True).stop_reason


@pytest.mark.parametrize(
    ("question", "kept"),
    [
        ("Invoices over $500", "B"),
        ("Invoices with tax over $50", "A"),
        ("Invoices dated since 2024 with tax over $5", "B"),
        ("Invoices that are not paid, with their amount", "A"),
    ],
)
def test_a_condition_finds_its_own_column_and_its_own_words(research, question, kept):
    files = {"a.csv": "Invoice,Amount (USD),Tax,Date,Paid\nA,400,$80,2023-05-01,no\nB,900,$9,2025-02-01,yes\n"}
    session = research(question, files, columns={"Invoice": "text", "Amount (USD)": "number"})
    assert "".join(session.df["Invoice"]) == kept


@pytest.mark.parametrize("question", ["Lakes deeper than 10 m", "Lakes with a shore over 10 metres"])
def test_another_measure_is_not_tested_on_the_only_column_in_its_unit(research, question):
    files = {"a.csv": "Lake,Length (m),Depth (m),Shore (m)\nAlder,400,5,6\nBirch,8,30,40\n"}
    assert list(research(question, files, columns=["Lake", "Length (m)"]).df["Lake"]) == ["Birch"]


@pytest.mark.reader
def test_a_bound_falls_back_on_the_only_dates_that_were_asked_for(research):
    files = {"a.csv": "Order,Opened,Delivered\nA,2024-02-27,2024-03-02\nB,2024-03-05,2024-04-01\n"}
    session = research("Orders placed in March 2024", files, columns={"Order": "text", "Opened": "date"})
    assert (list(session.df["Order"]), "a condition: placed" in session.stop_reason) == (["B"], True)


def test_a_condition_with_the_verb_include_is_not_passed_over(research):
    files = {"a.csv": "Policy,Holder\nA1,Ann\nA2,Bo\n"}
    assert "flood" in research("Which policies include flood cover?", files, columns=["Policy"]).stop_reason


@pytest.mark.reader
def test_the_file_that_a_columns_own_word_names_is_read_instead_of_its_sibling(research):
    files = {"pledged.csv": "Donor,Amount\nAnn,£9\nBo,£8\n", "received.csv": "Donor,Amount\nAnn,£2\nCy,£1\n"}
    columns = {"Donor": "text", "Amount received (GBP)": "number"}
    session = research("What was received?", files, columns=columns, rows=["Ann", "Bo"])
    assert session.df["Amount received (GBP)"].fillna(0).tolist() == [2, 0]


@pytest.mark.reader
@pytest.mark.parametrize("question", ["Products under $20", "Products with a market value under $20"])
def test_a_sum_is_not_tested_on_other_money(research, question):
    files = {"a.csv": "Product,Price,Market value,Shipping\nDesk,$90,$80,$9\nLamp,$15,$10,$25\n"}
    assert list(research(question, files, columns=["Product", "Shipping (USD)"]).df["Product"]) == ["Lamp"]


@pytest.mark.parametrize("asking", ["and", "and please", "and be sure to"])
def test_what_is_to_be_included_is_not_all_that_is_wanted(research, asking):
    session = research(f"List all mountains {asking} include Italy", {"mountains.csv": PEAKS}, columns=COLUMNS)
    assert len(session.df) == 6


def test_a_columns_unit_chooses_no_lines(research):
    files = {"a.csv": "Parcel,Weight,Unit\nAlder,500,lb\nBirch,2,kg\n"}
    assert len(research("Parcels by weight in kg", files, columns=["Parcel", "Weight (kg)"]).df) == 2


@pytest.mark.parametrize("question", ["List the USD invoices", "List the invoices. Please include only USD."])
def test_a_columns_currency_does(research, question):
    files = {"a.csv": "Invoice,Amount,Currency\nAlder,500,EUR\nBirch,2,USD\n"}
    assert list(research(question, files, columns=["Invoice", "Amount (USD)"]).df["Invoice"]) == ["Birch"]


PLANS = {"plans.csv": "Plan,Price,Extra\nAlder,10,Email\nBirch,20,Backups\nCedar,60,Backups\n"}


def test_what_the_rows_also_include_chooses_them(research):
    session = research("List the plans that also include backups", PLANS, columns=["Plan"])
    assert list(session.df["Plan"]) == ["Birch", "Cedar"]


def test_an_inclusion_that_may_be_a_condition_is_not_passed_over(research):
    session = research(
        "List the plans that have a price under 50 and include backups", PLANS, columns=["Plan", "Price"]
    )
    assert "include backups" in session.stop_reason


def test_a_bound_is_not_put_on_the_dates_asked_for_if_the_rows_have_their_own(research):
    files = {"a.csv": "Order,Order date,Ship date\nA1,2024-02-20,2024-03-10\nA2,2024-03-20,2024-04-10\n"}
    columns = {"Order": "text", "Ship date": "date"}
    with pytest.raises(searchos.ResearchFailed, match="under Order date or under Ship date"):
        research("List the orders after 1 March 2024", files, columns=columns)
    both = research("List the orders after 1 March 2024", files, columns=columns | {"Order date": "date"})
    assert list(both.df["Order"]) == ["A2"]
