from pathlib import Path

import pytest
from reportlab.platypus import Table

from tests.support.documents import fields, grid, read
from tests.support.files import RULED, drawn, pdf_of

ROWS = [["Lake", "Canton", "Depth"], ["Thun", "Bern", "217"], ["Zug", "Zug", "198"], ["Biel", "Bern", "74"]]


def write(canvas, rows, lefts=(70, 200, 300), top=700, step=16):
    for number, row in enumerate(rows):
        for left, text in zip(lefts, row, strict=False):
            canvas.drawString(left, top - step * number, text)


def write_figures(canvas, rows, rights, top=700, step=14):
    """The names at the left, and each figure flush right."""
    for number, (name, *figures) in enumerate(rows):
        canvas.drawString(70, top - step * number, name)
        for right, text in zip(rights, figures, strict=False):
            canvas.drawRightString(right, top - step * number, text)


def table_of(draw):
    [table] = read(drawn(draw)).tables
    return table


@pytest.mark.parametrize(("angle", "origin"), [(0, (0, 0)), (90, (800, 0)), (180, (595, 842)), (270, (-300, 842))])
def test_a_table_is_read_whichever_way_it_lies_and_keeps_its_box(angle, origin):
    def draw(canvas):
        canvas.translate(*origin)
        canvas.rotate(angle)
        write(canvas, ROWS)

    document = read(drawn(draw))
    assert grid(document.tables[0]) == ROWS
    box = document.page_box(document.tables[0].rows[0].cells[2].span)
    x, y = {0: (310, 154), 90: (112, 532), 180: (285, 688), 270: (388, 310)}[angle]  # the middle of "217"
    assert (box.page, box.left < x < box.right, box.top < y < box.bottom) == (1, True, True)
    assert max(box.right - box.left, box.bottom - box.top) < 25


def test_the_box_of_a_span_takes_in_its_lines_on_its_first_page():
    def draw(canvas):
        write(canvas, [["first line"], ["second line"]])
        canvas.showPage()
        write(canvas, [["overleaf"]])

    document = read(drawn(draw))
    whole, last = document.page_box((0, len(document.text))), document.page_box((len(document.text) - 3, 99))
    assert (whole.page, round(whole.bottom - whole.top), last.page) == (1, 29, 2)
    assert read("<p>Words").page_box((0, 5)) is None


@pytest.mark.parametrize("angle", [0, 35])
def test_a_watermark_stays_out_of_the_cells(angle):
    def draw(canvas):
        write(canvas, ROWS)
        canvas.translate(150, 650)
        canvas.rotate(angle)
        canvas.setFont("Helvetica", 60)
        canvas.drawString(0, 0, "COPY 17")

    document = read(drawn(draw))
    assert grid(document.tables[0]) == ROWS
    assert "COPY" in document.text[document.tables[0].span.end :]


def test_columns_of_figures_that_nearly_touch():
    rows = [["Lake", "May", "June"], ["Thun", "1,204,118", "1,190,402"], ["Zug", "9,258", "12 500"], ["Biel", "7", "8"]]
    assert grid(table_of(lambda canvas: write_figures(canvas, rows, (200, 257)))) == rows


def test_a_statement_with_signs_apart_spanning_headers_sections_and_leaders():
    def draw(canvas):
        canvas.setFont("Helvetica", 9)
        canvas.drawCentredString(400, 742, "Year ended 31 March")
        canvas.drawCentredString(400, 714, "(in millions)")
        rows = [["", "2024", "2023"], [""], ["Income:"], ["Sales . . . . . . . . . .", "5,324", "4,900"]]
        rows += [["Loss on the sale of boats and"], ["piers", "(240", "—"], ["Net", "5,084", "4,900"]]
        write_figures(canvas, rows, (385, 455), top=728)
        for y in (686, 644):
            write(canvas, [["$", "$"]], lefts=(330, 400), top=y)
        canvas.drawString(387, 658, ")")

    table = table_of(draw)
    assert grid(table) == [
        ["", "Year ended 31 March > 2024", "Year ended 31 March > 2023"],
        ["Sales", "$ 5,324", "$ 4,900"],
        ["Loss on the sale of boats and piers", "(240)", "—"],
        ["Net", "$ 5,084", "$ 4,900"],
    ]
    assert (table.caption, table.rows[0].group.text) == ("(in millions)", "Income:")


def test_short_titles_over_pairs_of_columns():
    def draw(canvas):
        canvas.drawCentredString(270, 714, "In")
        canvas.drawCentredString(410, 714, "Out")
        rows = [
            ["Lake", "2023", "2024", "2023", "2024"],
            *([name, "1,100", "1,200", "1,300", "1,400"] for name in "AB"),
        ]
        write_figures(canvas, rows, (250, 320, 390, 460))

    assert table_of(draw).headers == ("Lake", "In > 2023", "In > 2024", "Out > 2023", "Out > 2024")


