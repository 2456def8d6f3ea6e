"""Takes a PDF page's words from PDFium, each with its place, size and weight."""

import ctypes
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import lru_cache, partial
from itertools import accumulate, groupby, pairwise
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from searchos_nb.pages.block_builder import superscript
from searchos_nb.pages.nodes import visible
from searchos_nb.pages.pdf.forms import add_form_values
from searchos_nb.pages.pdf.page import PageFrame, PdfPage, PdfWord
from searchos_nb.pages.pdf.phrases import RIGHT_TO_LEFT
from searchos_nb.pages.pdf.pictures import is_scan, picture_areas, pictures_of_text
from searchos_nb.pages.pdf.ruled import drawn_rules, take_typed_rules
from searchos_nb.pages.pdf.watermarks import remove_watermarks
from searchos_nb.text.patterns import CURRENCY_SIGN, CURRENCY_SIGNS

# PDFium marks a hyphen that ends a line with \x02 or \ufffe. A run of dots that leads the eye to a figure is no word.
_WORD = re.compile(r"(?:[^\s\x02\ufffe.…]|[.…](?![.…]{3}))+[\x02\ufffe]?|[.…]{4,}")
_LINE = re.compile(r"[^\r\n]+")
_PROSE = re.compile(r"(?:[^\s\x02\ufffe\xad]+ ){7,}\S+")
# Cells, leaders and rules.
_NOT_PROSE = re.compile(
    rf"[\d{CURRENCY_SIGNS}%)—–] [-−–—+({CURRENCY_SIGNS}%)]*[\d ]|[.…] ?[.…]|[-=_]{{5}}|{CURRENCY_SIGN} | [%)]"
)
_MAY_BE_RAISED = re.compile(r"[\d*†‡]\S*(?<![.,;:])|\(\w\w?\)|(?<= )[b-h](?= )")
_DIGITS = re.compile(r"\d(?:.*\d)?")  # from a word's first digit to its last
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_ACCENTS = dict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸˛", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328", strict=True)
)
_LOOSE_ACCENT = re.compile(f"[{''.join(_ACCENTS)}]")
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi|cmbx|sfbx", re.IGNORECASE)
_UNMAPPED = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\ufffd\ue000-\uefff]")
_MAX_FAINT_INK = 0.55  # of black
_MIN_RISE = 0.15  # of the font's size, from which on a character is a superscript
_MAX_TILT = 5  # degrees, within which text counts as level
_LAM = "\u0644"  # it shares one glyph, and so one place, with an alef that follows it
_SAMPLE = 40  # characters that show which way a page's text runs
_MAX_TWINS = 50  # earlier words with the same text, of which a word may be the overprint
_MAX_WRAPPED = 500  # objects; an opaque group with more is a drawing, and is not searched for a watermark


def read_page(pdf: Any, number: int) -> PdfPage:
    """Read the words, ruled lines and form values of a page, counted from 0, and note what needs OCR."""
    with closing(pdf[number]) as source, closing(source.get_textpage()) as text:
        count = raw.FPDFText_CountChars(text.raw)
        direction = _main_direction(text.raw, count) if count > 0 else source.get_rotation()
        left, bottom, right, top = source.get_bbox()
        matrices = {  # from the file's coordinates to points from the top left, with the text upright
            0: (1, 0, 0, -1, -left, top),
            90: (0, 1, 1, 0, -bottom, -left),
            180: (-1, 0, 0, 1, right, -bottom),
            270: (0, -1, -1, 0, top, right),
        }
        to_upright = pdfium.PdfMatrix(*matrices[direction])
        width, height = (top - bottom, right - left) if direction % 180 else (right - left, top - bottom)
        rotation = (direction - source.get_rotation()) % 360
        page = PdfPage(
            PageFrame(number + 1, width, height, rotation, is_ocr=count > 0 and _is_invisible(text.raw, count))
        )
        characters = _characters(text.raw, count)
        if 3 * len(_UNMAPPED.findall(characters)) > count:  # its fonts do not say which letters they draw
            page.is_scan = True
            return page
        objects = _objects_by_type(source)
        opacities = dict(_text_opacities(objects[raw.FPDF_PAGEOBJ_FORM]))
        _WordReader(text.raw, to_upright, page, direction, opacities).read(_join_accents(text.raw, characters))
        page.words = _without_overprints(page.words)
        remove_watermarks(page)
        page.rules = drawn_rules(objects[raw.FPDF_PAGEOBJ_PATH], to_upright)
        take_typed_rules(page)
        add_form_values(pdf, source, to_upright, page)
        if not page.frame.is_ocr:
            areas = picture_areas([*objects[raw.FPDF_PAGEOBJ_IMAGE], *objects[raw.FPDF_PAGEOBJ_FORM]], to_upright)
            page.is_scan = is_scan(source, page, areas)
            page.pictures = [] if page.is_scan else list(pictures_of_text(source, page, areas))
        return page


