"""Looks up elements and their properties in WordprocessingML, and works out how styles make a run look."""

from collections.abc import Iterator
from typing import NamedTuple

from lxml.etree import _Element as Element

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
LEFT_OUT = (f"{W}del", f"{W}moveFrom", "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback")

_OFF = (None, "0", "false", "off")

Properties = dict[str, str]


def outermost(parent: Element, *tags: str) -> Iterator[Element]:
    """Yield the outermost descendants that have one of these tags, leaving out deleted text."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in LEFT_OUT:
            yield from outermost(child, *tags)


def setting(element: Element, group: str, name: str) -> str | None:
    """The value of one of an element's properties: "" if it is set without one, and None if it is not set."""
    for properties in element.iterchildren(W + group):  # which is faster than a path
        for found in properties.iterchildren(W + name):
            return found.get(f"{W}val", "")
    return None


def is_on(element: Element, group: str, name: str) -> bool:
    """Whether one of an element's properties is set, and not to false."""
    return setting(element, group, name) not in _OFF


class Look(NamedTuple):
    """What a run's formatting means for its text."""

    is_shown: bool  # neither hidden nor struck out
    is_bold: bool
    is_raised: bool
    ascii_font: str
    other_font: str


class Styles:
    """A document's styles, by their ids."""

    def __init__(self, root: Element) -> None:
        self._elements = {style.get(f"{W}styleId", ""): style for style in root.iterfind(f"{W}style")}
        self._inherited: dict[str, Properties] = {}

    def name(self, style: str) -> str:
        """A style's name, in lower case."""
        found = self._elements[style].find(f"{W}name") if style in self._elements else None
        return "" if found is None else found.get(f"{W}val", "").lower()

    def look(self, run: Element, paragraph_style: str) -> Look:
        """How a run looks. Its own formatting goes before its style's, and that before its paragraph style's."""
        own = _run_properties(run)
        outer = self._properties(paragraph_style)
        inner = self._properties(own.get("rStyle", ""))
        merged = outer | inner | own

        def is_toggled(name: str) -> bool:
            # Set in both styles, a toggle property is off again (ECMA-376, 17.7.3).
            return own[name] not in _OFF if name in own else (outer.get(name) in _OFF) != (inner.get(name) in _OFF)

        local = inner | own
        lift = local.get("position", "")  # in half points
        is_lifted = lift.isdecimal() and int(lift) > 4 and len("".join(run.itertext(f"{W}t"))) < 4
        return Look(
            is_shown=not (is_toggled("vanish") or is_toggled("strike")) and merged.get("dstrike") in _OFF,
            is_bold=own.get("b") not in _OFF,
            is_raised=is_lifted or local.get("vertAlign") == "superscript",
            ascii_font=merged.get("ascii", ""),
            other_font=merged.get("hAnsi", ""),
        )

    def _properties(self, style: str) -> Properties:
        """A style's run properties, with those of the styles that it is based on."""
        if style not in self._inherited:
            self._inherited[style] = {}  # which ends a circle of styles
            if (element := self._elements.get(style)) is not None:
                base = element.find(f"{W}basedOn")
                inherited = {} if base is None else self._properties(base.get(f"{W}val", ""))
                self._inherited[style] = inherited | _run_properties(element)
        return self._inherited[style]


def _run_properties(element: Element) -> Properties:
    """The values of a run's or a style's own run properties, with its fonts as "ascii" and "hAnsi"."""
    properties: Properties = {}
    for group in element.iterchildren(f"{W}rPr"):
        for child in group:
            properties[str(child.tag).removeprefix(W)] = child.get(f"{W}val", "")
            if child.tag == f"{W}rFonts":
                for script in ("ascii", "hAnsi"):
                    if font := child.get(f"{W}{script}Theme") or child.get(W + script):
                        properties[script] = font
    return properties