def test_shaded_cells_do_not_part_a_table_from_its_header():
    def draw(canvas):
        canvas.setFillGray(0.9)
        for row in range(3):
            for left in (60, 190, 290):
                canvas.rect(left, 680 - 16 * row, 130, 16, stroke=0, fill=1)
        canvas.setFillGray(0)
        write(canvas, ROWS)

    assert grid(table_of(draw)) == ROWS


def test_a_name_that_wraps_around_its_figures():
    def draw(canvas):
        write(canvas, ROWS[:2], step=24)
        write(canvas, [["Lake of the"], ["Four Cantons"]], top=652, step=13)
        write(canvas, [["", "Uri", "214"]], top=645.5)
        write(canvas, ROWS[2:], top=615, step=24)

    assert [" ".join(row[0].split()) for row in grid(table_of(draw))[1:]] == [
        "Thun",
        "Lake of the Four Cantons",
        "Zug",
        "Biel",
    ]


def test_columns_that_are_ruled_in_the_header_alone():
    def draw(canvas):
        write(canvas, ROWS)
        canvas.grid([60, 190, 290, 380], [712, 696])
        canvas.grid([60, 380], [696, 680, 664, 648])

    assert grid(table_of(draw)) == ROWS


def test_a_table_inside_a_ruled_cell():
    def draw(canvas):
        write(canvas, [["Aim", "A register"], ["Lakes", "These:"]], lefts=(15, 65), top=760, step=30)
        canvas.grid([10, 50, 500], [775, 750, 600])
        write(canvas, ROWS)
        canvas.grid([60, 190, 290, 380], [712, 696, 680, 664, 648])

    assert grid(table_of(draw)) == ROWS


def test_a_table_of_contents_is_no_table():
    lines = [[f"Chapter {name} {'. ' * 20}", str(page)] for page, name in enumerate("ABCDEF", 3)]
    assert read(drawn(lambda canvas: write(canvas, lines, lefts=(70, 300)))).tables == ()


def test_a_raised_letter_is_a_footnotes_mark_and_a_drawn_soft_hyphen_is_a_hyphen():
    def draw(canvas):
        text = canvas.beginText(70, 700)
        text.textOut("Open 1\xad12 at Thun")
        text.setRise(5)
        text.setFont("Helvetica", 7)
        text.textOut("a")
        canvas.drawText(text)

    assert read(drawn(draw)).text == "Open 1-12 at Thun"


def test_a_filled_form():
    def draw(canvas):
        write(canvas, [["Lake"], ["Depth:"], ["Frozen:"]], step=30)
        canvas.acroForm.textfield(name="a", value="Thun", x=150, y=694, height=20)
        canvas.acroForm.textfield(name="b", value="217", x=150, y=664, height=20)
        canvas.acroForm.checkbox(name="c", checked=True, x=150, y=634)
        canvas.acroForm.textfield(name="d", tooltip="Canton", value="Bern", x=150, y=400, height=20)
        canvas.acroForm.textfield(name="e", x=150, y=300, height=20)

    assert fields(read(drawn(draw))) == {"Lake": "Thun", "Depth": "217", "Frozen": "☑", "Canton": "Bern"}