def _without_overprints(words: list[PdfWord]) -> list[PdfWord]:
    """The words, each once where a program draws it again a hair away, to make it bold or give it a shadow."""
    kept: list[PdfWord] = []
    by_text: defaultdict[str, list[PdfWord]] = defaultdict(list)
    for word in words:
        earlier = by_text[word.text][-_MAX_TWINS:]
        if all(abs(one.left - word.left) + abs(one.baseline - word.baseline) > 0.1 * word.size for one in earlier):
            kept.append(word)
            by_text[word.text].append(word)
    return kept


def _objects_by_type(source: Any) -> defaultdict[int, list[Any]]:
    objects = defaultdict(list)
    for number in range(raw.FPDFPage_CountObjects(source.raw)):
        found = raw.FPDFPage_GetObject(source.raw, number)
        objects[raw.FPDFPageObj_GetType(found)].append(found)
    return objects


def _text_opacities(groups: list[Any], outer: float = 1) -> Iterator[tuple[bytes, float]]:
    """Yield the address of each text object in a translucent group (a form XObject), with the group's opacity.

    Browsers and stamping tools fade a watermark in this way, while the text's own colour stays black.
    """
    colour = [ctypes.c_uint() for _ in range(4)]
    for group in groups:
        opacity = outer * (colour[3].value / 255 if raw.FPDFPageObj_GetFillColor(group, *colour) else 1)
        count = raw.FPDFFormObj_CountObjects(group)
        if opacity == 1 and count > _MAX_WRAPPED:
            continue
        for inner in map(partial(raw.FPDFFormObj_GetObject, group), range(count)):
            kind = raw.FPDFPageObj_GetType(inner)
            if kind == raw.FPDF_PAGEOBJ_FORM:
                yield from _text_opacities([inner], opacity)
            elif kind == raw.FPDF_PAGEOBJ_TEXT:
                yield bytes(inner), opacity


def _characters(handle: Any, count: int) -> str:
    """The page's text, with one character for each of PDFium's indices."""
    buffer = (ctypes.c_ushort * (max(count, 0) + 1))()
    if raw.FPDFText_GetText(handle, 0, count, buffer) == count + 1:
        return "".join(map(chr, buffer[:count]))
    # The quick call leaves out the characters that it has no code for.
    return "".join([chr(min(raw.FPDFText_GetUnicode(handle, n), 0x10FFFF)) for n in range(count)])


def _join_accents(handle: Any, text: str) -> str:
    """The text with each accent that is drawn over a letter, as TeX draws them, made one with that letter.

    A tab takes the accent's place, so that offsets stay PDFium's. Words that touch are joined again later.
    """
    if not _LOOSE_ACCENT.search(text):
        return text
    characters = list(text)
    box = raw.FS_RECTF()
    for accent in _LOOSE_ACCENT.finditer(text):
        # This box is as tall as the line, so its middle is in the letter, wherever in the text the accent comes.
        raw.FPDFText_GetLooseCharBox(handle, accent.start(), box)
        at = raw.FPDFText_GetCharIndexAtPos(handle, (box.left + box.right) / 2, (box.top + box.bottom) / 2, 0, 0)
        if at >= 0 and text[at].isalpha():
            joined = unicodedata.normalize("NFC", text[at].replace("ı", "i") + _ACCENTS[accent[0]])
            if len(joined) == 1:
                characters[at] = joined
                characters[accent.start()] = "\t"
    return "".join(characters)


