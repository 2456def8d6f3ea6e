"""A PDF's page as words, ruled lines and watermarks, before it is arranged into paragraphs and tables.

Places are in points from the page's top left corner, with the page turned so that its text is upright.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from searchos_nb.pages.document import PageBox


class PageFrame(NamedTuple):
    """A page's number and size, and how it must be turned for its text to be upright."""

    number: int
    width: float
    height: float
    rotation: int = 0  # degrees by which the page must be turned clockwise to read it
    is_ocr: bool = False

    def shown(self, left: float, top: float, right: float, bottom: float) -> PageBox:
        """Convert a box from the upright text's coordinates to those of the page as it is shown."""
        width, height = self.width, self.height
        if self.rotation == 90:
            left, top, right, bottom = top, width - right, bottom, width - left
        elif self.rotation == 180:
            left, top, right, bottom = width - right, height - bottom, width - left, height - top
        elif self.rotation == 270:
            left, top, right, bottom = height - bottom, left, height - top, right
        return PageBox(self.number, round(left, 1), round(top, 1), round(right, 1), round(bottom, 1))


@dataclass(slots=True, eq=False)
class PdfWord:
    """A word, or the phrase or line that several make."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    frame: PageFrame
    is_bold: bool = False
    is_hyphenated: bool = False  # by a hyphen at the end of its line
    follows_dots: bool = False  # a row of dots leads to it
    parts: tuple["PdfWord", ...] = ()  # the words of a phrase
    rise: float = 0  # how far above its baseline a word reaches that is set on its side
    has_space: bool = True  # after a figure: the file has a space there, and not only a gap
    is_faint: bool = False  # pale or slanted, as a watermark is
    is_field: bool = False  # a label with its value, which is a line to itself whatever stands beside it

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def box(self) -> PageBox:
        top = self.baseline - (self.rise or 0.85 * self.size)
        return self.frame.shown(self.left, top, self.right, self.baseline + 0.25 * self.size)


class RuledLine(NamedTuple):
    """A horizontal or vertical line on a page, such as a table's border."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def is_vertical(self) -> bool:
        return self.right - self.left < 1


class Area(NamedTuple):
    """The part of a page that a picture or a form's field takes."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top


@dataclass(slots=True)
class PdfPage:
    """The words and ruled lines on one page, before they are arranged into paragraphs and tables."""

    frame: PageFrame
    words: list[PdfWord] = field(default_factory=list)  # in the order that the file draws them, mostly that of reading
    rules: list[RuledLine] = field(default_factory=list)
    watermarks: list[PdfWord] = field(default_factory=list)  # taken out of `words`
    is_scan: bool = False  # its content is in a picture
    pictures: list[Area] = field(default_factory=list)  # of text or tables, on a page that is no scan
    fault: str = ""  # why it, or one of its `pictures`, is not read, as the end of a sentence

    @property
    def word_count(self) -> int:
        return sum(word.text.count(" ") + 1 for word in self.words)
