"""Several tables on a sheet, number formats, and the formats beside XLSX and CSV."""

import datetime
import io
import re
import zipfile

import openpyxl
import pptx
import pytest
import xlwt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from searchos_nb.errors import UnreadablePage
from searchos_nb.pages import read_sheet
from tests.support.documents import fields, grid, read
from tests.support.files import saved

LAKES = [["Lake", "Depth"], ["Thun", "217"], ["Zug", "198"]]
RIVERS = [
    ["River", "Length", "Source"],
    ["Aare", "295", "Grimsel"],
    ["Reuss", "164", "Furka"],
    ["Inn", "518", "Maloja"],
]


def csv(rows):
    return "\n".join(",".join(row + [""] * (6 - len(row))) for row in rows)


def ods(table, styles=""):
    prefixes = {name: name for name in ("office", "table", "text", "style")} | {"fo": "xsl-fo-compatible"}
    names = " ".join(f'xmlns:{p}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for p, name in prefixes.items())
    content = f"""<office:document-content {names}><office:automatic-styles>{styles}</office:automatic-styles>
    <office:body><office:spreadsheet><table:table table:name="Sheet">{table}</table:table></office:spreadsheet>
    </office:body></office:document-content>"""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("content.xml", content)
    return buffer.getvalue()


def tables(rows):
    return [grid(table) for table in read(csv(rows), "a.csv").tables]


@pytest.mark.parametrize("between", [[[]], [[], []], [[], ["Rivers"]], [[], ["Rivers"], []]])
@pytest.mark.parametrize("second", [RIVERS, [["Lake", "Area"], ["Orta", "18"], ["Como", "146"]]])
def test_tables_under_one_another_stay_apart(between, second):
    assert tables([*LAKES, *between, *second]) == [LAKES, second]


STAFF = [["Person", "Team"], ["Ann", "Sales"], ["Bo", "Legal"], ["Cy", "Sales"]]
SITES = [["Site", "Based in"], ["Depot", "Graz"], ["Lab", "Lyon"]]


def bold_xlsx(rows, bold):
    book = openpyxl.Workbook()
    for number, row in enumerate(rows):
        for column, text in enumerate(row):
            book.active.cell(number + 1, column + 1, text).font = Font(bold=number in bold)
    return saved(book)


def bold_xls(rows, bold):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet")
    for number, row in enumerate(rows):
        for column, text in enumerate(row):
            sheet.write(number, column, text, xlwt.easyxf(f"font: bold {int(number in bold)}"))
    return saved(book)


def bold_ods(rows, bold):
    def row(number):
        opening = '<table:table-cell table:style-name="b">' if number in bold else "<table:table-cell>"
        return "".join(f"{opening}<text:p>{text}</text:p></table:table-cell>" for text in rows[number])

    style = '<style:style style:name="b"><style:text-properties fo:font-weight="bold"/></style:style>'
    return ods("".join(f"<table:table-row>{row(number)}</table:table-row>" for number in range(len(rows))), style)


@pytest.mark.parametrize("make", [bold_xlsx, bold_xls, bold_ods])
def test_a_second_header_in_bold_parts_two_tables_of_words(make):
    document = read(make(STAFF + SITES, {0, 4}), "staff")
    assert list(map(grid, document.tables)) == [STAFF, SITES]
    assert 'Row 5 ("Site") is in bold' in document.shortfalls[0]


@pytest.mark.parametrize("bold", [{0, 3}, {4}, set(range(7))])
def test_a_row_that_is_only_highlighted_stays_a_row(bold):
    assert list(map(grid, read(bold_xlsx(STAFF + SITES, bold), "a.xlsx").tables)) == [STAFF + SITES]


@pytest.mark.parametrize(("between", "header"), [([], ["Person", "Town"]), ([[]], ["Site", "City"])])
def test_a_header_among_words_is_known_by_its_names(between, header):
    assert tables([*STAFF, *between, header, *SITES[1:]]) == [STAFF, [header, *SITES[1:]]]


def test_a_value_that_is_a_usual_name_for_a_column_starts_no_table():
    first = [["Place", "Kind"], ["Graz", "City"], ["Hall", "Town"]]
    rest = [["Lyon", "City"], ["Eze", "Village"]]
    assert tables([*first, [], *rest]) == [first + rest]


DAMS = [["Dam", "Built", "Height"], ["Emosson", "1974", "180"], ["Mauvoisin", "1957", "250"], ["Moiry", "1958", "148"]]


@pytest.mark.parametrize("title", [[], [["Others"]]])
@pytest.mark.parametrize(
    "second",
    [
        [["Ferry", "Seats", "Crew"], ["Heron", "120", "4"], ["Swan", "80", "3"]],
        [["Ferry", "Seats"], ["Heron", "120"], ["Swan", "80"]],
        [["Ferry", "Port"], ["Heron", "Thun"], ["Swan", "Spiez"]],
        [["Ferry", "Port", "Flag", "Seats"], ["Heron", "Thun", "Swiss", "120"], ["Swan", "Spiez", "Swiss", "80"]],
    ],
)
def test_a_table_directly_under_another_stays_apart(title, second):
    document = read(csv([*DAMS, *title, *second]), "a.csv")
    assert ([grid(table) for table in document.tables], document.shortfalls) == ([DAMS, second], ())


def test_a_row_that_may_be_a_header_is_named_and_stays_among_the_users_rows(tmp_path):
    second = [["Tunnel", "Opened", "Length"], ["Furka", "1982", "154"], ["Vereina", "1999", "190"]]
    (tmp_path / "a.csv").write_text(text := csv([*DAMS, *second]))
    document = read(text, "a.csv")
    assert [grid(table) for table in document.tables] == [DAMS, second]
    assert [shortfall.startswith('Row 5 ("Tunnel")') for shortfall in document.shortfalls] == [True]
    assert len(read_sheet(tmp_path / "a.csv").rows) == 6


@pytest.mark.parametrize(
    "odd",
    [
        ["Gries", "Planned", "60"],
        ["Gries", "Planned", "Planned"],
        ["Gries", "n/a", "unknown"],
        ["Gries", "Planned", ""],
    ],
)
def test_a_row_with_words_for_its_figures_stays_a_row(odd):
    rows = [*DAMS, odd, ["Luzzone", "1963", "225"], ["Contra", "1965", "220"]]
    assert tables(rows)[0] == rows


def test_each_block_keeps_its_title_and_the_sheets_measure():
    rows = [["All figures in thousands"], ["2023"], *LAKES, [], ["2024"], *LAKES]
    captions = [table.caption for table in read(csv(rows), "a.csv").tables]
    assert captions == ["All figures in thousands 2023", "2024; All figures in thousands"]


def test_the_blocks_of_one_list_are_all_the_users_rows(tmp_path):
    (tmp_path / "a.csv").write_text(csv([["Swiss"], *LAKES, [], ["Italian"], LAKES[0], ["Orta", "143"], [], *RIVERS]))
    assert [row[0] for row in read_sheet(tmp_path / "a.csv").rows] == ["Thun", "Zug", "Orta"]
    assert read_sheet(tmp_path / "a.csv", having=["River"]).headers == ("River", "Length", "Source")


def test_tables_beside_one_another_stay_apart():
    rows = [[*lake, "", *river] for lake, river in zip([*LAKES, ["", ""]], RIVERS, strict=True)]
    assert tables(rows) == [LAKES, RIVERS]


@pytest.mark.parametrize(
    "rows",
    [
        [*LAKES, [], ["Orta", "n/a"], ["Como", "425"], ["Iseo", "251"]],
        [["Lake", "Depth", "", "Area", "Shore"], ["Thun", "217", "", "48", "54"], ["Zug", "198", "", "38", "42"]],
    ],
)
def test_an_empty_row_or_column_alone_parts_nothing(rows):
    assert tables(rows) == [[list(filter(None, row)) for row in rows if row]]


def test_a_note_that_states_a_measure_joins_the_caption():
    assert read(csv([*LAKES, [], ["* Depth in feet"]]), "a.csv").tables[0].caption == "* Depth in feet"


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (1199.5, '"$"#,##0.00', "$1199.5"),
        (940, "#,##0.00\\ [$€-407]", "940 €"),
        (-5, '_("£"* #,##0_);_("£"* \\(#,##0\\);_("£"* "-"_)', "-£5"),
        (12, '0.0" km"', "12 km"),
        (5.2, '0.0"M"', "5.2M"),
        (5_200_000, '$0.0,,"M"', "$5200000"),
        (12, '0"%"', "12%"),
        (1234, "[Red]#,##0;(#,##0)", "1234"),
        (1234, "0.00E+00", "1234"),
        (datetime.timedelta(hours=26, minutes=5), "[h]:mm", "26:05:00"),
    ],
)
def test_units_in_number_formats(value, number_format, text):
    book = openpyxl.Workbook()
    book.active.append(["Lake", "Value"])
    book.active.append(["Thun", value])
    book.active["B2"].number_format = number_format
    assert grid(read(saved(book), "a.xlsx").tables[0])[1] == ["Thun", text]


