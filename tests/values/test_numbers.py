import pytest

from searchos_nb.values import Column, Convention, Unreadable, convention_of, read, read_all


def number(text, name="Value", **options):
    return read(text, Column(name, "number"), **options).data


@pytest.mark.parametrize(
    ("text", "value", "raw"),
    [
        ("1,234.5", 1234.5, "1,234.5"),
        ("1 234,5", 1234.5, "1 234,5"),
        ("1\u202f234\u202f567", 1234567, "1\u202f234\u202f567"),
        ("1'234.50", 1234.5, "1'234.50"),
        ("1.234.567", 1234567, "1.234.567"),
        ("12,34,567", 1234567, "12,34,567"),
        ("0,125", 0.125, "0,125"),
        ("１２３", 123, "１２３"),
        (" −5 ", -5, "−5"),
        ("-$5", -5, "-$5"),
        ("1st", 1, "1st"),
        ("12.5%", 12.5, "12.5%"),
        ("12[3]", 12, "12"),
        ("12 ± 3", 12, "12 ± 3"),
        ("2½", 2.5, "2½"),
        ("5.97×10²⁴", 5.97e24, "5.97×10²⁴"),
        ("10⁶", 1e6, "10⁶"),
        ("$1.2 billion (2019 est.)", 1.2e9, "$1.2 billion"),
        ("US$5m", 5e6, "US$5m"),
        ("7B", 7e9, "7B"),
        ("3.4万亿", 3.4e12, "3.4万亿"),
        ("1亿2000万", 1.2e8, "1亿2000万"),
        ("三千五百", 3500, "三千五百"),
        ("eight", 8, "eight"),
        ("one million two hundred thousand", 1.2e6, "one million two hundred thousand"),
        ("In 2019, 1,234 people", 1234, "1,234"),
        ("1,234 on 3 May 2020", 1234, "1,234"),
        ("1,234, up 5%", 1234, "1,234"),
        ("1,100 (2018) 1,234 (2019)", 1234, "1,234"),
        ("26.5% (male 171/female 163)", 26.5, "26.5%"),
        ("13.6 births/1,000 people", 13.6, "13.6"),
        ("5% of GDP (2016)\n6% of GDP (2017)", 6, "6%"),
        ("33°30′S", -33.5, "33°30′S"),
    ],
)
def test_reads_a_figure_and_locates_it(text, value, raw):
    reading = read(text, Column("Value", "number"))
    assert (reading.data, text[reading.start : reading.end]) == (value, raw)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("—", "no value"),
        ("n/a", "no value"),
        ("TBA", "no value"),
        ("NA (2019 est.)", "only a year"),
        ("10–15", "range"),
        ("5 km - 10 km", "range"),
        ("between 5 and 10", "range"),
        ("<1", "bound"),
        ("3/4", "ratio"),
        ("1.2.3", "not one number"),
        ("1920×1080", "not one number"),
        ("12 15", "several"),
        ("5m", "metres or millions"),
        ("GPT-4", "not a number"),
        ("1990s", "not a number"),
        ("3 May 2020", "not a number"),
        ("4–6 Feb", "not a number"),
        ("August 5–7", "not a number"),
        ("一些", "not a number"),
        ("1e999", "too large"),
        ("1 " * 6000, "longer than"),
    ],
    ids=lambda value: value[:20],
)
def test_refuses_what_is_not_one_number(text, reason):
    with pytest.raises(Unreadable, match=reason):
        number(text)


