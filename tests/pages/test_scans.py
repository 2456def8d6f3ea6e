"""Pictures of pages, and pages that cannot be read."""

import io
import os
import shutil

import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader

from searchos_nb.errors import UnreadablePage
from searchos_nb.pages import limits
from searchos_nb.pages.pdf import layout, ocr
from tests.support.documents import grid, read
from tests.support.files import drawn

needs_tesseract = pytest.mark.skipif(not (shutil.which("tesseract") or os.environ.get("CI")), reason="needs Tesseract")

ROWS = [["Lake", "Canton", "Depth"], ["Thun", "Bern", "217"], ["Lugano", "Ticino", "288"], ["Biel", "Bern", "74"]]


@pytest.fixture(scope="module")
def picture():
    def draw(canvas):
        for number, row in enumerate(ROWS):
            for column, text in enumerate(row):
                canvas.drawString(70 + 120 * column, 700 - 22 * number, text)
        canvas.grid([60, 180, 300, 420], [716 - 22 * number for number in range(5)])

    return pypdfium2.PdfDocument(drawn(draw))[0].render(scale=2, grayscale=True).to_pil().convert("L")


def with_scans(picture, count=1):
    def draw(canvas):
        canvas.drawString(70, 400, "A survey of lakes.")
        for _ in range(count):
            canvas.showPage()
            canvas.drawImage(ImageReader(picture), 0, 0, 595, 842)

    return drawn(draw)


def as_png(picture):
    picture.save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


@needs_tesseract
def test_a_scanned_page_is_read_and_marked(picture):
    document = read(with_scans(picture.rotate(1.5, fillcolor=255)))
    [table] = document.tables
    assert grid(table) == ROWS
    assert (document.is_ocr(0), document.is_ocr(table.rows[2].cells[2].span.start)) == (False, True)
    assert (document.page_box(table.span).page, document.shortfalls) == (2, ())


@needs_tesseract
def test_a_picture_is_read(picture):
    document = read(as_png(picture), "photo")
    assert grid(document.tables[0]) == ROWS
    assert document.is_ocr(0)


@needs_tesseract
def test_scans_past_the_limit_are_a_shortfall(picture, monkeypatch):
    monkeypatch.setattr(limits, "MAX_OCR_PAGES", 1)
    assert read(with_scans(picture, 2)).shortfalls == (
        "Page 3 was not read: it is a picture past the 1 that OCR reads in one file.",
    )


def test_without_tesseract_scans_are_a_shortfall(picture, monkeypatch):
    monkeypatch.setattr(ocr, "has_tesseract", lambda: False)
    document = read(with_scans(picture, 3))
    assert document.text == "A survey of lakes."
    assert document.shortfalls == ("Pages 2–4 were not read: each is a picture; install Tesseract to read it by OCR.",)
    with pytest.raises(UnreadablePage, match="install Tesseract"):
        read(as_png(picture), "photo.png")


def photographed(draw, height=120):
    """A picture of the top of a page."""
    page = pypdfium2.PdfDocument(drawn(draw))[0]
    return page.render(scale=2.5, crop=(0, 842 - height, 0, 0), grayscale=True).to_pil().convert("L")


def table_at(canvas, rows, top=800, is_ruled=True):
    for number, row in enumerate(rows):
        for column, text in enumerate(row):
            canvas.drawString(70 + 120 * column, top - 22 * number, text)
    if is_ruled:
        canvas.grid([60, 180, 300, 420], [top + 16 - 22 * number for number in range(len(rows) + 1)])


def report_with(picture, rows=(), strips=1):
    """A page of prose, with a picture under a table of `rows`."""

    def draw(canvas):
        for line in range(6):
            canvas.drawString(70, 780 - 14 * line, "The survey sounded each of the lakes in the spring of that year.")
        if rows:
            table_at(canvas, rows, top=640)
        step = picture.height // strips
        for top in range(0, step * strips, step):
            strip = picture.crop((0, top, picture.width, top + step))
            canvas.drawImage(ImageReader(strip), 0, 560 - (top + step) / 2.5, 595, step / 2.5)
        canvas.drawString(70, 200, "The end.")

    return drawn(draw)


MORE = [["Murten", "Fribourg", "45"], ["Sempach", "Lucerne", "87"], ["Walen", "Glarus", "151"]]


