"""Records that are typed one under another, in text, Markdown and JSON."""

import json

import pytest

from tests.support.documents import fields, grid, read

FERRIES = "Ferry: Tern\nSeats: 120\nBuilt: 1998\n\nFerry: Skua\nBuilt: 2011\n\nSeats: 45\nFerry: Auk\n"


def grids(body, name):
    return [grid(table) for table in read(body, name).tables]


@pytest.mark.parametrize("name", ["fleet.txt", "fleet.md"])
@pytest.mark.parametrize("gap", ["\n\n", "\n\n* * *\n\n"])
def test_blocks_with_like_labels_are_rows(name, gap):
    assert grids(FERRIES.replace("\n\n", gap), name) == [
        [["Ferry", "Seats", "Built"], ["Tern", "120", "1998"], ["Skua", "", "2011"], ["Auk", "45", ""]]
    ]


@pytest.mark.parametrize("gap", ["\n", "\n\n", ":\n"])
def test_a_title_over_each_block_names_its_row(gap):
    assert grids(f"Tern{gap}Seats: 120\nBuilt: 1998\n\nSkua{gap}Built: 2011\n", "fleet.txt") == [
        [["", "Seats", "Built"], ["Tern", "120", "1998"], ["Skua", "", "2011"]]
    ]


def test_a_remark_and_a_parts_fields_are_not_the_records():
    text = "Ferry: Tern\nPower: 90\nIt is new.\n\nFerry: Skua\nEngine:\n  Power: 5\n\nFerry: Auk\nPower: 7\n"
    assert grids(text, "fleet.txt") == [[["Ferry", "Power"], ["Tern", "90"], ["Skua", ""], ["Auk", "7"]]]


