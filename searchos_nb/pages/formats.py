"""Works out the format of a page or a file, and hands it to that format's reader."""

import codecs
import email
import gzip
import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Literal
from urllib.parse import unquote

from lxml import etree

from searchos_nb.collector import collector_paused
from searchos_nb.errors import BadInput, UnreadablePage
from searchos_nb.pages import limits
from searchos_nb.pages.compose import compose
from searchos_nb.pages.document import Document
from searchos_nb.pages.html import read_html
from searchos_nb.pages.json_xml import read_json, read_xml
from searchos_nb.pages.nodes import one_line
from searchos_nb.pages.office import DAMAGED_FILE, read_docx, read_pptx
from searchos_nb.pages.plain import decode, markdown_to_html, read_text
from searchos_nb.pages.record_tables import with_keyed_records, with_typed_records
from searchos_nb.pages.sheets import Sheet
from searchos_nb.pages.sheets.reading import (
    NamedTables,
    tables_of_text,
    tables_of_workbook,
    to_tree,
    with_continuations,
)
from searchos_nb.pages.sheets.workbook import read_xls
from searchos_nb.pages.sheets.xml_workbooks import EXCEL_2003, read_excel_2003, read_ods
from searchos_nb.values import identity

Format = Literal[
    "html", "pdf", "image", "csv", "xlsx", "xls", "excel xml", "ods", "docx", "pptx", "json", "jsonl", "xml",
    "markdown", "mhtml", "text",
]  # fmt: skip


_NAMES: dict[Format, tuple[str, str]] = {  # file endings, and the ends of media types
    "html": (".html .htm .xhtml", "/html /xhtml+xml"),
    "pdf": (".pdf", "/pdf"),
    "image": (".png .jpg .jpeg .tif .tiff", ""),
    "csv": (".csv .tsv", "/csv /tab-separated-values"),
    "xlsx": (".xlsx .xlsm", "spreadsheetml.sheet"),
    "xls": (".xls", "/vnd.ms-excel"),
    "ods": (".ods", "opendocument.spreadsheet"),
    "docx": (".docx", "wordprocessingml.document"),
    "pptx": (".pptx", "presentationml.presentation"),
    "jsonl": (".jsonl .ndjson", "ndjson /jsonl"),
    "json": (".json", "/json +json"),
    "xml": (".xml .atom .rss", "/xml +xml"),
    "markdown": (".md .markdown", "markdown"),
    "text": (".txt .text .rst", ""),
}


def _read_xlsx(body: bytes, as_source: bool) -> Iterator[tuple[str, list[list[str]]]]:
    from searchos_nb.pages.sheets.xlsx import read_xlsx  # openpyxl is slow to import

    return read_xlsx(body, as_source)


_WORKBOOKS = {"xlsx": _read_xlsx, "xls": read_xls, "excel xml": read_excel_2003, "ods": read_ods}
_FOLDERS: dict[str, Format] = {"xl": "xlsx", "word": "docx", "ppt": "pptx"}  # of the archives that Office writes
_BY_SUFFIX = {suffix: name for name, (suffixes, _) in _NAMES.items() for suffix in suffixes.split()}
SUFFIXES = frozenset(_BY_SUFFIX)

_GZIP = b"\x1f\x8b"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_IMAGES = (b"\x89PNG\r\n", b"\xff\xd8\xff", b"II*\x00", b"MM\x00*")
_MARKUP = re.compile(rb"<(table|div|meta|style)[\s>]", re.IGNORECASE)
_SEPARATED = re.compile(rb"([^\n\x01-\x08]*[,;\t][^\n\x01-\x08,;\t]*\n){2}")
_WEB_ARCHIVE = re.compile(rb"([\w-]+:.*\n)*?MIME-Version:.*\n(.+\n)*?Content-Type: multipart/related", re.IGNORECASE)
_HTML = re.compile(rb"\s*(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<(!doctype html|html|head|body)[\s>]", re.IGNORECASE)


