"""Takes each PDF page's words and ruled lines from PDFium, with their places."""

import ctypes
import re
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from searchos_nb.errors import UnreadablePage
from searchos_nb.pages import limits
from searchos_nb.pages.inline import superscript
from searchos_nb.pages.nodes import one_line, visible

_LOCK = threading.Lock()  # PDFium must never be entered by two threads, even for different files
_WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?")  # PDFium marks a hyphen that ends a line with one of these
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi|cmbx|sfbx", re.IGNORECASE)
_MAX_SEGMENTS = 5_000  # more is a drawing, not a table


class Word(NamedTuple):
    """Places are in points from the page's top left corner."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    is_bold: bool
    is_broken: bool = False  # by a hyphen at the end of its line


class Rule(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


class Page(NamedTuple):
    words: list[Word]  # in the order that the file draws them, which is mostly the order of reading
    rules: list[Rule]
    height: float


def read_pages(body: bytes) -> tuple[str, list[Page]]:
    """The file's title and pages."""
    with _LOCK:
        try:
            with closing(pdfium.PdfDocument(body)) as pdf:
                limits.check(len(pdf), limits.MAX_PDF_PAGES, "pages")
                return one_line(pdf.get_metadata_value("Title")), [_read_page(pdf, n) for n in range(len(pdf))]
        except pdfium.PdfiumError as error:
            is_locked = error.err_code == raw.FPDF_ERR_PASSWORD
            cause = "it is a PDF that needs a password" if is_locked else "it is a damaged or incomplete PDF"
            raise UnreadablePage(cause, "bad_reply") from error


def _read_page(pdf: Any, number: int) -> Page:
    with closing(pdf[number]) as page, closing(page.get_textpage()) as text:
        left, bottom, right, top = page.get_bbox()
        upright = {
            0: (1, 0, 0, -1, -left, top),
            90: (0, 1, 1, 0, -bottom, -left),
            180: (-1, 0, 0, 1, right, -bottom),
            270: (0, -1, -1, 0, top, right),
        }
        matrix = pdfium.PdfMatrix(*upright[page.get_rotation()])
        return Page(list(_Characters(text.raw, matrix).words()), _rules(page, matrix), page.get_height())


class _Characters:
    def __init__(self, handle: Any, upright: Any) -> None:
        self._handle = handle
        self._upright = upright
        self._box, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._font = ctypes.create_string_buffer(128)

    def words(self) -> Iterator[Word]:
        count = raw.FPDFText_CountChars(self._handle)
        text = "".join([chr(min(raw.FPDFText_GetUnicode(self._handle, n), 0x10FFFF)) for n in range(count)])
        for match in _WORD.finditer(text):
            yield from self._split(text, *match.span())

    def _split(self, text: str, start: int, end: int) -> Iterator[Word]:
        """PDFium puts no space between some cells, so look for gaps in a word that is too wide."""
        (left, baseline), right, size = self._origin(start), self._right(end - 1), self._size(start)
        if end - start > 1 and (not text[start:end].isascii() or right - left > 0.75 * size * (end - start)):
            for at in range(start + 1, end):
                if self._origin(at)[0] - self._right(at - 1) > 0.6 * size:
                    yield from self._split(text, start, at)
                    yield from self._split(text, at, end)
                    return
        level = end
        while level > start + 1 and text[level - 1] in "0123456789-−" and self._is_raised(level - 1, baseline, size):
            level -= 1  # an exponent or a footnote's mark must not join the number before it
        word = text[start:level] + superscript(text[start:level], text[level:end])
        is_broken = word[-1] in "\x02\ufffe"
        word = word.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")[: -1 if is_broken else None]
        if word := visible(_LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), word)):
            yield Word(word, left, max(left, right), baseline, size, self._is_bold(start), is_broken)

    def _origin(self, index: int) -> tuple[float, float]:
        raw.FPDFText_GetCharOrigin(self._handle, index, self._x, self._y)
        point: tuple[float, float] = self._upright.on_point(self._x.value, self._y.value)
        return point

    def _right(self, index: int) -> float:
        raw.FPDFText_GetLooseCharBox(self._handle, index, box := self._box)
        return float(
            max(self._upright.on_point(box.left, box.bottom)[0], self._upright.on_point(box.right, box.top)[0])
        )

    def _size(self, index: int) -> float:
        raw.FPDFText_GetMatrix(self._handle, index, self._matrix)
        scale = abs(complex(self._matrix.c, self._matrix.d))
        return float(abs(raw.FPDFText_GetFontSize(self._handle, index)) * scale) or 10.0

    def _is_raised(self, index: int, baseline: float, size: float) -> bool:
        return baseline - self._origin(index)[1] > 0.2 * size

    def _is_bold(self, index: int) -> bool:
        length = raw.FPDFText_GetFontInfo(self._handle, index, self._font, len(self._font), None)
        return 0 < length <= len(self._font) and bool(_BOLD.search(self._font.value))


def _rules(page: Any, upright: Any) -> list[Rule]:
    """The level and upright strokes, and the edges of filled boxes."""
    rules: list[Rule] = []
    x, y, count = ctypes.c_float(), ctypes.c_float(), 0
    for path in page.get_objects(filter=[raw.FPDF_PAGEOBJ_PATH], max_depth=1):
        segments = raw.FPDFPath_CountSegments(path.raw)
        if (count := count + segments) > _MAX_SEGMENTS:
            return []
        matrix = path.get_matrix().multiply(upright)
        last = (0.0, 0.0)
        for number in range(segments):
            segment = raw.FPDFPath_GetPathSegment(path.raw, number)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            point = matrix.on_point(x.value, y.value)
            if raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO:
                (left, right), (top, bottom) = sorted((last[0], point[0])), sorted((last[1], point[1]))
                if min(right - left, bottom - top) < 1 and max(right - left, bottom - top) > 4:
                    rules.append(Rule(left, top, right, bottom))
            last = point
    return rules
