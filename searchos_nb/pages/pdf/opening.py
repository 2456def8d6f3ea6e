"""Opens a PDF or a picture as pages of words, with Tesseract for scans where that is installed.

A page that cannot be read says why, and costs no other.
"""

import csv
import io
import os
import shutil
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import groupby, islice
from statistics import fmean, median
from typing import Any, NamedTuple

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image, ImageFilter, ImageOps, ImageSequence

from searchos_nb.errors import UnreadablePage
from searchos_nb.pages import limits
from searchos_nb.pages.nodes import one_line
from searchos_nb.pages.pdf.page import PageFrame, PdfPage, PdfWord
from searchos_nb.pages.pdf.words import read_page

DPI = 300
MAX_PIXELS = 40_000_000

_SECONDS = 120  # for one page
_MIN_CONFIDENCE = 65  # of 100, on average; below it the picture is no text, or is not upright
_MAX_LANGUAGES = 3  # with more installed, each would slow the reading down, so English alone is used
_PLACE = ("left", "top", "width", "height")
_INK = 160  # of 255

_LOCK = threading.Lock()  # PDFium must never be entered by two threads, even for different files
_PAGE_WIDTH = 600  # points; a picture is taken to be as wide as a sheet of paper
_STAMP_WORDS = 15
_MIN_PIXELS = 200  # on its longer side; a smaller picture is an icon
_DRAWN_PIXELS = 1_600  # on the longer side of a page that is drawn for the user


def is_installed() -> bool:
    """Whether Tesseract, the OCR program that reads scans, is on the PATH."""
    return shutil.which("tesseract") is not None


def recognise(picture: Image.Image, number: int, scale: float) -> PdfPage:
    """The words of a grey picture that has `scale` pixels to the point."""
    page = PdfPage(PageFrame(number, picture.width / scale, picture.height / scale, is_ocr=True))
    try:
        words, confidence = _read(picture, page.frame, scale)
        if words and confidence < _MIN_CONFIDENCE and (turn := _turn(picture)):
            picture = picture.rotate(-turn, expand=True)
            page.frame = PageFrame(number, picture.width / scale, picture.height / scale, turn, is_ocr=True)
            words, confidence = _read(picture, page.frame, scale)
    except (OSError, subprocess.SubprocessError):
        page.fault = "is a picture, and Tesseract failed on it"
        return page
    if words and confidence >= _MIN_CONFIDENCE:
        page.words = words
    elif words:
        page.fault = "is a picture in which OCR found no legible text"
    return page


def _read(picture: Image.Image, frame: PageFrame, scale: float) -> tuple[list[PdfWord], float]:
    # As one block (6), since Tesseract's own layout analysis drops cells that stand alone.
    # A slight blur takes the steps out of an enlarged scan, which it would otherwise misread.
    clean = _without_rules(_straightened(picture), scale).filter(ImageFilter.GaussianBlur(1.2))
    table = _run(clean, "--psm", "6", "-l", _languages(), "tsv")
    rows = csv.DictReader(io.StringIO(table), delimiter="\t", quoting=csv.QUOTE_NONE)
    found = [row for row in rows if one_line(row["text"] or "").strip("|_")]
    words = []
    for _, group in groupby(found, lambda row: (row["block_num"], row["par_num"], row["line_num"])):
        line = list(group)
        lefts, tops, widths, heights = ([int(row[key]) / scale for row in line] for key in _PLACE)
        baseline = median(top + height for top, height in zip(tops, heights, strict=True))
        size = max(4.0, (baseline - median(tops)) / 0.72)  # capitals and digits are so high
        for row, left, width in zip(line, lefts, widths, strict=True):
            words.append(PdfWord(one_line(row["text"]), left, left + width, baseline, size, frame))
    usual = median(word.size for word in words) if words else 0
    for word in words:  # measured sizes waver, which would part paragraphs and make headings
        word.size = usual if word.size < 1.35 * usual else word.size
    return words, fmean(float(row["conf"]) for row in found) if found else 0


