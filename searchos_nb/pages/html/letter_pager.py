"""Follows an A–Z pager, which splits a list over one page for each letter or range of letters.

Links named "A", "B" and "C" may as well lead to a contest's groups or a site's index. So they count as a pager only if
the names that the page lists start with one of those letters.
"""

import re
import unicodedata
from itertools import islice
from typing import NamedTuple
from urllib.parse import urldefrag, urlsplit

from lxml.etree import _Element as Element

from searchos_nb.pages.document import Document
from searchos_nb.pages.html.links import site_of
from searchos_nb.pages.html.paging import LETTERS, PageControl, is_current, is_disabled

_LABEL = re.compile(rf"(?<!\w){LETTERS.pattern}(?!\w)")
_INITIAL = re.compile(r"(?<!\w)([^\W\d_])(?=[^\W\d_])")
_MIN_SHARE = 0.7  # of the names that must start with the page's letter
_MIN_NAMES = 3  # fewer could do so by chance, where a short pager does not show which page is open
_ALPHABET = 20  # labels
_SAMPLE = 200  # names of each column


class _Letters(NamedTuple):
    """The letters that one page of the list holds. They are the same for a single letter."""

    first: str
    last: str

    def __str__(self) -> str:
        return self.first if self.first == self.last else f"{self.first}–{self.last}"


def letter_paging(document: Document, controls: list[PageControl]) -> tuple[str | None, list[str]]:
    """The address of the next letter's page, if any, and sentences on the letters that following it would miss."""
    url = urldefrag(document.url).url
    links = _letter_links(controls, url)
    labels = _pager_labels(links) if links else []
    if not labels or not (current := _current_letters(document, labels, links, url)):
        return None, []
    place = labels.index(current)
    earlier = [label for label in labels[:place] if label in links]
    later = [label for label in labels[place + 1 :] if label in links]
    missed = [f'The list is split by letter, and what comes before "{current}" is on other pages.'] if earlier else []
    if scripted := next((label for label in later if not links[label].url), None):
        missed.append(f'The page\'s list goes on behind "{scripted}", which only a script can follow.')
    return next(filter(None, (links[label].url for label in later)), None), missed


def _letter_links(controls: list[PageControl], url: str) -> dict[_Letters, PageControl]:
    """The controls that are named by letters and that load another part of the site, by address or by script."""
    links: dict[_Letters, PageControl] = {}
    for control in controls:
        if not (name := LETTERS.fullmatch(control.name)) or name[1].upper() == name[1].lower():
            continue
        element = control.element
        href = control.element.get("href")
        if any(map(is_disabled, (element, *islice(element.iterancestors(), 1)))):
            continue
        if control.url:
            is_jump = control.url == url and "#" in (href or "")
            is_pager = site_of(control.url) == site_of(url) and not is_jump
        else:
            is_pager = element.tag != "a" or href == "#" or (href or "").startswith("javascript:")
        if is_pager:
            links.setdefault(_letters(name), control)
    return links


def _pager_labels(links: dict[_Letters, PageControl]) -> list[_Letters]:
    """The pager's labels in their order. They include those with no link, as the open page's often is."""
    middle = list(links.values())[len(links) // 2].element
    for outer in islice(middle.iterancestors(), 4):
        if len(labels := _labels_in(outer)) > 1:
            is_long = len(labels) > 2 or _has_ranges(labels)
            return labels if is_long and labels == sorted(labels) and links.keys() <= set(labels) else []
    return []


def _has_ranges(labels: list[_Letters]) -> bool:
    return any(first != last for first, last in labels)


def _labels_in(element: Element) -> list[_Letters]:
    text = " | ".join(islice(element.itertext(), 500))
    return list(dict.fromkeys(map(_letters, _LABEL.finditer(text))))


def _current_letters(
    document: Document, labels: list[_Letters], links: dict[_Letters, PageControl], url: str
) -> _Letters | None:
    """The pager's label for the page that is open: the one with which its names start."""
    marked = [label for label, control in links.items() if _is_open(control, url)]
    if len(labels) >= _ALPHABET and len(marked) == 1 and links[marked[0]].url == url:
        return marked[0]  # a whole alphabet that links to this very page needs no more proof
    candidates = marked or [label for label in labels if label not in links]  # the open page's label may be no link
    enough = 1 if len(candidates) == 1 or len(labels) >= _ALPHABET or _has_ranges(labels) else _MIN_NAMES
    first = links.get(labels[0])
    if not marked and first and (not first.url or _is_under(first.url, url)):
        candidates.append(labels[0])  # a list's own address shows its first letter
    columns = [names for names in _name_columns(document) if len(names) >= enough]
    # A person may be listed under the last name, so any word's initial will do if the first words' do not.
    for words in (1, 4):
        for names in columns:
            initials = [[_base_letter(one) for one in _INITIAL.findall(name)[:words]] for name in names]
            for label in candidates:
                fitting = sum(any(label.first <= one <= label.last for one in found) for found in initials)
                if fitting >= _MIN_SHARE * len(names):
                    return label
    return None


def _is_under(target: str, url: str) -> bool:
    """Whether an address only adds to a page's, as "/lakes/a.html" and "/lakes?letter=a" do to "/lakes"."""
    return urlsplit(target).path.startswith(re.sub(r"(index)?\.\w+$", "", urlsplit(url).path))


def _is_open(control: PageControl, url: str) -> bool:
    parent = control.element.getparent()
    return control.url == url or is_current(parent if parent is not None and len(parent) == 1 else control.element)


def _name_columns(document: Document) -> list[list[str]]:
    """The texts that may name the page's items: the first columns of its main list, or else its list items."""
    end = document.data_start or len(document.text)
    tables = [table for table in document.tables if table.span.start < end]
    if main := max(tables, key=lambda table: table.span.length, default=None):
        alike = [table for table in tables if table.headers == main.headers]  # each letter may have its own table
        columns = [[text for table in alike for text in table.column(n)] for n in range(min(3, len(main.headers)))]
    else:
        columns = [[part.text for part in document.passages if part.kind == "item" and len(part.text) > 3]]
    samples = (texts[:: len(texts) // _SAMPLE + 1] for texts in columns)
    return [texts for texts in samples if 2 * len(set(texts)) > len(texts)]


def _letters(label: re.Match[str]) -> _Letters:
    return _Letters(_base_letter(label[1]), _base_letter(label[2] or label[1]))


def _base_letter(letter: str) -> str:
    """The capital without its accent, under which a word is listed."""
    return unicodedata.normalize("NFD", letter.upper())[0]
