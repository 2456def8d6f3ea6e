"""What stands beside a figure and changes its meaning: periods, scales, rates and signs."""

import pytest

from searchos_nb.values import Column, Mismatch, Unreadable, read
from searchos_nb.values.periods import period_conflict


@pytest.mark.parametrize(
    ("name", "statements"),
    [
        ("Revenue 2025", ["Revenue FY24"]),
        ("Revenue FY24", ["Revenue 2025"]),
        ("Revenue 2025", ["Revenue Q1 2025"]),
        ("Revenue 2025", ["Revenue 1Q25"]),
        ("Revenue 2025", ["Revenue Q1 FY25"]),
        ("Revenue 2025", ["Revenue, first half", "2025"]),
        ("Revenue 2025", ["2025 > Q3"]),
        ("Revenue Q1 2025", ["Revenue 2025"]),
        ("Revenue Q1 2025", ["Revenue Q2 2025"]),
        ("Debt 2025", ["Debt 2025 forecast"]),
        ("Debt 2025", ["Debt", "Budget 2025"]),
        ("Debt 2025", ["Debt 2025E"]),
        ("Staff in March 2025", ["Staff, 30 June 2025"]),
        ("Revenue 2025", ["Revenue", "2024", "Annual report 2025"]),
        ("Revenue 2025", ["Revenue", "revenue_2024.csv"]),
        ("Revenue 2025", ["Revenue", "As of 31.12.2024"]),
        ("Revenue 2024", ["Revenue 2025 vs 2024"]),
        ("Revenue 2025", ["Revenue, prior year", "Results 2025"]),
        ("2023年GDP", ["GDP", "2022年主要城市"]),
    ],
)
def test_another_period_is_ruled_out(name, statements):
    assert "another period" in period_conflict(Column(name, "number"), *statements)


@pytest.mark.parametrize(
    ("name", "statements"),
    [
        ("Revenue", ["Revenue Q1 2019"]),
        ("Revenue 2025", ["Revenue"]),
        ("Revenue 2025", ["Revenue FY25"]),
        ("Revenue 2025", ["Revenue 2024/25"]),
        ("Revenue 2025", ["Revenue FY2025", "Q4 2025 report"]),
        ("Revenue 2024", ["Revenue 2024", "Q1 2025 report"]),
        ("Revenue Q1 2025", ["First quarter", "2025"]),
        ("Debt 2025 forecast", ["Forecast 2025"]),
        ("Growth 2018", ["2018", "Yearbook 2020"]),
        ("Growth 2018", ["Growth", "Trends 2015–2020"]),
        ("Population 2020", ["(July 2020 est.)"]),
        ("GDP 2020", ["GDP (constant 2015 US$)", "2020"]),
        ("Revenue 2024", ["Revenue, prior year", "Results 2025"]),
        ("Peaks over 2000 m", ["Peaks", "Survey 2024"]),
        ("Staff 2025", ["Staff", "Firms founded in 1990"]),
        ("Staff 2025", ["Staff", "Exported on 3 March 2026"]),
    ],
)
def test_the_nearest_period_decides(name, statements):
    assert period_conflict(Column(name, "number"), *statements) == ""


def test_a_description_may_name_the_period():
    column = Column("Revenue", "number", description="for the year 2024")
    assert period_conflict(column, "Revenue 2025")
    assert read("10 (2024) 12 (2025)", column).data == 10
    assert not period_conflict(Column("Opened", "date", description="like 2020-05-03"), "Stations of 1999")


THOUSANDS = "All figures in thousands of EUR"