def parse(body: bytes, url: str, content_type: str = "") -> Document:
    """Read a page or a file. Raises UnreadablePage, which names the cause."""
    name = one_line(unquote(re.split(r"[?#]", url)[0].rstrip("/").rpartition("/")[2]))
    with _naming_source_in_errors(url), collector_paused():
        limits.check(len(body), limits.MAX_BYTES, "bytes")
        if body.startswith(_GZIP):
            body = _gunzip(body)
            name = name.removesuffix(".gz")
        if not body or body.isspace():
            raise UnreadablePage("it is empty", "bad_reply")
        document = _read(_tell_format(body, name, content_type), body, url, content_type)
    return document if document.title else replace(document, title=name)


def read_sheet(path: str | Path, having: Sequence[str] = ()) -> Sheet:
    """Read a CSV file's or a workbook's table as text. Raises BadInput.

    That is the first table that has all the headers in `having`, or else the first of all.
    """
    path = Path(path).expanduser()
    try:
        with _naming_source_in_errors(str(path)), collector_paused():
            limits.check(path.stat().st_size, limits.MAX_BYTES, "bytes")
            body = path.read_bytes()
            kind = _tell_format(body, path.name, "")
            if kind not in ("csv", "text", *_WORKBOOKS):
                raise UnreadablePage(f"it is {kind.upper()}, not a sheet; save it as CSV or XLSX")
            if not (sheets := list(with_continuations(_read_sheets(kind, body, "", as_source=False)))):
                raise UnreadablePage("it is empty")
            wanted = set(map(identity, having))
            return next((sheet for sheet in sheets if wanted <= set(map(identity, sheet.headers))), sheets[0])
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error
    except UnreadablePage as error:
        raise BadInput(str(error)) from error


@contextmanager
def _naming_source_in_errors(source: str) -> Iterator[None]:
    """Put "Cannot read SOURCE:" before a reader's error, which gives only the cause."""
    try:
        yield
    except UnreadablePage as error:
        raise UnreadablePage(f"Cannot read {source}: {error}.", error.fault) from error
    except RecursionError as error:
        raise UnreadablePage(f"Cannot read {source}: its parts are nested too deeply.", "too_large") from error


@contextmanager
def _catching_damage() -> Iterator[None]:
    """Report a damaged Office file as such. The libraries have no error of their own for it, and raise many."""
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, SyntaxError, LookupError, ValueError, TypeError,
            AttributeError, NotImplementedError, ArithmeticError, AssertionError, struct.error) as error:  # fmt: skip
        raise UnreadablePage(DAMAGED_FILE, "bad_reply") from error


def _gunzip(body: bytes) -> bytes:
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limits.MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UnreadablePage("it is a damaged or incomplete gzip file", "bad_reply") from error
    limits.check(len(unpacked), limits.MAX_BYTES, "bytes once unpacked")
    return unpacked


def _tell_format(body: bytes, name: str, content_type: str) -> Format:
    """Work out a body's format. Its content decides where it can, since media types and names are often wrong."""
    head = body[:1024].removeprefix(codecs.BOM_UTF8)
    media = content_type.partition(";")[0].strip().lower()
    by_type = next((kind for kind, (_, ends) in _NAMES.items() if media.endswith(tuple(ends.split()))), None)
    stated = by_type or _BY_SUFFIX.get(PurePosixPath(name).suffix.lower())
    if head.lstrip().startswith(b"%PDF-") or (stated == "pdf" and b"%PDF-" in head):
        return "pdf"
    if head.startswith(b"PK\x03\x04"):
        return _office_format(body)
    if head.startswith(_OLD_OFFICE):
        return "xls"
    if head.startswith(_IMAGES):
        return "image"
    if b"<Workbook" in head.replace(b"<ss:", b"<") and EXCEL_2003.encode() in head and not _HTML.match(head):
        return "excel xml"
    if _HTML.match(head):
        return "html"
    if _WEB_ARCHIVE.match(head):
        return "mhtml"
    if stated in ("xls", "xlsx", "csv"):  # many a site exports a web page or separated text under such a name
        start = head.replace(b"\x00", b"").lstrip(b"\xff\xfe \t\r\n")
        if start.startswith(b"<") and (stated == "xls" or _MARKUP.match(start)):
            return "html"
        if stated != "xlsx" or _SEPARATED.match(start):
            return "csv"
    if stated in ("pdf", "image", "xlsx", "ods", "docx", "pptx"):
        raise UnreadablePage(f"it is named as {stated.upper()} but its content is not", "bad_reply")
    if stated:
        return stated
    if head.lstrip().startswith((b"<?xml", b"<rss", b"<feed")):
        return "xml"
    if head.lstrip().startswith(b"<") and media != "text/plain":
        return "html"
    return "json" if re.match(rb'\s*(\[\s*)?\{\s*"', head) else "text"