def as_xlsx():
    book = openpyxl.Workbook()
    book.active.append(["Lake", "Old", "Fee", "Share", "Surveyed"])
    book.active.append(["Thun", 1, 12.5, 0.25, datetime.date(2020, 3, 4)])
    book.active["C2"].number_format, book.active["D2"].number_format = "[$€-407]0", "0%"
    book.active.column_dimensions["B"].hidden = True
    return saved(book)


def as_xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet")
    values = ["Thun", 1, 12.5, 0.25, datetime.date(2020, 3, 4)]
    for column, number_format in enumerate(["General", "General", "[$€-407]0", "0%", "DD.MM.YY"]):
        sheet.write(0, column, ["Lake", "Old", "Fee", "Share", "Surveyed"][column])
        sheet.write(1, column, values[column], xlwt.easyxf(num_format_str=number_format))
    sheet.col(1).hidden = True
    return saved(book)


def as_ods():
    def cell(shown, value=""):
        return f"<table:table-cell {value}><text:p>{shown}</text:p></table:table-cell>"

    return ods(f"""<table:table-column/><table:table-column table:visibility="collapse"/>
    <table:table-row>{"".join(map(cell, ["Lake", "Old", "Fee", "Share", "Surveyed"]))}</table:table-row>
    <table:table-row>{cell("Thun")}{cell("1", 'office:value-type="float" office:value="1"')}
    {cell("€13", 'office:value-type="currency" office:value="12.5"')}
    {cell("25 %", 'office:value-type="percentage" office:value="0.25"')}
    {cell("04.03.20", 'office:value-type="date" office:date-value="2020-03-04"')}
    <table:table-cell table:number-columns-repeated="16379"/></table:table-row>
    <table:table-row table:number-rows-repeated="1048574"><table:table-cell/></table:table-row>""")