@pytest.mark.parametrize(
    ("name", "text", "label", "around", "value"),
    [
        ("Revenue (million EUR)", "1500", "Revenue", THOUSANDS, 1.5),
        ("Revenue (EUR)", "1500", "Revenue (EUR)", "Income statement (in millions, except per share data)", 1.5e9),
        ("Revenue (EUR)", "1500", "Revenue", "Amounts in TEUR unless stated otherwise", 1.5e6),
        ("Revenue (EUR)", "2", "Revenue (million EUR)", THOUSANDS, 2e6),
        ("Revenue (EUR)", "€2 billion", "Revenue", THOUSANDS, 2e9),
        ("Revenue", "1500", "Revenue", THOUSANDS, 1.5e6),
        ("Staff", "3", "Staff", THOUSANDS, 3),
        ("Margin (%)", "3", "Margin", THOUSANDS, 3),
        ("Earnings per share (EUR)", "3", "Earnings per share", THOUSANDS, 3),
        ("Population", "83", "2020", "Population (millions)", 83e6),
        ("Area (km²)", "83", "Area", "Population (millions)", 83),
        ("Staff", "83", "Staff", "Income statement (in millions)", 83),
        ("Accidents 2025 (per 1,000)", "30", "2025", "Accidents per 100,000 workers", 0.3),
        ("Prize (EUR)", "83", "Prize", "The road to a million", 83),
        ("Prize (EUR)", "83", "Prize", "Results (M)", 83),
        ("Output (t)", "1500", "Output", "(kg)", 1.5),
        ("Revenue (million EUR)", "1500", "Revenue (TEUR)", "", 1.5),
        ("Revenue (million EUR)", "1500", "Revenue kEUR", "", 1.5),
        ("Revenue (EUR)", "1500", "Revenue in T€", "", 1.5e6),
        ("Revenue (EUR)", "TEUR 1500", "", "", 1.5e6),
        ("Revenue (EUR)", "1500", "Revenue (EUR '000)", "", 1.5e6),
        ("Revenue (SEK)", "15 MSEK", "", "", 15e6),
        ("Price (USD per thousand tokens)", "$2.50", "Price (USD per million tokens)", "", 0.0025),
        ("Price (USD per 1M tokens)", "$0.002 / 1K tokens", "Price", "", 2),
        ("Accidents (per 1000 workers)", "30", "Accidents (per 100000 workers)", "", 0.3),
        ("Deaths per 100,000 births", "4.6 deaths/1,000 live births", "Mortality", "", 460),
        ("Cases per 1,000", "2.5%", "Cases", "", 25),
        ("Birth rate", "13 births/1,000 population", "Birth rate", "", 13),
        ("Passengers", "900", "Passengers per year", "", 900),
        ("Revenue", "900", "Revenue/Sales", "", 900),
        ("Growth", "5%", "Growth", "", 5),
        ("Number of days", "5 days", "Length", "", 5),
        ("Margin (%)", "(3.5)", "Margin (%)", "", -3.5),
        ("Margin (%)", "(2.0%)", "Margin (%)", "", -2),
        ("Profit (EUR)", "1,300-", "Profit (EUR)", "", -1300),
        ("Profit (EUR)", "loss of 700", "Profit (EUR)", "", -700),
        ("Loss (EUR)", "loss of 700", "Loss (EUR)", "", 700),
        ("Staff", "120 (see note 4)", "Staff", "", 120),
    ],
)
def test_a_figure_is_put_in_the_columns_terms(name, text, label, around, value):
    assert read(text, Column(name, "number"), label=label, around=around).data == pytest.approx(value)


@pytest.mark.parametrize(
    ("name", "text", "label", "around", "reason"),
    [
        ("Revenue (million EUR)", "10", "Revenue (million)", "(USD)", "another currency"),
        ("Revenue (USD)", "10", "Revenue", THOUSANDS, "another currency"),
        ("Price (USD)", "10", "Price", THOUSANDS, "another currency"),
        ("Revenue 2025 (EUR)", "10", "2025", "Revenue per employee (EUR)", "rate"),
        ("Employees", "5", "Employees growth (%)", "", "percentage"),
        ("Revenue 2025", "5%", "Revenue", "", "percentage"),
        ("Revenue (EUR)", "90000", "Revenue per employee (EUR)", "", "rate"),
        ("GDP (USD)", "$9,000 per capita", "GDP", "", "rate"),
        ("Accidents", "30", "Accidents per 1,000 workers", "", "rate"),
        ("Population (millions)", "77.7 years", "Total population", "", "not a count"),
    ],
)
def test_a_figure_of_another_kind_is_refused(name, text, label, around, reason):
    with pytest.raises(Mismatch, match=reason):
        read(text, Column(name, "number"), label=label, around=around)


@pytest.mark.parametrize(
    ("name", "around"),
    [("Salary (EUR)", "Revenue (in thousands of EUR)"), ("Subscribers", "Key figures (in millions)")],
)
def test_a_magnitude_that_may_not_be_meant_for_a_label_is_not_guessed(name, around):
    with pytest.raises(Unreadable, match="unclear"):
        read("50", Column(name, "number"), label=name, around=around)


@pytest.mark.parametrize("text", ["#DIV/0!", "Err:502", "see note 4", "Note 12", "see page 7"])
def test_an_error_or_a_reference_is_no_number(text):
    with pytest.raises(Unreadable):
        read(text, Column("Staff", "number"))
