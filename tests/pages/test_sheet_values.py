"""What a sheet's formats, fonts, formulas and remarks make of its values, as a source and as the user's own rows."""

import datetime
import io
import zipfile

import openpyxl
import pytest
import xlwt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from searchos_nb.pages import read_sheet
from tests.pages.test_workbooks import EXCEL_2003, ods
from tests.support.documents import grid, read
from tests.support.files import saved

LAKES = [["Lake", "Canton", "Depth"], ["Thun", "Bern", "217"], ["Sarnen", "Obwalden", "51"], ["Biel", "Bern", "74"]]
MAY = datetime.date(2019, 5, 1)


@pytest.fixture
def own_rows(tmp_path):
    def rows(body):
        (tmp_path / "rows").write_bytes(body)
        return list(map(list, read_sheet(tmp_path / "rows").rows))

    return rows


def xlsx(rows, number_format="General", struck=""):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell in book.active["B"]:
        cell.number_format = number_format
    for address in struck.split():
        book.active[address].font = Font(strike=True)
    return saved(book)


def csv(rows):
    return "\n".join(map(",".join, rows)).encode()


def source(body, name="download"):
    return grid(read(body, name).tables[0])


@pytest.mark.parametrize(
    ("value", "number_format", "shown", "own"),
    [
        (1, '"Yes";;"No"', "Yes", "1"),
        (0, '"Yes";;"No"', "No", "0"),
        (2, '[=1]"Low";[=2]"High";General', "High", "2"),
        (7, '[=1]"Low";[=2]"High";General', "7", "7"),
        (0, '0.0;-0.0;"n/a"', "n/a", "0"),
        (0, '#,##0;(#,##0);"-"', "0", "0"),
        (0, '"CHF" 0;"CHF" -0;"CHF" "-"', "CHF 0", "0"),
        (5, ";;;", "5", "5"),
        (5, "GENERAL", "5", "5"),
        (5, "G/通用格式", "5", "5"),
        (5, "@", "5", "5"),
        (42, '"LK-"0000', "LK-0042", "LK-0042"),
        (123456, "0000", "123456", "123456"),
        (5010042, "00000\\-0000", "00501-0042", "00501-0042"),
        (5550142, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "555-0142", "555-0142"),
        (2125550142, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(212) 555-0142", "(212) 555-0142"),
        (1234567, "#\\ ###\\ ##0", "1234567", "1234567"),
        (1234567, "[>=100000]##\\,##\\,##0;##,##0", "1234567", "1234567"),
        (720, "0\\ 000", "720", "720"),
        (0, '0;(0);"nil"', "0", "0"),
        (3, "# ?/?", "3", "3"),
        (2.5, "000", "2.5", "2.5"),
        (52_000, '0\\.0,"万"', "52000", "52000"),
        (52_000, '0\\.0000"万"', "52000", "52000"),
        (5200, '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', "5200", "5200"),
        (MAY, "mmm\\-yy", "2019-05", "2019-05-01"),
        (MAY, 'yyyy"年"m"月"', "2019-05", "2019-05-01"),
        (MAY, "yyyy", "2019", "2019-05-01"),
        (MAY, "[$-409]d mmmm yyyy;@", "2019-05-01", "2019-05-01"),
    ],
)
def test_number_formats(value, number_format, shown, own, own_rows):
    body = xlsx([["Lake", "Value"], ["Thun", value]], number_format)
    assert (source(body)[1], own_rows(body)) == (["Thun", shown], [["Thun", own]])


@pytest.mark.parametrize(
    ("above", "name", "number_format", "shown"),
    [
        ([["Lake", "Fees"]], "Thun", "#,##0,", "5250400"),
        ([["Lake", "Fees (EUR thousands)"]], "Thun", "#,##0,", "5250.4"),
        ([["Lake", "Fees (EUR thousands)"]], "Thun", "#,##0", "5250400"),
        ([["Lake", "Fees (EUR millions)"]], "Thun", '0.0,,"M"', "5.2504M"),
        ([["All figures in millions"], ["Lake", "Fees"]], "Thun", "0.0,,", "5.2504"),
        ([["Lake", "Fees"], [None, "EUR thousands"]], "Thun", "#,##0,", "5250.4"),
        ([["Area in thousands"], ["Lake", "Fees", "Area"]], "Thun", "#,##0,", "5250400"),
        ([["Item", "Thun"]], "Fees (EUR millions)", "0.0,,", "5.2504"),
    ],
)
def test_a_scaled_figure_is_as_shown_only_where_a_magnitude_is_stated(above, name, number_format, shown, own_rows):
    body = xlsx([*above, [name, 5_250_400], ["Biel", 7000]], number_format)
    assert (source(body)[1][:2], own_rows(body)[0][:2]) == ([name, shown], [name, "5250400"])


def ods_cell(text, attributes=""):
    return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"


def ods_lake(cell, header="Value"):
    styles = """<style:style style:name="up"><style:text-properties style:text-position="33% 58%"/></style:style>
    <style:style style:name="level"><style:text-properties style:text-position="0% 100%"/></style:style>
    <style:style style:name="out"><style:text-properties style:text-line-through-style="solid"/></style:style>"""
    rows = ods_cell("Lake") + ods_cell(header), ods_cell("Thun") + cell
    return ods("".join(f"<table:table-row>{row}</table:table-row>" for row in rows), styles)


@pytest.mark.parametrize(
    ("stored", "shown", "text"),
    [
        (42, "LK-0042", "LK-0042"),
        (2125550142, "(212) 555-0142", "(212) 555-0142"),
        (1, "Yes", "Yes"),
        (-5, "-5", "-5"),
        (1234, "1 234", "1234"),
        (999.6, "1,000", "999.6"),
        (5_250_400, "5,250", "5250.4"),
        ("2019-05-01", "May 2019", "2019-05"),
        ("2019-05-19", "May 19", "2019-05-19"),
        ("2019-05-01", "01.05.19", "2019-05-01"),
    ],
)
def test_number_formats_in_ods(stored, shown, text):
    kind, name = ("date", "date-value") if isinstance(stored, str) else ("float", "value")
    cell = ods_cell(shown, f'office:value-type="{kind}" office:{name}="{stored}"')
    assert source(ods_lake(cell, "Value (thousands)"))[1] == ["Thun", text]


@pytest.mark.parametrize(("style", "text"), [("up", "217 m"), ("out", "217 m"), ("level", "2173 m")])
def test_a_raised_or_struck_run_in_ods(style, text):
    assert source(ods_lake(ods_cell(f'217<text:span text:style-name="{style}">3</text:span> m')))[1] == ["Thun", text]


@pytest.mark.parametrize(
    ("start", "font", "shown", "own"),
    [
        ("217", "escapement superscript", "217", "217"),
        ("48 km", "escapement superscript", "48 km²", "48 km²"),
        ("217", "struck_out on", "217", "2172"),
        ("217", "bold on", "2172", "2172"),
    ],
)
def test_a_raised_or_struck_run_in_xls(start, font, shown, own, own_rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet")
    for row, column, text in [(0, 0, "Lake"), (0, 1, "Size"), (1, 0, "Thun")]:
        sheet.write(row, column, text)
    sheet.write_rich_text(1, 1, [start, ("2", xlwt.easyfont(font))])
    assert (source(saved(book))[1], own_rows(saved(book))) == (["Thun", shown], [["Thun", own]])


def test_a_raised_run_in_excel_2003():
    rows = [("Lake", "Depth"), ("Thun", '217<Sup xmlns="http://www.w3.org/TR/REC-html40">2</Sup>')]
    body = "".join(f"<Row><Cell><Data>{a}</Data></Cell><Cell><Data>{b}</Data></Cell></Row>" for a, b in rows)
    assert source(EXCEL_2003.format(body), "a.xls")[1] == ["Thun", "217"]


def test_what_is_struck_out_is_left_out_of_a_source_and_named(own_rows):
    body = xlsx(LAKES, struck="A3 B3 C3 C4")
    assert source(body) == [*LAKES[:2], ["Biel", "Bern", ""]]
    assert read(body).shortfalls == ('What is struck out on sheet "Sheet" was left out (row "Sarnen").',)
    assert own_rows(body) == LAKES[1:]


def test_a_run_with_a_font_of_its_own_outlives_its_struck_cell():
    body = xlsx([LAKES[0], [CellRichText("Tun", TextBlock(InlineFont(b=True), " Thun")), "Bern", 217]], struck="A2")
    assert (source(body), read(body).shortfalls) == (LAKES[:2], ())


def with_results(body, *results):
    """The workbook with these saved as its formulas' results."""
    with zipfile.ZipFile(io.BytesIO(body)) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w") as new:
        for name in old.namelist():
            text = old.read(name).replace(b"<v/>", b"<v></v>")
            for result in results:
                text = text.replace(b"<v></v>", b"<v>%d</v>" % result, 1)
            new.writestr(name, text)
    return buffer.getvalue()


@pytest.mark.parametrize(("results", "depths"), [((), ["", ""]), ((0, 0), ["", ""]), ((0, 74), ["0", "74"])])
def test_formulas_without_saved_results_are_named(results, depths):
    document = read(
        with_results(xlsx([*LAKES[:2], ["Sarnen", "Obwalden", "=1-1"], ["Biel", "Bern", "=2*37"]]), *results)
    )
    assert document.tables[0].column(2) == ["217", *depths]
    assert ["no saved result" in line and "rows 3, 4" in line for line in document.shortfalls] == [True][
        : not any(depths)
    ]


def test_a_formula_without_a_result_in_ods_is_named():
    assert "row 2" in read(ods_lake('<table:table-cell table:formula="of:=1+1"/>')).shortfalls[0]


@pytest.mark.parametrize(
    ("units", "headers"),
    [
        (["", "EUR thousands", "full-time posts"], ["Lake", "Fees (EUR thousands)", "Staff (full-time posts)"]),
        (["Unit", "£000", ""], ["Lake", "Fees (£000)", "Staff"]),
        (["", "to be confirmed", "not yet counted"], ["Lake", "Fees", "Staff"]),
        (["", "EUR 5 million", ""], ["Lake", "Fees", "Staff"]),
        (["", "$1,000", ""], ["Lake", "Fees", "Staff"]),
    ],
)
def test_a_row_of_units_joins_the_header(units, headers):
    assert source(xlsx([["Lake", "Fees", "Staff"], units, ["Thun", "n/a", 4], ["Biel", 70, 2]]))[0] == headers


@pytest.mark.parametrize("labels", [["(1)", "(2)", "(3)"], ["1", "2", "3"], ["#loc+name", "#adm1 +name", ""]])
def test_a_row_that_numbers_or_tags_the_columns_is_no_entry(labels, own_rows):
    body = csv([LAKES[0], labels, *LAKES[1:]])
    assert (source(body, "a.csv"), own_rows(body)) == (LAKES, [labels, *LAKES[1:]])


@pytest.mark.parametrize("rows", [[["1", "2", "3"], ["2", "4", "6"]], [["#fff", "#eee", ""], ["#abc", "#123", "x"]]])
def test_a_first_row_like_the_others_is_an_entry(rows):
    assert source(csv([["A", "B", "C"], *rows]), "a.csv")[1:] == rows


@pytest.mark.parametrize(
    ("remark", "cell", "is_missing"),
    [
        ("# Missing values are coded -9999", "-9999.0", True),
        ("# NoData = -99.9", "-99.9", True),
        ("999 means missing", "999", True),
        ("# Missing values are coded -99", "-990", False),
        ("# No data for 1998/99", "99", False),
        ("# Replies: 99, missing: 3", "99", False),
        ("# Levels below -5 are not available", "-5", False),
        ("# Data are missing for 99 lakes", "99", False),
        ("# Missing values: 12", "12", False),
        ("# Lakes of Bern", "-9999", False),
    ],
)
def test_a_declared_code_for_missing_values_is_no_value(remark, cell, is_missing, own_rows):
    body = csv([[remark], *LAKES, ["Brienz", "Bern", cell]])
    assert (source(body, "a.csv")[-1][2], own_rows(body)[-1][2]) == ("" if is_missing else cell, cell)
