"""Turns the characters of symbol fonts into Unicode. In the font Symbol, "m" is drawn as "µ"."""

import re

UNKNOWN = "\ufffd"
PICTURE = "\ufffc"  # holds the place of an unknown picture, until `settle_pictures` has seen what is around it

_PRIVATE_START = 0xF000  # a symbol font's 256 characters are also found from here on
PRIVATE_CHARACTER = re.compile("[\uf020-\uf0ff]")

# Adobe's Symbol encoding, without the pieces that tall brackets are built from.
_SYMBOL_ROWS = {
    0x20: " !∀#∃%&∋()*+,−./0123456789:;<=>?",
    0x40: "≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
    0x60: "‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}~",
    0xA0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵",
    0xC0: "ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓",
    0xE0: "◊⟨®©™∑",
    0xF1: "⟩∫",
}
# Of the picture fonts, only what answers, points or rates, and bullets. A telephone or an envelope says nothing.
_PICTURE_FONTS = {
    "wingdings": {
        "✓": b"\xfc", "✗": b"\xfb", "☑": b"\xfe", "☒": b"\x78\xfd", "☐": b"\x6f\x70\x71\x72\xa8", "★": b"\xab",
        "←": b"\xdf\xe7", "→": b"\xe0\xe8", "↑": b"\xe1\xe9", "↓": b"\xe2\xea", "●": b"\x6c", "○": b"\xa1",
        "•": b"\x76\x9e\x9f\xa7\xd8", "☺": b"\x4a", "☹": b"\x4c", "": b"\x28\x29\x2a",
    },
    "wingdings 2": {"✓": b"\x50", "✗": b"\x4f", "☑": b"\x52", "☒": b"\x51\x53\x54", "☐": b"\xa3", "": b"\x27"},
    "wingdings 3": {"▲": b"\x70", "▼": b"\x71"},
    "webdings": {"✓": b"\x61", "✗": b"\x72", "☐": b"\x63", "▲": b"\x35", "▼": b"\x36"},
}  # fmt: skip
_FONTS = {
    "symbol": {code: sign for start, row in _SYMBOL_ROWS.items() for code, sign in enumerate(row, start)},
    **{
        font: {0x20: " "} | {code: sign for sign, codes in signs.items() for code in codes}
        for font, signs in _PICTURE_FONTS.items()
    },
}


def as_drawn(text: str, font: str) -> str:
    """The text that a font shows for these characters."""
    font = font.lower()
    if font not in _FONTS:
        return text if text.isascii() else PRIVATE_CHARACTER.sub(UNKNOWN, text)
    return "".join(character if character.isspace() else symbol(ord(character), font) for character in text)


def symbol(code: int, font: str) -> str:
    """The character at a code of a font, or UNKNOWN or PICTURE if that is not known."""
    font = font.lower()
    if _PRIVATE_START <= code <= _PRIVATE_START + 0xFF:
        code -= _PRIVATE_START
    elif code > 0xFF or (code >= 0xA0 and font not in _FONTS):
        return chr(code)
    return _FONTS.get(font, {}).get(code, PICTURE if font in _PICTURE_FONTS else UNKNOWN)


def settle_pictures(pieces: list[str]) -> list[str]:
    """A paragraph's pieces of text without unknown pictures. One beside a figure may be its sign, so it is UNKNOWN."""
    if PICTURE not in (text := "".join(pieces)):
        return pieces
    marks = (
        UNKNOWN if re.search(rf"\d\W*{PICTURE}|{PICTURE}\W*\d", text[max(0, at - 4) : at + 5]) else ""
        for at, character in enumerate(text)
        if character == PICTURE
    )
    return [re.sub(PICTURE, lambda _: next(marks), piece) for piece in pieces]
