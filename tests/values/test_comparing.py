import pytest

from searchos_nb.errors import BadInput
from searchos_nb.values import Column, Condition, compare, holds, sort_key

NUMBER, COUNT, YEAR = Column("Area (km²)", "number"), Column("Seats", "integer"), Column("Year", "integer")
TEXT, DATE, LIST, URL = Column("Name"), Column("Opened", "date"), Column("Tags", "list"), Column("Site", "url")


@pytest.mark.parametrize(
    ("a", "b", "column", "relation"),
    [
        (1_234_567, 1_200_000, COUNT, "finer"),
        (1_274_567, 1_200_000, COUNT, "different"),
        (2004, 2000, COUNT, "different"),
        (2004, 2000, YEAR, "different"),
        (580.0, 580.03, NUMBER, "coarser"),
        (580.1, 580.2, NUMBER, "different"),
        (3.4, 3.0, NUMBER, "different"),
        (1234.5, 1200.0, Column("Sales (millions)", "number"), "finer"),
        ("2020-05-03", "2020", DATE, "finer"),
        ("2020-05-03", "2020-06", DATE, "different"),
        ("3.1", "3.10", TEXT, "different"),
        ("Zürich", "ZURICH", TEXT, "same"),
        ("Paris, France", "Paris", TEXT, "finer"),
        ("New York", "York", TEXT, "different"),
        (("a", "B"), ("b", "a"), LIST, "same"),
        (("a",), ("b", "a"), LIST, "coarser"),
        ("https://www.example.org/", "example.org", URL, "same"),
        ("example.org/A", "example.org/a", URL, "different"),
    ],
)
def test_compare(a, b, column, relation):
    assert compare(a, b, column) == relation


def test_raw_texts_tell_how_far_a_number_was_rounded():
    assert compare(580.157, 581.3, NUMBER) == "different"
    assert compare(580.157, 581.3, NUMBER, raws=("224 sq mi", "581.3 km²")) == "coarser"
    assert compare(580.0, 580.4, NUMBER, raws=("580.0", "580.4")) == "different"
    assert compare(1_200_000, 1_234_567, COUNT, raws=("1.20 million", "1,234,567")) == "different"


@pytest.mark.parametrize(
    ("data", "op", "value", "column", "truth"),
    [
        (10.5, ">", "10", NUMBER, True),
        (10.5, ">", "5 sq mi", NUMBER, False),
        (10.5, ">", "large", NUMBER, None),
        (3, ">", "2.5", COUNT, True),
        (2_000_000, ">=", "1.5 million", COUNT, True),
        (5.0, "<", "1,000", Column("X", "number", maximum=10), True),
        (None, ">", "10", NUMBER, None),
        (None, "present", "", NUMBER, False),
        (0, "present", "", COUNT, True),
        ("1730-06-01", ">", "1730", DATE, False),
        ("1730-06-01", "<=", "1730", DATE, True),
        ("1730-06-01", "=", "1730", DATE, True),
        ("1730", "<", "June 1730", DATE, None),
        ("1729", "<", "June 1730", DATE, True),
        ("1,200 m", ">", "900", TEXT, True),
        ("3 May 2020", "<", "2021", TEXT, True),
        ("Bern", ">", "900", TEXT, None),
        ("FINAL", "=", "Final", TEXT, True),
        ("3.10", "!=", "3.1", TEXT, True),
        ("Nigeria", "contains", "Niger", TEXT, False),
        ("C++ and Rust", "contains", "c++", TEXT, True),
        ("北京市", "contains", "北京", TEXT, True),
        (("C++", "Rust"), "lacks", "C", LIST, True),
        (True, "=", "no", Column("Open", "bool"), False),
    ],
)
def test_holds(data, op, value, column, truth):
    assert holds(Condition(column.name, op, value), data, column) is truth


def test_a_condition_reads_plainly_and_is_checked():
    assert str(Condition("Area", ">=", 10)) == "Area is at least 10"
    for op, value in [("~", "1"), (">", "")]:
        with pytest.raises(BadInput):
            Condition("Area", op, value)


@pytest.mark.parametrize(
    ("ordered", "column"),
    [
        (["Apollo 9", "apollo 11", "Éclair", "Zond", None], TEXT),
        (["3.9", "3.10"], TEXT),
        ([-1.5, 0.0, 10.0, None], NUMBER),
        (["0800", "1872", "1872-05-03", "1872-11"], DATE),
    ],
)
def test_sort_key(ordered, column):
    assert sorted([*ordered[1:], ordered[0]], key=lambda data: sort_key(data, column)) == ordered
