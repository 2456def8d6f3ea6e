"""A value's period and measure, where the page states them away from the value."""

import io
import json

import openpyxl
import pytest

from searchos_nb.extract import Pick, Recipe, apply_recipe, locate, read_claim
from searchos_nb.pages import parse
from searchos_nb.values import Column, Mismatch

REVENUE = Column("Revenue 2025 (million EUR)", "number")


def document(text, name="report.md"):
    return parse(text if isinstance(text, bytes) else text.encode(), f"file:///{name}", "")


def sightings(page, **picks):
    """Each pick is a column and its place in the table."""
    columns = {"name": Column("Company")} | {name: column for name, (column, _) in picks.items()}
    slots = {"name": Pick("0")} | {name: Pick(str(place)) for name, (_, place) in picks.items()}
    return apply_recipe(Recipe("table", "", slots, page.tables[0].headers), page, columns, ("name",))


def values(page, **picks):
    return [tuple(found.value for found in sighting.claims.values()) for sighting in sightings(page, **picks)]


def test_only_the_sheet_of_the_wanted_year_fills_the_column():
    book, body = openpyxl.Workbook(), io.BytesIO()
    for year, rows in {"2024": [("Alder", 20, 5), ("Birch", 5, 6)], "2025": [("Alder", 22, 7)]}.items():
        sheet = book.create_sheet(year)
        for row in [("Company", "Revenue (million EUR)", "Staff"), *rows]:
            sheet.append(row)
    book.save(body)
    alder, birch = sightings(document(body.getvalue(), "firms.xlsx"), revenue=(REVENUE, 1))
    assert alder.claims["revenue"].value == 22
    assert alder.claims["revenue"].how.endswith('for "2025"')
    assert 'another period ("2024")' in birch.unreadable["revenue"]


TIDY = """Company,Country,Year,Revenue (million EUR),Staff
Alder,Peru,2024,10,1
Alder,Peru,2025,12,2
Alder,Chile,2024,30,3
Birch,Peru,2023,6,4
Birch,Peru,2024,7,5
"""


def test_a_year_column_chooses_the_line_and_keeps_namesakes_apart():
    picks = {"country": (Column("Country"), 1), "revenue": (REVENUE, 3)}
    assert values(document(TIDY, "a.csv"), **picks) == [("Alder", "Peru", 12), ("Alder", "Chile"), ("Birch", "Peru")]


@pytest.mark.parametrize(
    ("part", "lines", "name"), [("Quarter", "12", "Sales Q2 2025"), ("Month", ["Jan", "Feb"], "Sales in February 2025")]
)
def test_a_line_for_part_of_a_year_is_not_the_year(part, lines, name):
    page = document(f"Company,Year,{part},Sales\nAlder,2025,{lines[0]},5\nAlder,2025,{lines[1]},6\n", "a.csv")
    assert values(page, sales=(Column("Sales 2025", "number"), 3)) == [("Alder",)]
    assert values(page, sales=(Column(name, "number"), 3)) == [("Alder", 6)]


def test_the_lines_of_two_years_fill_two_columns():
    before = Column("Revenue 2024 (million EUR)", "number")
    alder = sightings(document(TIDY, "a.csv"), country=(Column("Country"), 1), old=(before, 3), new=(REVENUE, 3))[0]
    assert (alder.claims["old"].value, alder.claims["new"].value, alder.unreadable) == (10, 12, {})


@pytest.mark.parametrize(
    ("above", "header", "name", "found"),
    [
        ("Results 2024;;\n;;\n", "Revenue (million EUR)", "a.csv", ()),
        ("", "Revenue (million EUR)", "revenue_2024.csv", ()),
        ("", "Revenue (million EUR)", "export_2026-01-05.csv", (1500,)),
        ("", "Revenue FY24 (million EUR)", "a.csv", ()),
        ("Results 2026;;\n;;\n", "Revenue 2025 (million EUR)", "revenue_2024.csv", (1500,)),
        ("All figures in thousands of EUR;;\n;;\n", "Revenue 2025", "a.csv", (1.5,)),
        ("All figures in millions of USD;;\n;;\n", "Revenue 2025", "a.csv", ()),
    ],
)
def test_a_title_row_or_a_files_name_qualifies_the_table(above, header, name, found):
    page = document(f"{above}Company;{header};Staff\nAlder;1500;3\nBirch;2500;4\n", name)
    assert values(page, revenue=(REVENUE, 1), staff=(Column("Staff", "integer"), 2))[0] == ("Alder", *found, 3)