@pytest.mark.parametrize(
    ("text", "name", "label", "value", "converted"),
    [
        ("580 km2 (224 sq mi)", "Area (km²)", "", 580, False),
        ("580 km2 (224 sq mi)", "Area (sq mi)", "", 224, False),
        ("224", "Area (km²)", "Area (sq mi)", 580.157, True),
        ("58,000 ha", "Area (sq km, land only)", "", 580, True),
        ("960万平方千米", "面积（平方公里）", "", 9.6e6, True),
        ("828 (2,717)", "Height (ft)", "Height m (ft)", 2717, False),
        ("6 ft 2 in", "Height (cm)", "", 187.96, True),
        ("1.88m", "Height", "", 1.88, False),
        ("212 °F", "Boiling point (°C)", "", 100, True),
        ("310/sq mi", "Density (per km²)", "", 119.692, True),
        ("1 h 30 min", "Running time (min)", "", 90, True),
        ("5 m", "Depth (min)", "", 5, False),
        ("1.2 billion TL", "Revenue (million TL)", "", 1200, True),
        ("1,234", "Revenue (million TL)", "Revenue, TL million", 1234, False),
        ("1,234", "Revenue (USD)", "in thousands", 1234000, True),
        ("$1,234", "Revenue", "Sales ($m)", 1.234e9, True),
        ("(1,234)", "Profit (USD)", "", -1234, True),
        ("12", "Volume (m³)", "Volume (10⁶ m³)", 12e6, True),
        ("12", "Population", "Population ('000)", 12000, True),
        ("12", "Case rate", "Cases per million", 12, False),
        ("12", "Birth rate", "Births (per 1,000 people)", 12, False),
        ("12", "Cities", "Cities over 5 million", 12, False),
        ("12%", "Share", "in thousands", 12, False),
        ("5,000,000", "Population (millions)", "Population", 5, True),
        ("3.4万亿元", "GDP（亿元）", "", 34000, True),
        ("€4 ($5)", "Price (USD)", "", 5, False),
        ("1,100 (2018) 1,234 (2019)", "Staff 2018", "", 1100, False),
        ("8.5/10", "Rating", "", 8.5, False),
        ("500", "Visitors per year", "", 500, False),
        ("50", "First year sales", "", 50, False),
    ],
)
def test_states_a_figure_in_the_columns_unit(text, name, label, value, converted):
    reading = read(text, Column(name, "number"), label=label)
    assert (reading.data, reading.converted) == (value, converted)


@pytest.mark.parametrize(
    ("text", "name", "label", "reason"),
    [
        ("580 m", "Area (km²)", "", "in m, not km²"),
        ("580 m (12)", "Area (km²)", "", "in m, not km²"),
        ("12%", "Size (GB)", "", "percent"),
        ("$5", "Area (km²)", "", "money"),
        ("5 kg", "Price (USD)", "", "money"),
        ("C$5", "Price (USD)", "", "another currency"),
        ("5", "Price (USD)", "Price (€)", "another currency"),
        ("$5 per hour", "Pay (USD/year)", "", "another period"),
        ("1,234", "Revenue (million TL)", "Revenue", "magnitude"),
    ],
)
def test_refuses_a_figure_of_another_kind(text, name, label, reason):
    with pytest.raises(Unreadable, match=reason):
        number(text, name, label=label)


def test_language_settles_a_lone_separator():
    assert [number("1.234", language=language) for language in (None, "en", "de", "xx")] == [1.234, 1.234, 1234, 1.234]
    assert [number("1,234", language=language) for language in (None, "zh-CN", "fr_FR")] == [1234, 1234, 1.234]


def test_a_columns_other_cells_outrank_its_language():
    assert number("1,234", convention=convention_of(["1,234", "7,5"])) == 1.234
    assert number("1.234", language="de", convention=convention_of(["1.234", "7.5"])) == 1.234
    assert convention_of(["7,5", "7.5", "3.10.2020"]) == Convention()


def test_an_integer_column_takes_only_whole_numbers():
    seats = Column("Seats", "integer")
    assert repr(read("9,007,199,254,740,993", seats).data) == "9007199254740993"
    assert read("1.1 million", seats).data == 1_100_000
    with pytest.raises(Unreadable, match="whole"):
        read("2.5", seats)


def test_checks_apply_after_conversion():
    column = Column("Depth (m)", "number", minimum=0, maximum=2000)
    assert read("3,000 ft", column).data == 914.4
    with pytest.raises(Unreadable, match="above the maximum, 2000"):
        read("3 km", column)


def test_read_all_gives_each_fitting_figure_of_a_sentence():
    sentence = "On 3 May 2020 the lake was 310 m (1,017 ft) deep, 73 km long and covered 580 km2."
    found = read_all(sentence, Column("Size (m)", "number"))
    assert [sentence[reading.start : reading.end] for reading in found] == ["310 m", "1,017 ft", "73 km"]
    assert [r.data for r in read_all("One of its eight halls seats 300.", Column("Count", "integer"))] == [8, 300]
