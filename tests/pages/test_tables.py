import pytest

from tests.support.documents import fields, grid, read


def table(*rows):
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"


def test_spans_and_stacked_headers():
    document = read(
        table(
            "<th rowspan=2>Canton<th rowspan=2>Lake<th colspan=2>Depth",
            "<th>Mean<th>Max",
            "<td rowspan=2>Bern<td>Thun<td>136<td>217",
            "<td>Brienz<td colspan=2>unknown",
        )
    )
    [found] = document.tables
    assert grid(found) == [
        ["Canton", "Lake", "Depth > Mean", "Depth > Max"],
        ["Bern", "Thun", "136", "217"],
        ["Bern", "Brienz", "unknown", "unknown"],
    ]
    assert [document.text[slice(*row.span)] for row in found.rows] == ["Bern | Thun | 136 | 217", "Brienz | unknown"]
    assert found.rows[1].cells[0].span == found.rows[0].cells[0].span


@pytest.mark.parametrize(
    "header",
    ["<th>Lake<th>Depth", "<td><b>Lake</b><td><b>Depth</b>", "<td>Lake<td>Depth", "<th>Lake<th>Depth<td> "],
)
def test_headers_however_they_are_marked_and_repeated(header):
    [found] = read(table(header, "<td><b>Thun</b><td><b>217</b>", "<td>Zug<td>198", "<td>Biel<td>74")).tables
    assert grid(found) == [["Lake", "Depth"], ["Thun", "217"], ["Zug", "198"], ["Biel", "74"]]


def test_title_groups_repeated_headers_and_notes():
    header = "<th>Lake<th>Depth"
    document = read(
        "<h2>Lakes</h2>"
        + table(
            "<th colspan=2>Deep lakes",
            header,
            "<td colspan=99>Bern",
            "<td>Thun<td>217",
            header,
            "<th colspan=2>Ticino",
            "<td>Lugano<td>288",
            "<td colspan=2>Source: a survey",
        )
    )
    [found] = document.tables
    assert (found.caption, found.headings) == ("Deep lakes", ("Lakes",))
    assert [(row.group.text, row.cells[0].text) for row in found.rows] == [("Bern", "Thun"), ("Ticino", "Lugano")]
    assert document.passages[-1].text == "Source: a survey"


def test_a_new_header_starts_a_new_table_and_a_total_does_not():
    first, second = read(
        table("<th>Lake<th>Depth", "<td>Thun<td>217", "<th>Total<th>217", "<th>River<th>Length", "<td>Aare<td>295")
    ).tables
    assert grid(first) == [["Lake", "Depth"], ["Thun", "217"], ["Total", "217"]]
    assert grid(second) == [["River", "Length"], ["Aare", "295"]]


def test_side_by_side_halves_are_stacked():
    document = read(
        table("<th>Lake<th>Depth<th><th>Lake<th>Depth", "<td>A<td>1<td><td>C<td>3", "<td>B<td>2<td><td><td>")
    )
    [found] = document.tables
    assert grid(found) == [["Lake", "Depth"], ["A", "1"], ["B", "2"], ["C", "3"]]
    assert document.text[slice(*found.rows[2].span)] == "C | 3"


def test_a_layout_table_gives_way_to_its_content():
    inner = table("<th>Lake<th>Depth<th>Area", "<td>Thun<td>217<td>48", "<td>Zug<td>198<td>38")
    document = read(table(f"<td><h2>Lakes</h2><p>Two of them.<td>{inner}"))
    assert [found.headers for found in document.tables] == [("Lake", "Depth", "Area")]
    assert [passage.text for passage in document.passages] == ["Lakes", "Two of them."]


def test_a_table_in_a_cell_is_both_its_text_and_a_table():
    inner = table("<th>Year<th>Level", "<td>2020<td>558", "<td>2021<td>559")
    outer, nested = read(table("<th>Lake<th>Levels", f"<td>Thun<td>{inner}", "<td>Zug<td>none")).tables
    assert grid(outer)[1] == ["Thun", "Year | Level\n2020 | 558\n2021 | 559"]
    assert nested.headers == ("Year", "Level")


def test_cells_keep_their_lines_links_and_text():
    [found] = read(
        "<p>Table 2. Codes</p>"
        + table("<th>Code<th>Towns", '<td>007<td><ul><li><a href="/a">Arth</a><li>Zug</ul>', "<td>NA")
    ).tables
    assert found.caption == "Table 2. Codes"
    assert grid(found)[1:] == [["007", "Arth\nZug"], ["NA", ""]]
    assert [link.url for link in found.rows[0].cells[1].links] == ["https://example.org/a"]


def test_a_hidden_row_still_counts_for_a_span():
    html = "<table><tr><th>A<th>B<tr><td rowspan=2>x<td>1<tr hidden><td>No more<tr><td>y<td>3</table>"
    assert grid(read(html).tables[0])[1:] == [["x", "1"], ["y", "3"]]


def test_a_table_made_of_roles():
    def row(role, *texts):
        return '<div role="row">' + "".join(f'<span role="{role}">{text}</span>' for text in texts) + "</div>"

    document = read(f'<div role="table">{row("columnheader", "Lake", "Depth")}{row("cell", "Thun", "217")}</div>')
    assert grid(document.tables[0]) == [["Lake", "Depth"], ["Thun", "217"]]
    assert fields(document) == {"Lake": "Thun", "Depth": "217"}


def test_a_header_that_comes_again_in_another_order_goes_on_with_the_table():
    [found] = read(table("<th>Lake<th>Depth", "<td>Thun<td>217", "<th>Depth<th>Lake", "<td>198<td>Zug")).tables
    assert grid(found) == [["Lake", "Depth"], ["Thun", "217"], ["Zug", "198"]]


def test_header_cells_outside_a_row_make_one():
    html = "<table><thead><tr><td colspan=2></td></tr><th>Lake<th>Depth</thead><tr><td>Thun<td>217</table>"
    assert grid(read(html).tables[0]) == [["Lake", "Depth"], ["Thun", "217"]]


def test_a_first_header_may_say_that_the_rows_are_properties():
    turned = read("Metric,Thun,Zug\nDepth,217,198\nArea,48,38\n", "a.csv").tables[-1]
    assert grid(turned) == [["", "Depth", "Area"], ["Thun", "217", "48"], ["Zug", "198", "38"]]
    assert len(read("Lake,Depth,Area\nThun,217,48\nZug,198,38\n", "a.csv").tables) == 1


def test_a_lone_cell_above_a_repeated_header_is_a_title():
    head = "<th>Lake<th>Area<th>Depth"
    [found] = read(table(head, "<td>Thun<td>48<td>217", "<td>Ticino", head, "<td>Lugano<td>49<td>288")).tables
    assert [(row.cells[0].text, row.group and row.group.text) for row in found.rows] == [
        ("Thun", None),
        ("Lugano", "Ticino"),
    ]


def test_a_row_with_blank_cells_above_a_repeated_header_is_kept():
    head = "<th>Lake<th>Area<th>Depth"
    [found] = read(table(head, "<td>Thun<td>48<td>217", "<td>Zug<td><td>", head, "<td>Biel<td>39<td>74")).tables
    assert found.column(0) == ["Thun", "Zug", "Biel"]


@pytest.mark.parametrize("sign", "$₹₩₺")
def test_any_currencys_sign_in_a_cell_of_its_own_joins_its_figure(sign):
    page = read(f"Line,,Sum\nSales,{sign},480\nRent,{sign},310\n", "a.csv")
    assert page.tables[0].column(-1) == [f"{sign}480", f"{sign}310"]
