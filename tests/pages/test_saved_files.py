import openpyxl

from searchos_nb.pages import parse, read_sheet


def test_a_cover_sheet_is_passed_over_for_the_one_with_the_key(tmp_path):
    book = openpyxl.Workbook()
    for line in (["Exported from the register"], ["For internal use"]):
        book.active.append(line)
    data = book.create_sheet("Data")
    for line in (["Lake", "Depth"], ["Orta", 143]):
        data.append(line)
    book.save(tmp_path / "lakes.xlsx")
    assert list(read_sheet(tmp_path / "lakes.xlsx", having=["lake"]).rows[0]) == ["Orta", "143"]


def test_control_characters_never_reach_a_value():
    page = parse("Lake,Note\nOrta,\x1b[2Jdeep\x9b\n".encode(), "file:///lakes.csv", "text/csv; charset=utf-8")
    assert page.tables[0].rows[0].cells[1].text == "[2Jdeep"