def _straightened(picture: Image.Image) -> Image.Image:
    """Straighten a skewed scan, by turning it to the small angle at which its lines of ink are sharpest."""
    small = picture.reduce(max(1, picture.width // 600)).point(lambda grey: 255 - grey)

    def sharpness(angle: float) -> float:
        ink = np.asarray(small.rotate(angle, Image.Resampling.BILINEAR), dtype=float).sum(axis=1)
        return float(np.square(np.diff(ink)).sum())

    angle = max((step / 4 for step in sorted(range(-12, 13), key=abs)), key=sharpness)
    return picture.rotate(angle, Image.Resampling.BICUBIC, fillcolor=255) if angle else picture


def _without_rules(picture: Image.Image, scale: float) -> Image.Image:
    """The picture without a table's ruled lines.

    Tesseract takes a table's lines for letters. A line is a thin run of ink that is longer than any letter.
    """
    pixels, length, margin = np.array(picture), int(30 * scale), max(1, int(scale / 2))
    ink = pixels < _INK
    for view, dark in ((pixels, ink), (pixels.T, ink.T)):
        edges = np.diff(dark.astype(np.int8), axis=1, prepend=0, append=0)
        (rows, starts), (_, ends) = np.nonzero(edges == 1), np.nonzero(edges == -1)
        is_long = ends - starts >= length
        for row, start, end in zip(rows[is_long], starts[is_long], ends[is_long], strict=True):
            sides = dark[[max(0, row - 4 * margin), min(len(dark) - 1, row + 4 * margin)], start:end]
            if sides.mean(axis=1).max() < 0.6:  # or it is a dark band, perhaps with light text on it
                view[max(0, row - margin) : row + margin + 1, start:end] = 255
    return Image.fromarray(pixels)


def _turn(picture: Image.Image) -> int:
    """By how many degrees clockwise the picture must be turned, or 0 if that cannot be told."""
    try:
        report = _run(picture, "--psm", "0", "-c", "min_characters_to_try=10")
    except subprocess.CalledProcessError:
        return 0
    return next((int(line.split()[1]) for line in report.splitlines() if line.startswith("Rotate:")), 0)


@cache
def _languages() -> str:
    listed = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True, timeout=_SECONDS, check=True)
    names = [name for name in listed.stdout.splitlines()[1:] if name != "osd"]
    return "+".join(sorted(names, key=lambda name: name != "eng")) if 0 < len(names) <= _MAX_LANGUAGES else "eng"


def _run(picture: Image.Image, *options: str) -> str:
    picture.save(buffer := io.BytesIO(), "PPM")
    done = subprocess.run(
        ["tesseract", "stdin", "stdout", "--dpi", str(DPI), *options],
        input=buffer.getvalue(),
        capture_output=True,
        timeout=_SECONDS,
        check=True,
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # its threads cost more than they save
    )
    return done.stdout.decode(errors="replace")


class PagePicture(NamedTuple):
    """One page of a PDF drawn as a JPEG, with the page's size and the file's number of pages."""

    jpeg: bytes
    width: float  # in points, as a PageBox is
    height: float
    pages: int  # in the whole file


def open_pdf(body: bytes) -> tuple[str, list[PdfPage]]:
    """The file's title and pages."""
    with _opened(body) as pdf:
        with _LOCK:
            limits.check(count := len(pdf), limits.MAX_PDF_PAGES, "pages")
            pdf.init_forms()
            title = _title(pdf)
        pages, scans = [], 0
        for number in range(count):
            try:
                with _LOCK:
                    page = read_page(pdf, number)
                if page.is_scan:
                    page = _read_scan(pdf, page, scans := scans + 1)
            except pdfium.PdfiumError:
                page = PdfPage(PageFrame(number + 1, 0, 0), fault="is damaged")
            pages.append(page)
    return title, pages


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
                elif fault := _why_no_ocr(number):
                    pages.append(PdfPage(PageFrame(number, 0, 0), fault=fault))
                else:
                    grey = _on_white(ImageOps.exif_transpose(picture))
                    pages.append(recognise(grey, number, max(grey.size[0] / _PAGE_WIDTH, 1)))
    except (OSError, ValueError, SyntaxError, TypeError, Image.DecompressionBombError) as error:
        raise UnreadablePage("it is a damaged or incomplete picture", "bad_reply") from error
    return pages


def draw_page(body: bytes, number: int) -> PagePicture:
    """A page of a PDF, counted from 1, to show to the user. Raises UnreadablePage."""
    with _opened(body) as pdf, _LOCK:
        try:
            pdf.init_forms()
            page, pages = pdf[number - 1], len(pdf)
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


def _read_scan(pdf: Any, page: PdfPage, count: int) -> PdfPage:
    """The page by OCR. If that finds less, the words that it has of its own stay."""
    if fault := _why_no_ocr(count):
        page.fault = fault
        return page
    with _LOCK:
        source = pdf[page.frame.number - 1]
        try:
            width, height = source.get_size()
            scale = min(DPI / 72, (MAX_PIXELS / max(1, width * height)) ** 0.5)
            bitmap = source.render(scale=scale, grayscale=True)
            picture = bitmap.to_pil().convert("L")
            bitmap.close()
        finally:
            source.close()
    recognised = recognise(picture, page.frame.number, scale)
    if recognised.word_count > 1.2 * page.word_count:
        return recognised
    if page.word_count < _STAMP_WORDS:  # with more, the picture is a photograph or a chart among the page's text
        page.fault = recognised.fault
    return page


def _why_no_ocr(count: int) -> str:
    if not is_installed():
        return "is a picture; install Tesseract to read it by OCR"
    return (
        f"is a picture past the {limits.MAX_OCR_PAGES} that OCR reads in one file"
        if count > limits.MAX_OCR_PAGES
        else ""
    )


def _on_white(picture: Image.Image) -> Image.Image:
    """Prepare a picture for OCR: put it on white, make it grey, and enlarge it if it is small."""
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    factor = min(3, max(1, 2_000 // max(picture.size)))
    return picture.convert("L").resize((picture.width * factor, picture.height * factor), Image.Resampling.LANCZOS)