@pytest.mark.parametrize("make", [as_xlsx, as_xls, as_ods])
def test_a_source_is_read_as_shown_and_the_users_rows_as_stored(make, tmp_path):
    [table] = read(make(), "download").tables
    assert grid(table) == [["Lake", "Fee", "Share", "Surveyed"], ["Thun", "€12.5", "25%", "2020-03-04"]]
    (tmp_path / "rows").write_bytes(make())
    assert read_sheet(tmp_path / "rows").rows == (("Thun", "1", "12.5", "25%", "2020-03-04"),)


EXCEL_2003 = """<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"
xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet">
<Worksheet ss:Name="A"><Table>{}</Table></Worksheet></Workbook>"""


@pytest.mark.parametrize(
    "body",
    [
        "<table><tr><th>Lake<th>Depth<tr><td>Thun<td>217<tr><td>Zug<td>198</table>",
        "\n".join(map("\t".join, LAKES)).encode("utf-16"),
        EXCEL_2003.format(
            "".join(f"<Row><Cell><Data>{a}</Data></Cell><Cell><Data>{b}</Data></Cell></Row>" for a, b in LAKES)
        ),
    ],
    ids=["html", "tabs", "xml"],
)
def test_what_sites_export_under_the_name_xls(body):
    assert grid(read(body, "export.xls", "application/vnd.ms-excel").tables[0]) == LAKES


@pytest.mark.parametrize(
    "text",
    [
        "Lake\tDepth\nLake Thun\t217\nZug\t198",
        "Lake        Depth\nLake Thun     217\nZug           198",
        "Lake      Depth\nLake Thun   217\nZug         198",
        "Lake       Depth\n---------  -----\nLake Thun  217\nZug        198",
        "+------+-------+\n| Lake | Depth |\n+------+-------+\n| Lake Thun | 217 |\n| Zug | 198 |\n+---+",
    ],
)
@pytest.mark.parametrize(
    ("form", "name"), [("Survey\n\n{}\n\nEnd", "a.txt"), ("<pre>Survey\n\n{}\n\nEnd</pre>", "a.html")]
)
def test_a_table_in_plain_text(text, form, name):
    document = read(form.format(text), name)
    assert grid(document.tables[0]) == [["Lake", "Depth"], ["Lake Thun", "217"], ["Zug", "198"]]
    assert [passage.text for passage in document.passages] == ["Survey", "End"]