def _office_format(body: bytes) -> Format:
    """Work out which kind of Office file a ZIP archive is."""
    with _catching_damage(), zipfile.ZipFile(io.BytesIO(body)) as archive:
        limits.check(sum(entry.file_size for entry in archive.infolist()), limits.MAX_BYTES, "bytes once unpacked")
        folders = {name.partition("/")[0] for name in archive.namelist()}
        if "mimetype" in folders and b"opendocument.spreadsheet" in archive.read("mimetype"):
            return "ods"
    if not (kinds := [kind for folder, kind in _FOLDERS.items() if folder in folders]):
        raise UnreadablePage("it is an archive, and none of XLSX, ODS, DOCX and PPTX", "bad_reply")
    return kinds[0]


def _read(kind: Format, body: bytes, url: str, content_type: str) -> Document:
    match kind:
        case "html":
            return read_html(_decode(body, content_type), url)
        case "mhtml":
            return read_html(_archived_pages(body), url)
        case "markdown":
            source = _decode(body, content_type)
            return with_typed_records(read_html(markdown_to_html(source), url), source)
        case "pdf" | "image":
            from searchos_nb.pages.pdf import read_image, read_pdf

            tree = read_pdf(body) if kind == "pdf" else read_image(body)
        case "docx" | "pptx":
            with _catching_damage():
                tree = read_docx(body) if kind == "docx" else read_pptx(body)
        case "csv" | "xlsx" | "xls" | "excel xml" | "ods":
            tree = to_tree(_read_sheets(kind, body, content_type, as_source=True))
            return replace(compose(tree, url), title="")  # the file's name says more than "Sheet1"
        case "json" | "jsonl":
            tree = read_json(_decode(body, content_type), by_line=kind == "jsonl")
            nodes = list(tree.nodes)  # composing empties the tree
            return with_keyed_records(compose(tree, url), nodes)
        case "xml":
            try:
                tree = read_xml(body)
            except etree.XMLSyntaxError as error:
                raise UnreadablePage(f"it is not well-formed XML ({error.msg})", "bad_reply") from error
        case "text":
            source = _decode(body, content_type)
            return with_typed_records(compose(read_text(source), url), source)
    return compose(tree, url)


def _archived_pages(body: bytes) -> str:
    """The markup in a web archive, as a browser saves a page and Excel a workbook."""
    parts = [part for part in email.message_from_bytes(body).walk() if part.get_content_type() == "text/html"]
    contents = ((part.get_payload(decode=True), str(part["Content-Type"])) for part in parts)
    if not (texts := [decode(content, kind) for content, kind in contents if isinstance(content, bytes)]):
        raise UnreadablePage("it is a web archive with no page in it", "bad_reply")
    return "".join(texts)


def _read_sheets(kind: Format, body: bytes, content_type: str, as_source: bool) -> list[NamedTables]:
    if kind not in _WORKBOOKS:
        return tables_of_text(_decode(body, content_type), as_source)
    with _catching_damage():
        sheets = list(_WORKBOOKS[kind](body, as_source))
    return tables_of_workbook(sheets, as_source)


def _decode(body: bytes, content_type: str) -> str:
    """Decode a body that should be text. Raises UnreadablePage if it is binary."""
    text = decode(body, content_type)
    if 50 * len(re.findall("[\x00-\x08]", text[:2000])) > len(text[:2000]):
        raise UnreadablePage("it is not text, nor in a format that can be read", "bad_reply")
    return text