def _main_direction(handle: Any, count: int) -> int:
    """The direction in which most of the page's text runs, in degrees counter-clockwise."""
    matrix = raw.FS_MATRIX()
    seen = Counter[int]()
    for index in range(0, count, max(1, count // _SAMPLE)):
        if not raw.FPDFText_IsGenerated(handle, index) and raw.FPDFText_GetMatrix(handle, index, matrix):
            angle = math.degrees(math.atan2(matrix.b, matrix.a))
            if abs((angle + 45) % 90 - 45) < _MAX_TILT:
                seen[round(angle / 90) % 4 * 90] += 1
    return max(seen, key=seen.__getitem__, default=0)


def _is_invisible(handle: Any, count: int) -> bool:
    """Whether the text is the unseen layer that OCR leaves on a scan."""
    middle = range(count // 2, min(count, count // 2 + 4))
    objects = filter(None, (raw.FPDFText_GetTextObject(handle, index) for index in middle))
    return any(raw.FPDFTextObj_GetTextRenderMode(one) == raw.FPDF_TEXTRENDERMODE_INVISIBLE for one in objects)


class _Style(NamedTuple):
    size: float
    angle: float  # to the page's text
    is_bold: bool
    is_faint: bool
    font: bytes  # its name, so that each font has its own widths of letters


class _Letter(NamedTuple):
    """A character of a right-to-left line. Letters sort from left to right."""

    left: float
    is_lam: bool
    right: float
    baseline: float
    at: int  # PDFium's index of it


class _WordReader:
    """Adds a page's words to it. `text` is always the page's characters, so that an offset is PDFium's index."""

    def __init__(
        self, handle: Any, to_upright: Any, page: PdfPage, direction: int, opacities: dict[bytes, float]
    ) -> None:
        self._handle = handle
        self._opacities = opacities
        self._upright: tuple[float, ...] = to_upright.get()
        self._page = page
        self._direction = direction
        self._box, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        # ctypes would otherwise make these anew for each call, of which there are several for each word.
        self._to_x, self._to_y, self._to_box, self._to_matrix = map(
            ctypes.pointer, (self._x, self._y, self._box, self._matrix)
        )
        self._ink = [ctypes.c_double() for _ in range(4)]
        self._colour = [ctypes.c_uint() for _ in range(4)]
        self._font = ctypes.create_string_buffer(128)
        self._styles: dict[bytes, _Style] = {}
        self._widths: defaultdict[_Style, dict[str, float]] = defaultdict(lambda: {" ": 0})
        self._last_angle = 0.0

    def read(self, text: str) -> None:
        for start, end in self._lines(text):
            if RIGHT_TO_LEFT.search(text, start, end) and abs(self._style(start).angle) < _MAX_TILT:
                self._page.words += self._right_to_left_words(text, start, end)
                continue
            if (prose := _PROSE.search(text, start, end)) and (whole := self._prose_line(text, *prose.span())):
                self._read_words(text, start, prose.start())
                self._page.words.append(whole)
                start = prose.end()
                self._last_angle = 0
            self._read_words(text, start, end)

    def _lines(self, text: str) -> list[tuple[int, int]]:
        """PDFium's lines. Where text runs from right to left it breaks one into pieces, which are joined again."""
        lines = [line.span() for line in _LINE.finditer(text)]
        if not RIGHT_TO_LEFT.search(text):
            return lines
        levels = groupby(lines, lambda line: round(self._origin(line[0])[1]))
        return [(pieces[0][0], pieces[-1][1]) for pieces in (list(group) for _, group in levels)]

    def _right_to_left_words(self, text: str, start: int, end: int) -> Iterator[PdfWord]:
        """Yield the words of an Arabic or Hebrew line by its letters' places, since PDFium often misorders them."""
        letters = []
        for at in range(start, end):
            x, y = self._origin(at)
            right = self._bounds(at)[2]
            if not text[at].isspace() or (right - x > 0.5 and not raw.FPDFText_IsGenerated(self._handle, at)):
                letters.append(_Letter(round(x, 1), text[at] == _LAM, right, y, at))
        runs: list[list[_Letter]] = []
        edge = -math.inf
        for letter in sorted(letters):
            x, _, right, y, at = letter
            if text[at].isspace():
                edge = -math.inf
                continue
            size = self._style(at).size
            if x - edge > 0.2 * size or abs(y - runs[-1][0].baseline) > 0.6 * size:
                runs.append([])
            runs[-1].append(letter)
            edge = max(edge, right)
        for run in runs:
            (left, _, _, baseline, at) = run[0]
            right = max(letter.right for letter in run)
            style = self._style(at)
            word = _clean_word(_in_reading_order("".join(text[letter.at] for letter in run)))
            if word:
                frame = self._page.frame
                right = max(left, right)
                yield PdfWord(word, left, right, baseline, style.size, frame, style.is_bold, is_faint=style.is_faint)

    def _prose_line(self, text: str, start: int, end: int) -> PdfWord | None:
        """A line of prose as one word, if it is level and evenly spaced.

        Asking PDFium for every word's place would take most of a long file's time. So a few letters are compared with
        the places that the widths of those before them predict. A column's gap or a raised mark would move them.
        """
        line = text[start:end]
        style = self._style(start)
        if abs(style.angle) >= _MAX_TILT or _NOT_PROSE.search(line) or not line.isprintable():
            return None
        if self._style(end - 1) != style or line.index(" ") * 4 > len(line):
            return None
        widths = self._widths[style]
        for letter in set(line) - widths.keys():
            left, _, right, _ = self._bounds(start + line.index(letter))
            widths[letter] = right - left
        offsets = [0, *accumulate(map(widths.__getitem__, line))]
        left, baseline = self._origin(start)
        right = self._bounds(end - 1)[2]
        space = (right - left - offsets[-1]) / line.count(" ")
        if not 0.15 * style.size < space < 0.7 * style.size:
            return None
        quarters = [line.rfind(" ", 0, len(line) * n // 4) + 1 for n in (1, 2, 3)]
        for at in (*quarters, *(mark.end() - 1 for mark in _MAY_BE_RAISED.finditer(line)), len(line) - 1):
            x, y = self._origin(start + at)[0], self._level(text, start + at)
            expected = left + offsets[at] + space * line.count(" ", 0, at)
            if abs(x - expected) > 0.25 * style.size or abs(y - baseline) > 0.1 * style.size:
                return None
        frame = self._page.frame
        words = line if line.isascii() else " ".join(map(_clean_word, line.split()))
        return PdfWord(words, left, right, baseline, style.size, frame, style.is_bold, is_faint=style.is_faint)

    def _read_words(self, text: str, first: int, last: int) -> None:
        """Add the words between two offsets, one by one."""
        page = self._page
        for match in _WORD.finditer(text, first, last):
            start, end = match.span()
            size, angle, is_bold, is_faint, _ = style = self._style(start)
            if abs(angle) < _MAX_TILT:
                page.words += self._split(text, start, end, style)
            elif word := _clean_word(match[0]):
                boxes = [self._bounds(start), self._bounds(end - 1)]
                left, top = min(box[0] for box in boxes), min(box[1] for box in boxes)
                right = max(box[2] for box in boxes)
                bottom = max(box[3] for box in boxes)
                rotated = PdfWord(word, left, right, bottom, size, page.frame, is_bold, rise=bottom - top)
                rotated.is_faint = is_faint
                self._add_rotated(rotated, angle, goes_on=abs(angle - self._last_angle) < 1)
            self._last_angle = angle

    def _add_rotated(self, word: PdfWord, angle: float, goes_on: bool) -> None:
        """Add a word that is not level to the page.

        Words on their side, as in a narrow column's header, are one word. Large slanted ones are a watermark.
        """
        is_watermark = abs(abs(angle) - 90) > _MAX_TILT and word.size > 14
        found = self._page.watermarks if is_watermark else self._page.words
        last = found[-1] if found and goes_on else None
        if last and (is_watermark or abs(last.centre - word.centre) < word.size / 2):
            top = min(last.baseline - last.rise, word.baseline - word.rise)
            bottom = max(last.baseline, word.baseline)
            left = min(last.left, word.left)
            right = max(last.right, word.right)
            # PDFium takes each piece of a word that runs down the page for a line.
            touches = not is_watermark and bottom - top - last.rise - word.rise < 0.12 * word.size
            text = f"{last.text}{'' if touches else ' '}{word.text}"
            found[-1] = replace(last, text=text, left=left, right=right, baseline=bottom, rise=bottom - top)
        else:
            found.append(word)

    def _split(self, text: str, start: int, end: int, style: _Style) -> Iterator[PdfWord]:
        """The words in a run of characters, with their places.

        PDFium puts no space between some cells, so look for gaps in a word that is too wide.
        """
        word = text[start:end]
        size = style.size
        left, baseline = self._origin(start)
        (_, top, right, bottom) = self._bounds(end - 1)
        is_ascii = word.isascii()
        ends_large = bottom - top > 2 * size
        if end - start > 1 and (ends_large or not is_ascii or not 0 < right - left < 0.75 * size * (end - start)):
            for at in range(start + 1, end):
                x, y = self._origin(at)
                is_apart = x - self._bounds(at - 1)[2] > 0.6 * size or abs(y - baseline) > 0.9 * size
                if is_apart or (ends_large and self._style(at).size > 1.5 * size):
                    yield from self._split(text, start, at, style)
                    yield from self._split(text, at, end, self._style(at))
                    return
        if bottom < baseline or self._is_uneven(text, start, end, baseline, size):
            main = max(range(start, end), key=lambda at: self._style(at).size)
            baseline, size = self._origin(main)[1], self._style(main).size
            levels = groupby(range(start, end), lambda at: baseline - self._level(text, at) > _MIN_RISE * size)
            runs = [(is_raised, "".join(text[at] for at in run)) for is_raised, run in levels]
            is_raised, first = runs[0]
            if len(runs) == 1:
                baseline = self._level(text, main)
            elif is_raised and first[-1].isdecimal():  # what it means depends on the word before, so it stands alone
                yield from self._split(text, start, at := start + len(first), style)
                yield from self._split(text, at, end, self._style(at))
                return
            word = _with_superscripts(runs, following=text[end : end + 2])
        is_hyphenated = word.endswith(("\x02", "\ufffe", "\xad"))
        if not (is_ascii and word.isprintable()):
            word = _clean_word(word[:-1] if is_hyphenated else word)
        if word:
            found = PdfWord(
                word, left, max(left, right), baseline, size, self._page.frame, style.is_bold, is_hyphenated
            )
            found.is_faint = style.is_faint
            found.has_space = word[-1].isdigit() and raw.FPDFText_IsGenerated(self._handle, end) == 0
            yield found

    def _is_uneven(self, text: str, start: int, end: int, baseline: float, size: float) -> bool:
        """Whether a word may have a superscript. To save time, only its outer digits or its last letter are seen."""
        if digits := _DIGITS.search(text, start, end):
            ends = {digits.start(), digits.end() - 1}
            if any(abs(baseline - self._ink_span(at)[1]) > _MIN_RISE * size for at in ends):
                return True
        return text[end - 1].isalpha() and baseline - self._ink_span(end - 1)[1] > _MIN_RISE * size

    def _level(self, text: str, index: int) -> float:
        """The height at which a character stands.

        That is its baseline, unless the font has a superscript glyph for it, which floats above the baseline.
        """
        baseline = self._origin(index)[1]
        character = text[index]
        is_sign = character in "+-−"
        if not (is_sign or (character.isascii() and character.isalnum()) or character in "(),"):
            return baseline
        top, bottom = self._ink_span(index)
        size = self._style(index).size
        lift = baseline - bottom
        floats = lift > 0.45 * size if is_sign else lift > max(_MIN_RISE * size, (bottom - top) / 2)
        return bottom if floats and top < bottom else baseline

    def _ink_span(self, index: int) -> tuple[float, float]:
        """The top and bottom of a character's own shape. Its `_bounds` are as tall as the line."""
        left, right, bottom, top = self._ink
        raw.FPDFText_GetCharBox(self._handle, index, left, right, bottom, top)
        _, b, _, d, _, f = self._upright
        one, other = b * left.value + d * top.value + f, b * right.value + d * bottom.value + f
        return (one, other) if one < other else (other, one)

    def _origin(self, index: int) -> tuple[float, float]:
        """Where a character starts on its baseline."""
        raw.FPDFText_GetCharOrigin(self._handle, index, self._to_x, self._to_y)
        a, b, c, d, e, f = self._upright
        x, y = self._x.value, self._y.value
        return a * x + c * y + e, b * x + d * y + f

    def _bounds(self, index: int) -> tuple[float, float, float, float]:
        """A character's left, top, right and bottom edges."""
        raw.FPDFText_GetLooseCharBox(self._handle, index, self._to_box)
        box, (a, b, c, d, e, f) = self._box, self._upright
        left = a * box.left + c * box.bottom + e
        right = a * box.right + c * box.top + e
        top = b * box.right + d * box.top + f
        bottom = b * box.left + d * box.bottom + f
        if left > right:
            left, right = right, left
        return (left, top, right, bottom) if top < bottom else (left, bottom, right, top)

    def _style(self, index: int) -> _Style:
        """A character's style. One text object has one style."""
        text_object = raw.FPDFText_GetTextObject(self._handle, index)
        if (key := bytes(text_object)) not in self._styles or not text_object:  # the bytes are its address
            raw.FPDFText_GetMatrix(self._handle, index, self._to_matrix)
            matrix = self._matrix
            size = abs(raw.FPDFText_GetFontSize(self._handle, index)) * math.hypot(matrix.c, matrix.d)
            angle = (math.degrees(math.atan2(matrix.b, matrix.a)) - self._direction + 180) % 360 - 180
            length = raw.FPDFText_GetFontInfo(self._handle, index, self._font, len(self._font), None)
            font = self._font.value if 0 < length <= len(self._font) else b""
            raw.FPDFText_GetFillColor(self._handle, index, *self._colour)
            red, green, blue, alpha = self._colour
            opacity = min(alpha.value / 255, self._opacities.get(key, 1))
            ink = (1 - (red.value + green.value + blue.value) / 765) * opacity
            is_faint = ink < _MAX_FAINT_INK or _MAX_TILT < abs(angle) % 90 < 90 - _MAX_TILT
            self._styles[key] = _Style(size if 0 < size < 10_000 else 10.0, angle, _is_bold(font), is_faint, font)
        return self._styles[key]


@lru_cache(maxsize=256)
def _is_bold(font_name: bytes) -> bool:
    return bool(_BOLD.search(font_name))


def _with_superscripts(runs: list[tuple[bool, str]], following: str) -> str:
    """A word from its raised and level runs. An exponent, cents or a footnote's mark must not join a number."""
    word = runs[0][1]
    for (is_raised, run), (_, after) in pairwise([*runs[1:], (False, following)]):
        word += superscript(word, run, after) if is_raised else run
    return word.replace("()", "") if len(runs) > 2 else word  # a mark's brackets may stand on the line


def _in_reading_order(drawn: str) -> str:
    """A word whose letters are given from left to right. Figures and Latin letters in it keep their direction."""
    if not RIGHT_TO_LEFT.search(drawn):
        return drawn
    word = "".join(reversed(re.findall(r"[A-Za-z\d]+(?:[.,:/٫٬][A-Za-z\d]+)*|.", drawn)))
    # A file may name a bracket by its shape or by its meaning.
    word = re.sub(r"^[()]", "(", re.sub(r"[()](?=\W*$)", ")", word))
    return unicodedata.normalize("NFKC", word)


def _clean_word(word: str) -> str:
    """A word with its ligatures spelt out, and without invisible characters."""
    word = word.replace("\xad", "-")  # a soft hyphen that is drawn is a hyphen
    word = word.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    return "".join(visible(_LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), word)).split())