@pytest.mark.parametrize(
    "text",
    [
        "depth   = 217\nlength  = 17\nwidth   = 3",
        "Depth:   217\nLength:  17\nWidth:   3",
        "It is deep.  It is cold\nin winter.   And in the\nsummer too.  So they say",
    ],
)
def test_text_that_only_lines_up_is_no_table(text):
    assert read(text, "a.txt").tables == ()


def test_slides():
    deck = pptx.Presentation()
    first = deck.slides.add_slide(deck.slide_layouts[1])
    first.shapes.title.text, first.placeholders[1].text = "Lakes", "Canton: Bern"
    second = deck.slides.add_slide(deck.slide_layouts[6])
    table = second.shapes.add_table(3, 2, 0, 0, 900, 900).table
    for row, texts in zip(table.rows, LAKES, strict=True):
        row.cells[0].text, row.cells[1].text = texts
    data = CategoryChartData(number_format="0%")
    data.categories = ["Thun", "Zug"]
    data.add_series("Share", [0.6, 0.4])
    second.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 1000, 900, 900, data)

    document = read(saved(deck), "download")
    assert fields(document)["Canton"] == "Bern"
    assert [grid(table) for table in document.tables] == [
        LAKES,
        [["Category", "Share"], ["Thun", "60%"], ["Zug", "40%"]],
    ]
    assert (document.page_number(document.tables[0].span.start), document.tables[0].headings) == (2, ("Slide 2",))


def test_a_wrong_row_number_is_refused_before_it_fills_memory():
    source, buffer = zipfile.ZipFile(io.BytesIO(as_xlsx())), io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(b'<row r="2"', b'<row r="999999999"'))
    with pytest.raises(UnreadablePage, match="rows in a sheet"):
        read(buffer.getvalue(), "a.xlsx")


def test_an_xlsx_cell_needs_no_address_and_loses_its_escapes_and_phonetic_guide():
    def text(words):
        return f'<c t="inlineStr"><is>{words}</is></c>'

    lake = text("<r><t>琵琶</t></r><r><t>湖</t></r><rPh><t>ビワコ</t></rPh>")
    rows = f"<row>{text('<t>Lake_x000D_</t>')}{text('<t>Depth</t>')}</row><row>{lake}<c><f>52*2</f><v>104</v></c></row>"
    openpyxl.Workbook().save(empty := io.BytesIO())
    with zipfile.ZipFile(empty) as source, zipfile.ZipFile(filled := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(
                name, re.sub(r"<sheetData.*(?=<pageM)", f"<sheetData>{rows}</sheetData>", source.read(name).decode())
            )
    assert grid(read(filled.getvalue(), "a.xlsx").tables[0]) == [["Lake", "Depth"], ["琵琶湖", "104"]]


@pytest.mark.parametrize("title", [[], [["Rivers"]]])
def test_a_second_table_needs_no_gap_if_it_shares_a_header(title):
    lakes, rivers = (
        [["Lake", "Depth", "Area"], ["Thun", "217", "48"]],
        [["River", "Length", "Area"], ["Aare", "9", "8"]],
    )
    lakes, rivers = [*lakes, ["Zug", "198", "38"]], [*rivers, ["Reuss", "7", "6"]]
    assert tables([*lakes, *title, *rivers]) == [lakes, rivers]


def test_a_narrower_table_of_words_after_a_gap_is_another():
    lakes = [["Lake", "Depth", "Area"], ["Thun", "217", "48"], ["Zug", "198", "38"]]
    rivers = [["River", "Canton"], ["Aare", "Bern"], ["Reuss", "Uri"]]
    assert tables([*lakes, [], *rivers]) == [lakes, rivers]


@pytest.mark.parametrize("font", [InlineFont(vertAlign="superscript"), InlineFont(strike=True)])
def test_a_raised_or_struck_run_does_not_join_a_cells_figure(font):
    book = openpyxl.Workbook()
    book.active.append(["Lake", "Depth"])
    book.active.append(["Thun", CellRichText("217", TextBlock(font, "2"))])
    assert grid(read(saved(book), "a.xlsx").tables[0])[1] == ["Thun", "217"]


@pytest.mark.parametrize("look", [("baseline", "30000"), ("strike", "sngStrike")])
def test_a_raised_or_struck_run_does_not_join_a_slides_figure(look):
    slides = pptx.Presentation()
    text = slides.slides.add_slide(slides.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9).text_frame
    text.text = "Depth: 217"
    mark = text.paragraphs[0].add_run()
    mark.text = "2"
    mark.font._element.set(*look)
    assert list(fields(read(saved(slides), "a.pptx")).values()) == ["217"]
