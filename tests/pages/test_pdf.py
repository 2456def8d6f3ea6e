import io
from concurrent.futures import ThreadPoolExecutor

import pypdfium2
import pytest
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import PageBreak, Paragraph, Spacer, Table

from searchos_nb.errors import UnreadablePage
from searchos_nb.pages import limits
from tests.support.documents import fields, grid, read
from tests.support.files import RULED, drawn, pdf_of

STYLES = getSampleStyleSheet()
ZEBRA = [("ROWBACKGROUNDS", (0, 0), (-1, -1), ["white", "lightgrey"])]
LONG = "The lake lies at the northern edge of the Alps and is fed by the river Aare, " * 3 + "which leaves it at Thun."


def paragraph(text, style="BodyText"):
    return Paragraph(text, STYLES[style])


def test_prose_with_headings_and_page_numbers_whatever_the_name():
    body = pdf_of(
        paragraph("Lake Thun", "Heading1"),
        paragraph(LONG),
        PageBreak(),
        paragraph("Area: 48 km<super>2</super><br/>Visitors: 1,204<super>3</super>"),
        title="Lakes",
    )
    document = read(body, "download", "text/html")
    [passage] = [passage for passage in document.passages if passage.text == LONG]
    assert (document.title, passage.headings) == ("Lakes", ("Lake Thun",))
    assert fields(document) == {"Area": "48 km²", "Visitors": "1,204"}
    assert [document.page_number(part.span.start) for part in (passage, document.fields[0])] == [1, 2]


@pytest.mark.parametrize("style", [RULED, ZEBRA, []])
@pytest.mark.parametrize("repeat", [0, 1])
def test_a_table_over_several_pages_is_one_table(style, repeat):
    rows = [["Lake", "Canton", "Depth"], *([f"Lake {n}", "Bern" if n % 7 else "", str(100 + n)] for n in range(1, 91))]
    document = read(pdf_of(paragraph(LONG), Spacer(0, 20), Table(rows, colWidths=120, style=style, repeatRows=repeat)))
    [table] = document.tables
    assert grid(table) == rows
    assert [document.page_number(table.rows[n].span.start) for n in (0, 45, 89)] == [1, 2, 3]


@pytest.mark.parametrize("style", [RULED, []])
def test_wrapped_cells_stay_whole(style):
    note = "Fed by the river Aare and by several mountain streams"
    rows = [["Lake", "Note", "Depth"], ["Thun", note, "217"], ["Zug", "Calm", "198"], ["Biel", note, "74"]]
    table = Table(
        [list(map(paragraph, row)) for row in rows], colWidths=130, style=[*style, ("VALIGN", (0, 0), (-1, -1), "TOP")]
    )
    assert grid(read(pdf_of(table)).tables[0]) == rows


def test_merged_cells_of_a_ruled_table():
    rows = [["Canton", "Lake", "Depth"], ["Bern", "Thun", "217"], ["", "Biel", "74"]]
    document = read(pdf_of(Table(rows, style=[*RULED, ("SPAN", (0, 1), (0, 2))])))
    assert grid(document.tables[0])[2] == ["Bern", "Biel", "74"]


def test_two_columns_of_prose_are_read_one_after_the_other():
    def draw(canvas):
        for x, side in ((50, "left"), (320, "right")):
            for line in range(20):
                canvas.drawString(x, 750 - 14 * line, f"these are words on the {side} of the page")

    document = read(drawn(draw))
    assert document.tables == ()
    assert document.text.rindex("left") < document.text.index("right")


def test_a_turned_page_is_read_upright():
    def draw(canvas):
        canvas.setPageRotation(90)
        canvas.rotate(90)
        for number, row in enumerate(rows):
            for column, text in enumerate(row):
                canvas.drawString(100 + 100 * column, -200 - 16 * number, text)

    rows = [["Lake", "Canton", "Depth"], ["Thun", "Bern", "217"], ["Zug", "Zug", "198"]]
    assert grid(read(drawn(draw)).tables[0]) == rows


def test_many_threads_get_the_same_document():
    body = pdf_of(*(paragraph(LONG) for _ in range(20)))
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(read, [body] * 12)) == {read(body)}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (pdf_of(paragraph(LONG), encrypt="secret"), "needs a password"),
        (pdf_of(paragraph(LONG))[:300], "damaged"),
        (drawn(lambda canvas: canvas.rect(10, 10, 100, 100)), "no text"),
    ],
    ids=["locked", "cut off", "scanned"],
)
def test_an_unreadable_pdf_names_the_cause(body, cause):
    with pytest.raises(UnreadablePage, match=cause) as caught:
        read(body)
    assert caught.value.fault == "bad_reply"