@pytest.mark.parametrize(
    "layout", ["# Revenue (in thousands of EUR)\n\n{}", "# Results\n\nIn kEUR\n\n{}", "{}\n\nAll amounts in EUR '000."]
)
def test_a_heading_or_a_remark_gives_the_scale(layout):
    page = document(layout.format("| Company | 2025 | 2024 |\n|-|-|-|\n| Alder | 8,400 | 7 |\n| Birch | 900 | 8 |\n"))
    assert values(page, revenue=(REVENUE, 1)) == [("Alder", 8.4), ("Birch", 0.9)]


def test_a_caption_about_one_column_leaves_the_others_alone():
    page = document(
        "# Exports (in millions)\n\n| Company | Exports | Pay (EUR) |\n|-|-|-|\n| Alder | 8 | 700 |\n| Birch | 9 | 8 |"
    )
    picks = {"exports": (Column("Exports", "number"), 1), "pay": (Column("Pay (EUR)", "number"), 2)}
    assert values(page, **picks)[0] == ("Alder", 8e6, 700)


def test_each_line_may_have_its_own_currency_and_unit():
    page = document("Company,Currency,Unit,Revenue\nAlder,USD,million,10\nBirch,EUR,thousand,700\n", "a.csv")
    assert values(page, revenue=(REVENUE, 3)) == [("Alder",), ("Birch", 0.7)]


def test_a_unit_column_may_hold_single_letters():
    page = document("Company,Weight,Unit\nAlder,500,g\nBirch,2,t\nCedar,3,kg\n", "a.csv")
    assert [row[1] for row in values(page, weight=(Column("Weight (kg)", "number"), 1))] == [0.5, 2000, 3]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Tenant,Rent,Unit\nAlder,450,B\nBirch,450,M\n"),
        ("a.csv", "Tenant,Rent,Unit\nAlder,450,m\nBirch,450,m\n"),
        ("a.json", '{"unit": "millions", "town": "Oban", "flats": [{"tenant": "Alder", "rent": 450}]}'),
        ("a.md", "| Tenant | Rent |\n|--|--|\n| Alder | 450 |\n\n## The market\n\nUnit: USD billions\n"),
    ],
)
def test_a_unit_that_may_mean_something_else_scales_nothing(name, text):
    assert {row[1] for row in values(document(text, name), rent=(Column("Rent", "number"), 1))} == {450}


@pytest.mark.parametrize(
    "companies", ['{"Alder": {"revenue": 12}, "Birch": {"revenue": 9}}', '[{"name": "Alder", "revenue": 12}]']
)
def test_a_files_own_unit_field_scales_its_tables(companies):
    page = document(f'{{"unit": "EUR millions", "source": "accounts", "companies": {companies}}}', "a.json")
    assert values(page, revenue=(Column("Revenue (EUR)", "number"), 1))[0] == ("Alder", 12e6)


def figures(page, name, place):
    """A column's value in each row, or None where it has none."""
    found = sightings(page, figure=(Column(name, "number"), place))
    return [row.claims["figure"].value if "figure" in row.claims else None for row in found]


def sheet(header, first, second):
    return document(f"Firm,{header}\nAlder,{first}\nBirch,{second}\n", "a.csv")


