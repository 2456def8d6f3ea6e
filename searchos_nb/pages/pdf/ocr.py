"""Recognises the words in a picture of a page, with the OCR program Tesseract."""

import csv
import io
import os
import shutil
import subprocess
from functools import cache
from itertools import groupby
from statistics import fmean, median

import numpy as np
from PIL import Image, ImageFilter

from searchos_nb.pages import limits
from searchos_nb.pages.nodes import one_line
from searchos_nb.pages.pdf.page import PageFrame, PdfPage, PdfWord

DPI = 300

_TIMEOUT = 120  # for one page
_MIN_CONFIDENCE = 65  # of 100, on average; below it the picture is no text, or is not upright
_MAX_LANGUAGES = 3  # with more installed, each would slow the reading down, so English alone is used
_PLACE = ("left", "top", "width", "height")
_INK = 160  # of 255


def has_tesseract() -> bool:
    """Whether Tesseract, the OCR program that reads scans, is on the PATH."""
    return shutil.which("tesseract") is not None


def why_no_ocr(count: int) -> str:
    """Why a file's `count`th picture cannot be read, as the end of a sentence, or "" if it can."""
    if not has_tesseract():
        return "is a picture; install Tesseract to read it by OCR"
    if count > limits.MAX_OCR_PAGES:
        return f"is a picture past the {limits.MAX_OCR_PAGES} that OCR reads in one file"
    return ""


def prepare_picture(picture: Image.Image) -> Image.Image:
    """Prepare a picture for OCR: put it on white, make it grey, and enlarge it if it is small."""
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    factor = min(3, max(1, 2_000 // max(picture.size)))
    return picture.convert("L").resize((picture.width * factor, picture.height * factor), Image.Resampling.LANCZOS)


def recognise(picture: Image.Image, number: int, scale: float) -> PdfPage:
    """Read the words in a grey picture that has `scale` pixels to the point, turning it upright if need be."""
    page = PdfPage(PageFrame(number, picture.width / scale, picture.height / scale, is_ocr=True))
    try:
        words, confidence = _recognise_words(picture, page.frame, scale)
        if words and confidence < _MIN_CONFIDENCE and (rotation := _detect_rotation(picture)):
            picture = picture.rotate(-rotation, expand=True)
            page.frame = PageFrame(number, picture.width / scale, picture.height / scale, rotation, is_ocr=True)
            words, confidence = _recognise_words(picture, page.frame, scale)
    except (OSError, subprocess.SubprocessError):
        page.fault = "is a picture, and Tesseract failed on it"
        return page
    if words and confidence >= _MIN_CONFIDENCE:
        page.words = words
    elif words:
        page.fault = "is a picture in which OCR found no legible text"
    return page


def _recognise_words(picture: Image.Image, frame: PageFrame, scale: float) -> tuple[list[PdfWord], float]:
    """Run Tesseract on a picture. Gives the words, and its mean confidence in them."""
    # As one block (6), since Tesseract's own layout analysis drops cells that stand alone.
    # A slight blur takes the steps out of an enlarged scan, which it would otherwise misread.
    clean = _erase_rules(deskew(picture), scale).filter(ImageFilter.GaussianBlur(1.2))
    table = _run_tesseract(clean, "--psm", "6", "-l", _languages(), "tsv")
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


def deskew(picture: Image.Image) -> Image.Image:
    """Straighten a skewed scan, by turning it to the small angle at which its lines of ink are sharpest."""
    small = picture.reduce(max(1, picture.width // 600)).point(lambda grey: 255 - grey)

    def sharpness(angle: float) -> float:
        ink = np.asarray(small.rotate(angle, Image.Resampling.BILINEAR), dtype=float).sum(axis=1)
        return float(np.square(np.diff(ink)).sum())

    angle = max((step / 4 for step in sorted(range(-12, 13), key=abs)), key=sharpness)
    return picture.rotate(angle, Image.Resampling.BICUBIC, fillcolor=255) if angle else picture


def _erase_rules(picture: Image.Image, scale: float) -> Image.Image:
    """The picture without a table's ruled lines.

    Tesseract takes a table's lines for letters. A line is a thin run of ink that is longer than any letter.
    """
    pixels = np.array(picture)
    length = int(30 * scale)
    margin = max(1, int(scale / 2))
    ink = pixels < _INK
    for view, dark in ((pixels, ink), (pixels.T, ink.T)):
        for row, start, end in zip(*runs_in_rows(dark, length), strict=True):
            sides = dark[[max(0, row - 4 * margin), min(len(dark) - 1, row + 4 * margin)], start:end]
            if sides.mean(axis=1).max() < 0.6:  # or it is a dark band, perhaps with light text on it
                view[max(0, row - margin) : row + margin + 1, start:end] = 255
    return Image.fromarray(pixels)


def runs_in_rows(pixels: np.ndarray, length: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows, starts and ends of the level runs of true pixels that are at least `length` long."""
    edges = np.diff(pixels.astype(np.int8), axis=1, prepend=0, append=0)
    (rows, starts), (_, ends) = np.nonzero(edges == 1), np.nonzero(edges == -1)
    is_long = ends - starts >= length
    return rows[is_long], starts[is_long], ends[is_long]


def _detect_rotation(picture: Image.Image) -> int:
    """By how many degrees clockwise the picture must be turned, or 0 if that cannot be told."""
    try:
        report = _run_tesseract(picture, "--psm", "0", "-c", "min_characters_to_try=10")
    except subprocess.CalledProcessError:
        return 0
    return next((int(line.split()[1]) for line in report.splitlines() if line.startswith("Rotate:")), 0)


@cache
def _languages() -> str:
    """The languages to read in, in the form that Tesseract takes."""
    listed = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True, timeout=_TIMEOUT, check=True)
    names = [name for name in listed.stdout.splitlines()[1:] if name != "osd"]
    return "+".join(sorted(names, key=lambda name: name != "eng")) if 0 < len(names) <= _MAX_LANGUAGES else "eng"


def _run_tesseract(picture: Image.Image, *options: str) -> str:
    picture.save(buffer := io.BytesIO(), "PPM")
    done = subprocess.run(
        ["tesseract", "stdin", "stdout", "--dpi", str(DPI), *options],
        input=buffer.getvalue(),
        capture_output=True,
        timeout=_TIMEOUT,
        check=True,
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # its threads cost more than they save
    )
    return done.stdout.decode(errors="replace")