@pytest.mark.parametrize("name", ["fleet.txt", "fleet.md"])
@pytest.mark.parametrize("indent", ["  ", "    ", "\t", "\xa0\xa0"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_field_indented_under_another_is_that_ones(name, indent, newline):
    text = f"Boat: Tern\nYear: 1998\n\nBoat: Skua\nTender: Pip\n{indent}Year: 2020\n\nBoat: Auk\nYear: 2001\n"
    [[header, *rows]] = grids(text.replace("\n", newline), name)
    assert header == ["Boat", "Year", "Tender", "Tender > Year"]
    assert rows == [["Tern", "1998", "", ""], ["Skua", "", "Pip", "2020"], ["Auk", "2001", "", ""]]


@pytest.mark.parametrize("name", ["fleet.txt", "fleet.md"])
@pytest.mark.parametrize(
    "layout",
    [
        "Ferry: {}\n  Passengers: {}\n  Built: {}\n\n",
        "  Ferry: {}\n  Passengers: {}\n  Built: {}\n\n",
        "Ferry: {}\nPassengers: {}\n Built: {}\n\n",
    ],
)
def test_indentation_that_nests_nothing_leaves_the_fields_the_records(name, layout):
    assert grids(layout.format("Tern", 120, 1998) + layout.format("Skua", 80, 2011), name) == [
        [["Ferry", "Passengers", "Built"], ["Tern", "120", "1998"], ["Skua", "80", "2011"]]
    ]


def test_labels_aligned_on_their_colons_are_not_nested():
    text = "Ferry name: Tern\n     Seats: 120\n       Age: 9\n\nFerry name: Skua\n     Seats: 80\n       Age: 4\n"
    assert grids(text, "fleet.txt")[0][0] == ["Ferry name", "Seats", "Age"]


@pytest.mark.parametrize("name", ["flats.txt", "flats.md"])
@pytest.mark.parametrize(("outer", "inner"), [("- ", "  - "), ("1. ", "   * "), ("* ", "\t* ")])
def test_nested_items_are_no_rows_and_that_is_said(name, outer, inner):
    items = [(outer, "Barn", 9), (inner, "Attic", 4), (inner, "Cellar", 5), (outer, "Loft", 7)]
    document = read("".join(f"{mark}{flat}: rent ${rent}, beds 2\n" for mark, flat, rent in items), name)
    assert [table.column(0) for table in document.tables] == [["Barn", "Loft"]]
    assert '"Attic"' in document.shortfalls[0]


@pytest.mark.parametrize("marks", [("  - ", "  - "), ("- ", " - "), ("100. ", "  9. "), ("- ", "\nAnd:\n\n  - ")])
def test_items_that_are_indented_but_not_nested_are_rows(marks):
    text = "{}Barn: rent $9, beds 2\n{}Loft: rent $7, beds 1\n".format(*marks)
    document = read(f"{text}\nLast:\n\n- Hut: rent $3, beds 1\n- Shed: rent $2, beds 1\n", "flats.txt")
    assert [name for table in document.tables for name in table.column(0)] == ["Barn", "Loft", "Hut", "Shed"]
    assert not document.shortfalls


def test_a_title_over_several_blocks_is_their_group():
    [table] = read(f"In service:\n\n{FERRIES}\nSold\n\nFerry: Gull\nSeats: 9\n", "fleet.txt").tables
    assert [row.group.text for row in table.rows] == ["In service"] * 3 + ["Sold"]


def test_each_section_has_its_table_even_for_one_block():
    tables = read(f"North\n-----\n\n{FERRIES}\nSouth\n-----\n\nFerry: Gull\nSeats: 9\n", "fleet.txt").tables
    assert [(table.headings, table.headers, len(table.rows)) for table in tables] == [
        (("North",), ("Ferry", "Seats", "Built"), 3),
        (("South",), ("Ferry", "Seats", "Built"), 1),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Ferry: Tern\nSeats: 120\n\nOwner: Isle Line\nPort: Oban\n",
        "Ferry: Tern\nSeats: 120\nFerry: Skua\nSeats: 80\n\nFerry: Auk\nSeats: 45\n",
        f"{FERRIES}\nThe next one has been sold.\n\nFerry: Gull\nSeats: 9\n",
        f"{FERRIES}\nBoat: Gull\nSeats: 9\nBuilt: 2001\n",
        f"{FERRIES}\n(new this year)\nFerry: Gull\nSeats: 9\n",
        f"{FERRIES}\nFerry: Arctic\nGull\nSeats: 9\n",
        "Note: Bring a coat\n\nNote: No dogs\n",
    ],
)
def test_blocks_that_are_not_plainly_one_list_make_no_table(text):
    assert grids(text, "fleet.txt") == []


@pytest.mark.parametrize("name", ["crew.txt", "crew.md"])
@pytest.mark.parametrize("mark", [" — ", " - ", ": "])
def test_items_with_labelled_values_are_rows_and_stay_items(name, mark):
    document = read(f"1. Tern{mark}port: Oban, Argyll, due: May 3, 2024\n2. Skua{mark}due: June 1; port: Uig\n", name)
    assert [grid(table) for table in document.tables] == [
        [["", "port", "due"], ["Tern", "Oban, Argyll", "May 3, 2024"], ["Skua", "Uig", "June 1"]]
    ]
    assert [passage.kind for passage in document.passages] == ["item", "item"]


def test_figures_need_no_colon_and_a_name_keeps_its_link():
    [table] = read("To let:\n\n- [Loft](/a): rent $900, deposit $1,800.\n- Barn: deposit $700\n", "flats.md").tables
    assert grid(table) == [["", "rent", "deposit"], ["Loft", "$900", "$1,800"], ["Barn", "", "$700"]]
    assert (table.caption, table.rows[0].cells[0].links[0].url) == ("To let", "https://example.org/a")


@pytest.mark.parametrize(
    "last",
    [
        "- Hut: rent from $300, deposit $100",
        "- Hut: rent over $300, deposit $100",
        "- Hut: rent $300, waived in winter",
        "- Hut: rent $300, rent $350",
        "- Hut: rent: $300, deposit $100",
        "- Hut",
        "\n## Agents\n\n- Isle Homes\n- Oban Lets",
    ],
)
def test_one_unclear_item_leaves_the_lists_as_they_are(last):
    assert grids(f"- Loft: rent $900, deposit $1,800\n- Barn: rent $500, deposit $700\n{last}\n", "flats.md") == []


def test_the_facts_of_one_thing_are_no_rows():
    assert grids("# Isle Line\n\n- Revenue: $500\n- Costs: $300\n- Profit: $200\n", "firm.md") == []


def test_an_object_keyed_by_name_is_a_table_and_keeps_its_fields():
    ferries = {"Tern": {"seats": 120, "size": {"length": 31.5}}, "Skua": {"seats": 80, "size": None}}
    document = read(json.dumps({"year": 2024, "ferries": ferries}), "fleet.json")
    [table] = document.tables
    assert grid(table) == [["", "seats", "size > length"], ["Tern", "120", "31.5"], ["Skua", "80", ""]]
    assert (table.caption, fields(document)["ferries > Skua > seats"]) == ("ferries", "80")


def test_groups_of_keyed_records_are_not_rows():
    ferries = {"Tern": {"seats": 120}, "Skua": {"seats": 80}}
    tables = read(json.dumps({"summer": ferries, "winter": ferries}), "fleet.json").tables
    assert [(table.caption, table.column(0)) for table in tables] == [
        ("summer", ["Tern", "Skua"]),
        ("winter", ["Tern", "Skua"]),
    ]


@pytest.mark.parametrize(
    "value",
    [
        {"engine": {"fuel": "diesel"}, "hull": {"colour": "red"}},
        {"name": "Tern", "from": {"port": "Oban"}, "to": {"port": "Uig"}},
        {"limits": {"cars": 12, "bikes": 30, "dogs": 4}},
    ],
)
def test_the_parts_of_one_object_are_no_rows(value):
    assert grids(json.dumps(value), "ferry.json") == []