@pytest.mark.parametrize(
    ("lines", "place", "found"),
    [
        (("Dose,Unit,Mass", "5,mg,70", "2,kg,80"), 3, [None, 80]),
        (("Flour,UOM,Mass", "5,lb,70", "2,each,80"), 3, [None, 80]),
        (("Mass,Pack_size,Unit", "70,5,g", "80,2,kg"), 1, [None, 80]),
        (("Dose,Unit,Mass", "5,mg,70 kg", "2,g,800 g"), 3, [70, 0.8]),
        (("Unit,Mass", "g,70", "t,8"), 2, [0.07, 8000]),
        (("Year,Unit,Mass", "2020,g,70", "2020,t,8"), 3, [0.07, 8000]),
        (("Part no,Unit,Mass", "17,g,70", "18,t,8"), 3, [0.07, 8000]),
        (("Mass,Tare,Unit", "70,5,g", "8,2,t"), 1, [0.07, 8000]),
        (("Tare,Unit,Mass,Unit", "5,g,7,t", "2,t,80,g"), 3, [7000, 0.08]),
        (("Mass,Unit,Tare,Unit", "5,g,7,t", "2,t,80,g"), 1, [0.005, 2000]),
        (("Unit,Mass,Unit,Tare", "g,5,t,7", "t,2,g,80"), 2, [0.005, 2000]),
        (("Mass,Unit", "7,cwt", "8,cwt"), 1, [None, None]),
        (("Mass,Unit", "7,catty", "8,t"), 1, [None, 8000]),
        (("Mass,Unit", "7,KGS", "8,t"), 1, [7, 8000]),
        (("Mass,Unit", "7,-", "8,t"), 1, [7, 8000]),
        (("Mass,Unit", "7,box", "8,each"), 1, [7, 8]),
    ],
)
def test_a_unit_column_converts_only_the_figures_that_are_surely_its_own(lines, place, found):
    assert figures(sheet(*lines), "Mass (kg)", place) == found


def test_a_doubt_names_the_unit_that_may_be_another_figures():
    alder, _ = sightings(sheet("Dose,Unit,Mass", "5,mg,70", "2,kg,80"), mass=(Column("Mass (kg)", "number"), 3))
    assert 'whether the unit "mg" applies' in alder.unreadable["mass"]


@pytest.mark.parametrize(
    ("lines", "name", "found"),
    [
        (("Profit,Unit", "7,m", "8,bn"), "Profit", [7e6, 8e9]),
        (("Profit,Unit", "7,k", "8,m"), "Profit (million GBP)", [0.007, 8]),
        (("Amount,Unit", "7,£m", "8,k"), "Amount", [7e6, 8000]),
        (("Profit,Unit", "7,m", "8,m"), "Profit", [None, None]),
        (("Profit,Unit", "7,M", "8,B"), "Profit (GBP)", [None, None]),
        (("Profit,Unit", "£7 million,m", "8,m"), "Profit", [7e6, None]),
        (("Staff,Profit,Unit", "7,1,k", "8,2,m"), "Staff", [7, 8]),
        (("Cost,Unit", "7,m", "8,kg"), "Cost", [7, 8]),
        (("Cost,Qty,Unit", "7,1,m", "8,2,m"), "Cost", [7, 8]),
        (("Reach,Unit", "7,m", "8,m"), "Reach (cm)", [700, 800]),
        (("Reading,Unit", "7,K", "8,K"), "Reading", [7, 8]),
    ],
)
def test_a_letter_in_a_unit_column_is_a_magnitude_a_doubt_or_a_unit(lines, name, found):
    assert figures(sheet(*lines), name, 1) == found


MILLIONS = {"unit": "EUR millions"}


@pytest.mark.parametrize(
    ("opening", "label", "found"),
    [
        (MILLIONS, "cost_eur", None),
        (MILLIONS, "median_wage", None),
        (MILLIONS, "cost_eur_thousands", 7000),
        (MILLIONS, "price (EUR)", 7),
        ({"sector": {"unit": "EUR billions", "total": 3}} | MILLIONS, "cost", 7e6),
        ({"sector": MILLIONS | {"total": 3}}, "cost", None),
        ({"report": MILLIONS | {"year": 2024}}, "cost", 7e6),
        ({"meta": MILLIONS | {"count": 1}}, "cost", 7e6),
    ],
)
def test_a_files_unit_scales_nothing_that_may_have_another(opening, label, found):
    page = document(json.dumps(opening | {"firms": [{"name": "Alder", label: 7}]}), "a.json")
    assert figures(page, "Sum (EUR)", 1) == [found]