def test_too_many_pages():
    body = drawn(lambda canvas: [canvas.showPage() for _ in range(limits.MAX_PDF_PAGES + 1)])
    with pytest.raises(UnreadablePage, match="more than 2,000 pages") as caught:
        read(body)
    assert caught.value.fault == "too_large"


@pytest.mark.parametrize("gap", [12, 40])
def test_a_gap_parts_two_cells_of_many_words_on_one_line(gap):
    halves = [
        (f"the {name} is fed by a river", f"it is {n}0 m deep") for n, name in enumerate(("tarn", "mere", "loch"), 1)
    ]

    def draw(canvas):
        for line, (left, right) in enumerate(halves):
            canvas.drawString(70, 700 - 16 * line, left)
            canvas.drawString(215 + gap, 700 - 16 * line, right)

    assert grid(read(drawn(draw)).tables[0])[1:] == [list(pair) for pair in halves]


def test_a_raised_mark_inside_a_justified_line_stays_out_of_its_figure():
    justified = STYLES["BodyText"].clone("Justified", alignment=4)
    text = LONG.replace("Alps and", "Alps, had 1,204<super>3</super> visitors and", 1)
    assert "Alps, had 1,204 visitors and" in read(pdf_of(Paragraph(text, justified))).text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("^$^64^95^", "$64.95"),
        ("^$^1,250^00^", "$1,250.00"),
        ("164^95^€", "164.95€"),
        ("164^95^ €", "164.95 €"),
        ("730^4^, or so", "730, or so"),
        ("^4^730", "730"),
        ("730^b)^", "730"),
        ("Thun^c)^", "Thun"),
        ("Thun ^[2]^", "Thun"),
    ],
)
def test_raised_signs_cents_and_marks(markup, text):
    def draw(canvas):
        line = canvas.beginText(70, 700)
        for number, piece in enumerate(markup.split("^")):
            line.setFont("Helvetica", 10 if number % 2 else 16)
            line.setRise(5 if number % 2 else 0)
            line.textOut(piece)
        canvas.drawText(line)

    assert read(drawn(draw)).text == text


@pytest.mark.parametrize(
    ("printed", "text"),
    [
        ("Visitors: 730²", "Visitors: 730"),
        ("Visitors: 730 ²", "Visitors: 730"),
        ("Area: 48 km²", "Area: 48 km²"),
        ("Visitors: 7302", "Visitors: 7302"),
        (
            "The lake was seen by 730³, most of them on foot or by boat",
            "The lake was seen by 730, most of them on foot or by boat",
        ),
    ],
)
def test_a_superscript_glyph_that_the_file_calls_a_plain_digit(printed, text):
    pdfmetrics.registerFont(TTFont("Vera", "Vera.ttf"))
    canvas = Canvas(file := io.BytesIO(), pageCompression=0, initialFontName="Vera")
    canvas.drawString(70, 700, printed)
    canvas.save()
    body = file.getvalue().replace(b"<00B2>", b"<0032>").replace(b"<00B3>", b"<0033>")
    assert pypdfium2.PdfDocument(body)[0].get_textpage().get_text_range().isascii()
    assert read(body).text == text


@pytest.mark.parametrize(
    ("declared", "text", "language"),
    [
        ("de-CH", "Die Fläche des Sees", "de-CH"),
        ("en-GB", "The area of the lake", "en-GB"),
        ("de-CH", "The area of Lake Zürich", None),
        ("de-CH", "Visitors: 1,250", None),
        ("en-US", "Die Fläche des Sees", None),
        (None, "Die Fläche des Sees", None),
    ],
)
def test_a_declared_language_counts_if_the_text_bears_it_out(declared, text, language):
    canvas = Canvas(file := io.BytesIO(), lang=declared)
    canvas.drawString(70, 700, text)
    canvas.save()
    assert read(file.getvalue()).language == language


def test_an_accent_that_is_drawn_apart_joins_its_letter():
    def draw(canvas):
        line = "Dr Muller of Geneve wrote `code` in the first of her many long notes"
        canvas.drawString(72, 700, line)
        canvas.drawString(73 + canvas.stringWidth("Dr M"), 700, "¨")
        # As TeX writes it: the accent, a step back, and the letter.
        canvas.addLiteral(r"BT /F1 12 Tf 72 600 Td [(Gen) -110 (\140) 443 (eve)] TJ ET")

    first, second = read(drawn(draw)).text.splitlines()
    assert (first, second) == ("Dr Müller of Geneve wrote `code` in the first of her many long notes", "Genève")
