"""Titles, "Label: value" lines and aligned columns in text and Markdown."""

import pytest

from tests.support.documents import fields, grid, read


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("port: Oban\nseats: 120", {"port": "Oban", "seats": "120"}),
        ("Port: Oban\nFare:\nSeats: 120", {"Port": "Oban", "Seats": "120"}),
        ("*Port:* Oban\n2024 fare: £9", {"Port": "Oban", "2024 fare": "£9"}),
        ("- Port: Oban\n  Seats: 120", {"Port": "Oban", "Seats": "120"}),
        ("> Port: Oban\n> Seats: 120", {"Port": "Oban", "Seats": "120"}),
        ("Port: Oban\nDogs are welcome.", {"Port": "Oban"}),
        ("Route: from Oban\nto the isles", {"Route": "from Oban to the isles"}),
    ],
)
def test_a_markdown_field_ends_with_its_line_unless_it_is_wrapped(text, expected):
    assert fields(read(text, "ferry.md")) == expected


@pytest.mark.parametrize("name", ["ferry.txt", "ferry.md"])
def test_a_wrapped_sentence_with_a_colon_stays_whole(name):
    text = "Route: it leaves Oban each morning at seven and calls at\ntwo islands: Coll and Tiree."
    assert [passage.text for passage in read(text, name).passages] == [text.replace("\n", " ")]


@pytest.mark.parametrize(
    ("name", "section"),
    [
        ("fleet.md", "## {}\n\nPort: {}\nFare:{}\nSeats: {}\n\n"),
        ("fleet.html", "<div><h3>{}</h3><p>Port: {}<br>Fare:{}<br>Seats: {}</p></div>"),
    ],
)
def test_each_labelled_line_of_a_card_has_its_column(name, section):
    rows = [["Tern", "Oban", " £9", "120"], ["Skua", "Uig", "", "80"], ["Auk", "Wick", " £4", "45"]]
    [table] = read("".join(section.format(*row) for row in rows), name).tables
    assert grid(table) == [["title", "Port", "Fare", "Seats"], *([cell.strip() for cell in row] for row in rows)]


@pytest.mark.parametrize("title", ["Isle Line", "Isle Line Ltd."])
@pytest.mark.parametrize("rest", ["\n\nPort: Oban", "\nPort: Oban", "\n\nIt sails from Oban."])
def test_a_short_first_line_is_the_title(title, rest):
    document = read(title + rest, "a.txt")
    assert (document.title, document.text) == (title, title + rest.replace("\n\n", "\n"))


@pytest.mark.parametrize(
    "text",
    [
        "Dear all,\n\nPort: Oban",
        "Ferry: Tern\n\nPort: Oban",
        "It sails daily.\n\nPort: Oban",
        "Tern\nSkua\nAuk",
        "Isle Line\n\nWe book through their agent, Oban Travel.\n\nPhone: 555-0100",
        "Tern\nPort: Oban\n\nSkua\nSeats: 80",
        "Tern\nPort: Oban\n\nAnd now for the other one.\nPort: Uig\nSeats: 80",
    ],
)
def test_a_first_line_that_may_not_cover_the_file_is_no_title(text):
    assert read(text, "a.txt").title == "a.txt"


def test_a_listing_of_sizes_with_no_header_is_no_table():
    assert read("12 bytes   3 lines   a.c\n80 bytes   9 lines   b.c\n55 bytes   4 lines   c.c\n", "a.txt").tables == ()


def test_aligned_figures_may_have_units():
    text = "Ferry   Weight   Port\nTern    850 t    Oban\nSkua    1.2 kt   Uig\n"
    assert grid(read(text, "a.txt").tables[0]) == [
        ["Ferry", "Weight", "Port"],
        ["Tern", "850 t", "Oban"],
        ["Skua", "1.2 kt", "Uig"],
    ]