def test_the_unit_nearest_to_a_table_counts():
    body = {"unit": "EUR billions", "small": MILLIONS | {"firms": [{"name": "Alder", "cost": 7}]}}
    assert figures(document(json.dumps(body), "a.json"), "Cost (EUR)", 1) == [7e6]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("# Alder\n\n## 2024\n\n- Revenue: EUR 10 million\n\n## 2025\n\n- Revenue: EUR 12 million\n", 12),
        ("# Alder annual report 2024\n\n- Revenue: EUR 7 million\n", None),
        ("# Alder annual report 2025\n\n- Revenue: EUR 7 million (2019)\n", None),
        ("# Alder yearbook 2027\n\n- Revenue: EUR 7 million (2025 est.)\n", 7),
        ("# Alder\n\n- Revenue: EUR 9 million (2026 est.) EUR 7 million (2025 est.)\n", 7),
        ("# Alder\n\n- Revenue: EUR 7 million\n", 7),
    ],
)
def test_a_field_takes_the_nearest_period(text, found):
    (sighting,) = apply_recipe(Recipe("page", "", {"revenue": Pick("Revenue")}), document(text), {"revenue": REVENUE})
    assert (sighting.claims["revenue"].value if sighting.claims else None) == found


def quoted(sentence, words, column):
    page = document(f"# Alder\n\n{sentence}\n")
    return read_claim(page, column, locate(page.text, words), page.passages[-1].span, confidence=1, how="").value


def test_a_sentence_dates_each_of_its_figures():
    sentence = "In 2025 Alder had revenue of EUR 1.2 billion, up from EUR 980 million in 2024."
    assert quoted(sentence, "EUR 1.2 billion", REVENUE) == 1200
    with pytest.raises(Mismatch):
        quoted(sentence, "EUR 980 million", REVENUE)
    with pytest.raises(Mismatch):
        quoted("In 2024 Alder had revenue of EUR 64 million. Nothing is out for 2025.", "EUR 64 million", REVENUE)


def test_a_rate_counts_though_the_quoted_words_stop_short_of_it():
    assert quoted("It had 30 accidents per 100,000 workers.", "30", Column("Accidents per 1,000", "number")) == 0.3


@pytest.mark.parametrize(
    ("rows", "staff"),
    [
        ("Alder;1.250;x\nBirch;85;y", 1250),
        ("Alder;1.250;x\nBirch;8.5;y", 1.25),
    ],
)
def test_a_file_without_a_decimal_comma_may_still_show_that_points_group(rows, staff):
    page = document(f"Company;Staff;Note\n{rows}\n", "a.csv")
    assert values(page, staff=(Column("Staff", "number"), 1))[0] == ("Alder", staff)


def test_dates_do_not_settle_the_decimal_mark():
    page = document("Company;Staff;Note\nAlder;1.251;03.04.2001\nBirch;2.402;05.06.2002\n", "a.csv")
    assert values(page, staff=(Column("Staff", "number"), 1)) == [("Alder",), ("Birch",)]


def test_a_unit_field_below_the_table_is_a_doubt():
    body = {"firms": [{"name": "Alder", "cost": 7}]} | MILLIONS
    assert figures(document(json.dumps(body), "a.json"), "Cost (EUR)", 1) == [None]


def test_a_figure_between_two_units_that_may_each_be_its_own_takes_neither():
    page = sheet("Stock,Unit,Net,Unit,Gross", "5,g,1200,kg,2", "6,kg,3,kg,4")
    assert figures(page, "Net (kg)", 3) == [None, 3]
    page = sheet("Stock,Currency,Price,Currency,Cost", "5,EUR,12,USD,2", "6,USD,3,USD,4")
    assert figures(page, "Price (USD)", 3) == [None, 3]


def test_the_unit_of_what_was_sold_does_not_scale_its_revenue():
    assert figures(sheet("Sold,Unit,Revenue", "5,m,1200", "6,k,300"), "Revenue", 3) == [1200, 300]
