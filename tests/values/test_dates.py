import pytest

from searchos_nb.values import Column, Unreadable, convention_of, read, read_all

DATE = Column("Opened", "date")


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("3 May 2020[note]", "2020-05-03"),
        ("Sept. 3rd, 2020", "2020-09-03"),
        ("05-Jul-2001", "2001-07-05"),
        ("2020年5月3日", "2020-05-03"),
        ("2020-05-03T10:00:00Z", "2020-05-03"),
        ("25/12/2024", "2024-12-25"),
        ("12/25/2024", "2024-12-25"),
        ("01.02.2024", "2024-02-01"),
        ("3. März 2020", "2020-03-03"),
        ("3 de mayo de 2020", "2020-05-03"),
        ("May 3, 2020; 4 years ago (2020-05-03)", "2020-05-03"),
        ("22 September (1960)", "1960-09-22"),
        ("May 2020", "2020-05"),
        ("2020年5月", "2020-05"),
        ("c. 1872", "1872"),
        ("1872 (rebuilt 1950)", "1872"),
        ("Mars 2020", "2020"),
        ("AD 79", "0079"),
    ],
)
def test_a_date_keeps_the_precision_that_it_was_written_with(text, iso):
    assert read(text, DATE).data == iso


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("01/02/2024", "either way round"),
        ("05-Jul-01", "century"),
        ("3 May", "no year"),
        ("31 February 2020", "no such date"),
        ("3–5 May 2020", "range"),
        ("1990–1995", "range"),
        ("2019–20", "range"),
        ("1990–present", "range"),
        ("before 1500", "bound"),
        ("1872, 1950", "several"),
        ("44 BC", "common era"),
        ("1990s", "not a date"),
        ("555-1600", "not a date"),
        ("1500 m", "not a date"),
        ("unknown", "no value"),
    ],
)
def test_refuses_what_is_not_one_date(text, reason):
    with pytest.raises(Unreadable, match=reason):
        read(text, DATE)


@pytest.mark.parametrize(
    ("options", "iso"),
    [
        ({"convention": convention_of(["01/02/2024", "25/12/2024"])}, "2024-02-01"),
        ({"convention": convention_of(["12/25/2024"]), "language": "fr"}, "2024-01-02"),
        ({"language": "fr"}, "2024-02-01"),
        ({"label": "Date (MM/DD/YYYY)"}, "2024-01-02"),
    ],
)
def test_context_settles_the_order_of_day_and_month(options, iso):
    assert read("01/02/2024", DATE, **options).data == iso


def test_english_does_not_settle_the_order():
    with pytest.raises(Unreadable):
        read("01/02/2024", DATE, language="en-US")


def test_a_label_with_one_year_completes_a_date():
    assert read("3 May", DATE, label="2020 races").data == "2020-05-03"
    for text, label in [("3 May", "2019 to 2020"), ("May 3–5, 2020", "2020 races")]:
        with pytest.raises(Unreadable):
            read(text, DATE, label=label)


@pytest.mark.parametrize(
    ("text", "year"), [("3 May 1872", 1872), ("01/02/2024", 2024), ("May 3–5, 2020", 2020), ("44 BC", -44)]
)
@pytest.mark.parametrize("name", ["Year founded", "Release year", "Opened (year)", "成立年份"])
def test_a_year_column_takes_the_year_of_a_date(text, year, name):
    assert read(text, Column(name, "integer")).data == year


def test_bounds_on_a_date_are_years():
    column = Column("Opened", "date", maximum=1900)
    assert [r.data for r in read_all("Begun in 1872, opened on 3 May 1880, shut in 1950.", column)] == [
        "1872",
        "1880-05-03",
    ]