@needs_tesseract
@pytest.mark.parametrize(("header", "is_ruled", "strips"), [(ROWS[:1], True, 1), ([], True, 1), ([], False, 10)])
def test_a_table_that_goes_on_as_a_picture_is_read(header, is_ruled, strips):
    rest = photographed(lambda canvas: table_at(canvas, header + MORE, is_ruled=is_ruled))
    document = read(report_with(rest, ROWS, strips))
    [table] = document.tables
    assert (grid(table), document.shortfalls) == (ROWS + MORE, ())
    assert [document.is_ocr(table.rows[n].span.start) for n in (0, -1)] == [False, True]
    box = document.page_box(table.rows[-1].cells[2].span)
    assert (box.left < 320 < box.right, box.top < 364 + 22 * len(header) < box.bottom) == (True, True)
    assert document.text.endswith("The end.")


def test_without_tesseract_a_picture_of_a_table_is_a_shortfall(monkeypatch):
    monkeypatch.setattr(ocr, "has_tesseract", lambda: False)
    document = read(report_with(photographed(lambda canvas: table_at(canvas, MORE)).rotate(1, fillcolor=255), ROWS))
    assert grid(document.tables[0]) == ROWS
    assert document.shortfalls == (
        "Part of page 1 was not read: it is a picture; install Tesseract to read it by OCR.",
    )


def test_a_picture_of_a_closely_ruled_table_is_a_shortfall(monkeypatch):
    def draw(canvas):
        for number, row in enumerate(ROWS + MORE):
            for column, text in enumerate(row):
                canvas.drawString(70 + 120 * column, 820 - 15 * number, text)
        canvas.grid([60, 180, 300, 420], range(831, 725, -15))

    monkeypatch.setattr(ocr, "has_tesseract", lambda: False)
    assert read(report_with(photographed(draw))).shortfalls


def prose(canvas):
    for line in range(5):
        canvas.drawString(70, 810 - 16 * line, "Lake Thun is fed by the river Aare, which leaves it at Thun."[line:])


def test_a_short_scan_with_a_typed_footer_is_a_shortfall(monkeypatch):
    def draw(canvas):
        canvas.drawImage(ImageReader(photographed(prose)), 0, 700, 595, 120)
        canvas.drawString(70, 30, "Survey of lakes")

    monkeypatch.setattr(ocr, "has_tesseract", lambda: False)
    assert read(drawn(draw)).shortfalls[0].startswith("Part of page 1 was not read")


def bar_chart(canvas):
    for number, (name, _, depth) in enumerate(ROWS[1:] + MORE):
        canvas.drawString(70, 810 - 22 * number, name)
        canvas.rect(150, 808 - 22 * number, int(depth), 12, fill=1)
        canvas.drawString(470, 810 - 22 * number, depth)


def line_chart(canvas):
    for number in range(7):
        canvas.drawString(70, 820 - 20 * number, str(300 - 50 * number))
        canvas.drawString(110 + 60 * number, 685, str(2010 + number))
    canvas.lines([(110, 700, 230, 790), (230, 790, 350, 740), (350, 740, 480, 820)])


def logo(canvas):
    canvas.circle(100, 780, 30, fill=1)
    canvas.drawString(160, 785, "Federal Office")
    canvas.drawString(160, 770, "for the Lakes")


@pytest.mark.parametrize("draw", [bar_chart, line_chart, logo, prose, None])
def test_an_illustration_is_no_shortfall(draw, monkeypatch):
    monkeypatch.setattr(ocr, "has_tesseract", lambda: False)
    picture = photographed(draw, 170) if draw else Image.effect_mandelbrot((1487, 425), (-2, -1, 1, 1), 50)
    assert read(report_with(picture)).shortfalls == ()


def test_the_unseen_text_of_an_earlier_ocr_is_marked():
    document = read(drawn(lambda canvas: canvas.drawString(70, 700, "Depth: 217", mode=3)))
    assert (document.text, document.is_ocr(8)) == ("Depth: 217", True)


def three_pages():
    def draw(canvas):
        for word in ("one", "two", "three"):
            canvas.drawString(70, 400, word)
            canvas.showPage()

    return drawn(draw)


def test_a_damaged_page_costs_only_itself():
    body = three_pages()
    kids = body[body.index(b"/Kids") :].split(b"]")[0]
    second = b" ".join(kids.split()[5:8])
    document = read(body.replace(kids, kids.replace(second, b"0 0 R")))
    assert (document.text, document.shortfalls) == ("one\nthree", ("Page 2 was not read: it is damaged.",))
    assert document.page_number(document.text.index("three")) == 3


def test_a_page_whose_layout_breaks_the_reader_costs_only_itself(monkeypatch):
    def breaking(words, rules):
        return [1 / 0] if words[0].text == "two" else []

    monkeypatch.setattr(layout, "ruled_tables", breaking)
    document = read(three_pages())
    assert document.text == "one\nthree"
    assert document.shortfalls == ("Page 2 was not read: it has a layout that could not be made out.",)
