"""Keeping the telephone number and addresses in a site's header or footer from passing for a row's own."""

import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from searchos_nb.extract.entities import match_names, mentions, name_key
from searchos_nb.pages import Document, Span
from searchos_nb.text.patterns import EMAIL

_CONTACT_WORD = r"\b(?:e-?mail|(?:tele)?phone|tel|mobile|fax|address|contact)\b"
_PHONE = r"(?<![\w.,])(?:[+(0]|\d{3}[-. ](?=\d{3}[-. ]\d{4}))(?:[ ()./-]{0,2}\d){7,}"
_DATE = r"\d\d[./-]\d\d[./-]\d{4}\b"
_CONTACT = re.compile(rf"{_CONTACT_WORD}|{EMAIL.pattern}|(?!{_DATE}){_PHONE}", re.IGNORECASE)
_COPYRIGHT = re.compile(r"(?:©|\(c\)|copyright).{1,120}", re.IGNORECASE)
_HOME_PATH = re.compile(r"(?:/[a-z]{2})?/?(?:index\.\w+)?")  # perhaps in one of the site's languages


def without_site_contacts(page: Document, names: Sequence[str]) -> Document:
    """The page without the fields and passages that say how to reach its site, unless that is the named entity's.

    Its text stays whole, so every span still holds.
    """
    margins = [span for span in page.margins if not any(mentions(page.text_at(span), name) for name in names)]
    if not margins or any(_owns_site(name, page) for name in names):
        return page

    def is_sites(span: Span) -> bool:
        return any(margin.has(span.start) for margin in margins) and bool(_CONTACT.search(page.text_at(span)))

    return replace(
        page,
        fields=tuple(field for field in page.fields if not is_sites(field.span)),
        passages=tuple(passage for passage in page.passages if not is_sites(passage.span)),
    )


def _owns_site(name: str, page: Document) -> bool:
    """Whether an entity's page is a site's home page, or the site's host, name or copyright line names the entity."""
    address = urlsplit(page.url)
    if address.hostname and _HOME_PATH.fullmatch(address.path) and not address.query:
        return True
    if name_key(name).replace(" ", "") in (address.hostname or "").replace("-", "").split("."):
        return True
    if any(match_names(name, field.value.text) == "same" for field in page.fields if field.label == "og:site_name"):
        return True
    notices = (notice for span in page.margins for notice in _COPYRIGHT.findall(page.text, *span))
    return any(mentions(notice, name, "copyright") for notice in notices)
