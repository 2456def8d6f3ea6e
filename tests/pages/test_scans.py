"""Pictures of pages, and pages that cannot be read."""

import io
import os
import shutil

import pypdfium2
import pytest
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
