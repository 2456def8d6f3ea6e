"""Cells whose text alone does not say all that their workbook shows, and text that is formatted in parts."""

from collections.abc import Iterable
from typing import NamedTuple

from searchos_nb.pages.block_builder import superscript


class ScaledFigure(str):
    """A whole number that its format shows in thousands or millions. `shown` is the number on that scale."""

    shown: str


class StruckText(str):
    """The text of a cell that is struck out."""


class UnsavedFormula(str):
    """The empty text of a formula that was saved without its result."""


class Run(NamedTuple):
    """A part of a cell's text that has one font."""

    text: str
    is_raised: bool = False
    is_struck: bool = False


def join_runs(runs: Iterable[Run]) -> str:
    """A cell's text, without footnote marks and what is struck out."""
    text = ""
    for run in runs:
        if not run.is_struck:
            text += superscript(text, run.text.strip()) if run.is_raised else run.text
    return text