@pytest.mark.parametrize(("size", "angle", "copies"), [(22, 0, 1), (11, 10, 1), (12, 30, 12), (12, 0, 12)])
def test_a_faint_watermark_of_any_size_stays_out_of_the_cells(size, angle, copies):
    def draw(canvas):
        write(canvas, ROWS)
        canvas.setFillGray(0.8)
        canvas.setFontSize(size)
        for copy in range(copies):
            canvas.saveState()
            canvas.translate(190 + 120 * (copy % 3), 668 + 25 * (copy // 3))
            canvas.rotate(angle)
            canvas.drawString(0, 0, "COPY 2024")
            canvas.restoreState()

    assert grid(table_of(draw)) == ROWS


def faded(canvas, text, x, y, is_grouped):
    """Pale text, by its own colour or by the opacity of a group around it."""
    canvas.saveState()
    if is_grouped:
        canvas.beginForm("mark")
        canvas.drawString(x, y, text)
        canvas.endForm()
        canvas.setFillAlpha(0.3)
        canvas.doForm("mark")
    else:
        canvas.setFillGray(0.75)
        canvas.drawString(x, y, text)
    canvas.restoreState()


@pytest.mark.parametrize("is_grouped", [False, True])
@pytest.mark.parametrize("is_under", [False, True])
@pytest.mark.parametrize(("x", "y"), [(88, 661), (115, 668), (185, 655), (245, 643)])
def test_a_level_watermark_as_small_as_the_text_stays_out_of_the_cells(x, y, is_under, is_grouped):
    def draw(canvas):
        steps = [lambda: write(canvas, ROWS, step=26), lambda: faded(canvas, "COPY 17", x, y, is_grouped)]
        for step in reversed(steps) if is_under else steps:
            step()

    document = read(drawn(draw))
    assert grid(document.tables[0]) == ROWS
    assert document.text.endswith("\nCOPY 17")


@pytest.mark.parametrize("rise", [0, 3])
def test_a_dimmed_cell_that_is_drawn_last_stays(rise):
    def draw(canvas):
        write(canvas, [ROWS[0], ROWS[1], ROWS[2][:2], ROWS[3]])
        faded(canvas, "198", 300, 668 + rise, is_grouped=True)

    assert grid(table_of(draw)) == ROWS


def test_pale_cells_that_lie_across_nothing_stay():
    def draw(canvas):
        write(canvas, ROWS[:2])
        canvas.setFillGray(0.7)
        write(canvas, ROWS[2:], top=668)

    assert grid(table_of(draw)) == ROWS


@pytest.mark.parametrize("style", [RULED, []])
def test_a_table_in_a_cell_of_a_form_is_a_table(style):
    form = Table([["Survey", "May"], ["Lakes", Table(ROWS, colWidths=90, style=style)], ["By", "Boat"]], style=RULED)
    assert ROWS in [grid(table) for table in read(pdf_of(form)).tables]


def test_a_table_in_each_row_leaves_the_outer_rows_whole():
    rows = [[*row, Table([["May", "9"], ["June", "14"]], style=RULED)] for row in ROWS[1:]]
    outer = read(pdf_of(Table([[*ROWS[0], "Warmth"], *rows], style=RULED))).tables[0]
    assert [row[:3] for row in grid(outer)] == ROWS


def test_two_narrow_columns_are_not_one_figure_in_groups_of_three():
    rows = [["Lake", "In", "Out"], ["Thun", "12", "450"], ["Zug", "3", "120"], ["Biel", "25", "310"]]
    assert grid(table_of(lambda canvas: write_figures(canvas, rows, (200, 226)))) == rows


def test_right_to_left_words_are_in_reading_order():
    body = (Path(__file__).parent / "files/right_to_left.pdf").read_bytes()  # a small table, printed by Chromium
    rows = [["السنة", "المدينة"], ["1874", "الإسكندرية"], ["1902", "رأس الخيمة"], ["1920", "נוף ים (צפון)"]]
    assert grid(read(body).tables[0]) == rows


DUTIES = ["Read the gauge at every weir", "Report each reading to the canton", "Keep the records for ten years"]


@pytest.mark.parametrize("marks", [("(a)", "(b)", "(c)"), ("(ii)", "(iii)", "(iv)"), ("o", "o", "o"), ("*", "†", "‡")])
def test_a_list_with_a_deep_indent_is_no_table(marks):
    items = list(zip(marks, DUTIES, strict=True))
    document = read(drawn(lambda canvas: write(canvas, items, lefts=(70, 130))))
    assert (document.tables, document.fields) == ((), ())
    assert all(f"{mark} {duty}" in document.text for mark, duty in items)


def test_an_index_with_numbers_for_keys_is_still_read_in_cells():
    items = list(zip(("(10.1)", "(21)", "(23)"), DUTIES, strict=True))
    document = read(drawn(lambda canvas: write(canvas, items, lefts=(70, 150))))
    assert document.text.splitlines() == [f"{key} | {duty}" for key, duty in items]


def test_an_indented_note_under_a_table_is_not_its_last_row():
    def draw(canvas):
        write(canvas, ROWS, lefts=(70, 350, 450))
        write(canvas, [["(1)", "Depths are in metres"]], lefts=(70, 130), top=630)

    document = read(drawn(draw))
    assert [grid(table) for table in document.tables] == [ROWS]
    assert "(1) Depths are in metres" in document.text[document.tables[0].span.end :]


def test_a_loss_in_brackets_is_not_the_mark_of_a_note():
    rows = [
        ["Item", "2023", "2024", "Where it is shown"],
        ["Hedges", "14", "20", "Sales"],
        ["", "(2)", "", "Other income and expense"],
        ["Total", "12", "20", "Net of tax"],
    ]
    assert grid(table_of(lambda canvas: write(canvas, rows, lefts=(70, 200, 290, 380)))) == rows


@pytest.mark.parametrize(("lift", "is_ruled"), [(0, False), (0, True), (0.5, False), (0.5, True), (1, False)])
def test_rows_with_several_wrapped_cells_stay_whole(lift, is_ruled):
    """The cells are set at the top of their row, in its middle or at its foot."""
    rows = [
        ["Lake", "Warden", "Depth"],
        ["Thun", "Canton Bern", "217"],
        ["Upper Lake Zurich\nNear Rapperswil", "Joint Fisheries\nCommission", "48"],
        ["Zug", "Town Council", "198"],
        ["Biel", "Three Lakes Water\nProtection Society\nBiel Branch", "74"],
        ["Sempach", "Bird Station", "87"],
    ]

    def draw(canvas):
        top = 700
        for row in rows:
            cells = [text.split("\n") for text in row]
            height = max(map(len, cells))
            for left, lines in zip((70, 220, 380), cells, strict=True):
                write(canvas, [[line] for line in lines], (left,), top - 16.5 * lift * (height - len(lines)), 16.5)
            top -= 16.5 * height + 11
            if is_ruled:
                canvas.line(65, top + 18, 420, top + 18)

    found = [[text.split() for text in row] for row in grid(table_of(draw))]
    assert found == [[text.split() for text in row] for row in rows]


@pytest.mark.parametrize("angle", [90, -90])
def test_a_header_on_its_side_that_is_drawn_letter_by_letter(angle):
    def draw(canvas):
        canvas.drawString(70, 670, "Lake")
        for left, title in ((210, "Canton"), (310, "Mean depth")):
            canvas.saveState()
            canvas.translate(left, 700 - angle / 3)
            canvas.rotate(angle)
            for at, letter in enumerate(title):
                canvas.drawString(canvas.stringWidth(title[:at]), 0, letter)
            canvas.restoreState()
        write(canvas, ROWS[1:] * 3, top=650)
        canvas.grid([60, 190, 290, 390], [745, *range(662, 510, -16)])

    assert grid(table_of(draw))[0] == ["Lake", "Canton", "Mean depth"]


@pytest.mark.parametrize(("title", "count"), [("Lakes (continued)", 1), ("Continued", 1), ("Lakes not continued", 2)])
def test_a_title_that_says_continued_does_not_part_a_table(title, count):
    def draw(canvas):
        write(canvas, ROWS)
        canvas.showPage()
        write(canvas, ROWS, top=660)
        canvas.setFont("Helvetica-Bold", 16)
        canvas.drawString(70, 700, title)

    assert len(read(drawn(draw)).tables) == count


def test_a_form_with_labels_above_fields_side_by_side():
    filled = {"Lake": "Lake Thun", "Canton": "Bern", "Warden": "", "Depth (m)": "217", "Area": "48", "Islands": "0"}

    def draw(canvas):
        for number, (label, value) in enumerate(filled.items()):
            x, y = 70 + 160 * (number % 3), 700 - 45 * (number // 3)
            canvas.drawString(x, y, label)
            canvas.acroForm.textfield(name=f"f{number}", value=value, x=x, y=y - 24, width=150, height=20)

    assert fields(read(drawn(draw))) == {label: value for label, value in filled.items() if value}


def test_columns_of_fields_under_a_header_are_a_table():
    def draw(canvas):
        write(canvas, ROWS[:1])
        for number, row in enumerate(ROWS[1:]):
            for x, value in zip((70, 200, 300), row, strict=True):
                canvas.acroForm.textfield(name=f"f{x}-{number}", value=value, x=x, y=676 - 22 * number, height=20)

    assert grid(table_of(draw))[-2:] == ROWS[-2:]


def test_rules_between_the_rows_keep_centred_wrapped_cells_whole():
    def draw(canvas):
        write(canvas, ROWS[:1])
        for top, (name, canton, depth) in zip((690, 650, 610), ROWS[1:], strict=True):
            canvas.line(65, top, 340, top)
            write(canvas, [[name, depth]], (70, 300), top - 24)
            write(canvas, [["Canton of"], [canton]], (200,), top - 17, step=14)

    assert grid(table_of(draw)) == [
        ROWS[0],
        *([name, f"Canton of {canton}", depth] for name, canton, depth in ROWS[1:]),
    ]


def test_a_close_row_that_lacks_its_figure_is_no_wrapped_line():
    rows = [["Lake", "Town", "Depth"], ["Thun", "Spiez", "217"], ["Biel", "Nidau", ""], ["Orta", "Pella", "143"]]
    rows += [["Zug", "Cham", "198"], ["Iseo", "Sale", "251"]]

    def draw(canvas):
        for row, top in zip(rows, (700, 678, 665, 643, 621, 599), strict=True):
            write(canvas, [row], (70, 220, 380), top)

    assert grid(table_of(draw)) == rows


def test_a_table_that_is_drawn_twice_for_bold_type_is_read_once():
    rows = [["Lake", "Town", "Depth"], ["Thun", "Spiez", "217"], ["Orta", "Pella", "143"], ["Zug", "Cham", "198"]]

    def draw(canvas):
        for shift in (0, 0.4):
            write(canvas, rows, (70 + shift, 220 + shift, 380 + shift), 700)

    assert grid(table_of(draw)) == rows
