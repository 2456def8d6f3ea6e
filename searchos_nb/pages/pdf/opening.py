"""Opens a PDF or a picture as pages of words, and draws a PDF's page for the user.

A page that cannot be read records why, and the others are still read.
"""

import io
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image, ImageOps, ImageSequence

from searchos_nb.errors import UnreadablePage
from searchos_nb.pages import limits
from searchos_nb.pages.nodes import one_line
from searchos_nb.pages.pdf.forms import read_string
from searchos_nb.pages.pdf.ocr import DPI, prepare_picture, recognise, why_no_ocr
from searchos_nb.pages.pdf.page import Area, PageFrame, PdfPage
from searchos_nb.pages.pdf.pictures import MAX_PIXELS, MAX_STAMP_WORDS, draw_area, scale_for
from searchos_nb.pages.pdf.words import read_page

_LOCK = threading.Lock()  # PDFium must never be entered by two threads, even for different files
_PAGE_WIDTH = 600  # points; a picture is taken to be as wide as a sheet of paper
_MIN_PIXELS = 200  # on its longer side; a smaller picture is an icon
_DRAWN_PIXELS = 1_600  # on the longer side of a page that is drawn for the user


class PagePicture(NamedTuple):
    """One page of a PDF drawn as a JPEG, with the page's size and the file's number of pages."""

    jpeg: bytes
    width: float  # in points, as a PageBox is
    height: float
    pages: int  # in the whole file


def open_pdf(body: bytes) -> tuple[str, str, list[PdfPage]]:
    """The file's title, the language that it declares, and its pages."""
    with _opened(body) as pdf:
        with _LOCK:
            limits.check(count := len(pdf), limits.MAX_PDF_PAGES, "pages")
            pdf.init_forms()
            title, language = _title(pdf), _language(pdf)
        pages = []
        scans = 0
        for number in range(count):
            try:
                with _LOCK:
                    page = read_page(pdf, number)
                if page.is_scan:
                    page = _read_scan(pdf, page, scans := scans + 1)
                for area in page.pictures:
                    _read_picture(pdf, page, area, scans := scans + 1)
            except pdfium.PdfiumError:
                page = PdfPage(PageFrame(number + 1, 0, 0), fault="is damaged")
            pages.append(page)
    return title, language, pages


def open_image(body: bytes) -> list[PdfPage]:
    """Recognise the words in a PNG, JPEG or TIFF file by OCR, with a page for each picture in it."""
    pages = []
    try:
        with Image.open(io.BytesIO(body), formats=["PNG", "JPEG", "TIFF"]) as file:
            frames = ImageSequence.Iterator(file) if file.format == "TIFF" else [file]
            for number, picture in enumerate(islice(frames, limits.MAX_PDF_PAGES), 1):
                limits.check(picture.width * picture.height, MAX_PIXELS, "pixels")
                if max(picture.size) < _MIN_PIXELS:
                    pages.append(PdfPage(PageFrame(number, 0, 0)))
                elif fault := why_no_ocr(number):
                    pages.append(PdfPage(PageFrame(number, 0, 0), fault=fault))
                else:
                    grey = prepare_picture(ImageOps.exif_transpose(picture))
                    pages.append(recognise(grey, number, max(grey.size[0] / _PAGE_WIDTH, 1)))
    except (OSError, ValueError, SyntaxError, TypeError, Image.DecompressionBombError) as error:
        raise UnreadablePage("it is a damaged or incomplete picture", "bad_reply") from error
    return pages


def draw_page(body: bytes, number: int) -> PagePicture:
    """A page of a PDF, counted from 1, to show to the user. Raises UnreadablePage."""
    with _opened(body) as pdf, _LOCK:
        try:
            pdf.init_forms()
            page = pdf[number - 1]
            pages = len(pdf)
            width, height = page.get_size()
            bitmap = page.render(scale=_DRAWN_PIXELS / max(width, height, 1))
            image = bitmap.to_pil().convert("RGB")
            bitmap.close()
            page.close()
        except pdfium.PdfiumError as error:
            raise UnreadablePage(f"its page {number} is damaged", "bad_reply") from error
    image.save(file := io.BytesIO(), "JPEG", quality=80)
    return PagePicture(file.getvalue(), width, height, pages)


@contextmanager
def _opened(body: bytes) -> Iterator[Any]:
    try:
        with _LOCK:
            pdf = pdfium.PdfDocument(body)
    except pdfium.PdfiumError as error:
        is_locked = error.err_code == raw.FPDF_ERR_PASSWORD
        cause = "it is a PDF that needs a password" if is_locked else "it is a damaged or incomplete PDF"
        raise UnreadablePage(cause, "bad_reply") from error
    try:
        yield pdf
    finally:
        with _LOCK:
            pdf.close()


def _title(pdf: Any) -> str:
    try:
        return one_line(pdf.get_metadata_value("Title"))
    except UnicodeDecodeError:
        return ""


def _language(pdf: Any) -> str:
    get_language = getattr(raw, "FPDFCatalog_GetLanguage", None)  # older releases of PDFium lack it
    return read_string(partial(get_language, pdf.raw)) if get_language else ""


def _read_scan(pdf: Any, page: PdfPage, count: int) -> PdfPage:
    """Read a scanned page by OCR. If that finds little more than the page's own words, those are kept."""
    if fault := why_no_ocr(count):
        page.fault = fault
        return page
    with _LOCK:
        source = pdf[page.frame.number - 1]
        try:
            width, height = source.get_size()
            scale = scale_for(width, height, DPI / 72)
            bitmap = source.render(scale=scale, grayscale=True)
            picture = bitmap.to_pil().convert("L")
            bitmap.close()
        finally:
            source.close()
    recognised = recognise(picture, page.frame.number, scale)
    if recognised.word_count > 1.2 * page.word_count:
        return recognised
    if page.word_count < MAX_STAMP_WORDS:  # with more, the picture is a photograph or a chart among the page's text
        page.fault = recognised.fault
    return page


def _read_picture(pdf: Any, page: PdfPage, area: Area, count: int) -> None:
    """Read a picture of text by OCR, and put its words among the page's own."""
    if fault := why_no_ocr(count):
        page.fault = fault
        return
    scale = scale_for(area.width, area.height, DPI / 72)
    with _LOCK, closing(pdf[page.frame.number - 1]) as source:
        picture = draw_area(source, page, area, scale)
    recognised = recognise(picture, page.frame.number, scale)
    page.fault = page.fault or recognised.fault
    frame = page.frame._replace(is_ocr=True)
    above = [n for n, word in enumerate(page.words, 1) if word.baseline < area.top and word.left < area.right]
    at = max(above, key=lambda n: (round(page.words[n - 1].baseline), n), default=0)
    page.words[at:at] = [
        replace(w, left=w.left + area.left, right=w.right + area.left, baseline=w.baseline + area.top, frame=frame)
        for w in recognised.words
    ]
