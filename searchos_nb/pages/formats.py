"""Tells a body's format, and hands it to its reader."""

import codecs
import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Literal
from urllib.parse import unquote

from lxml import etree
from w3lib.encoding import html_to_unicode, http_content_type_encoding

from searchos_nb.errors import BadInput, UnreadablePage
from searchos_nb.pages import delimited, limits, records, sheets
from searchos_nb.pages.compose import compose
from searchos_nb.pages.document import Document
from searchos_nb.pages.nodes import Tree, blocks, one_line
from searchos_nb.pages.plain import markdown_to_html, read_text, read_xml
from searchos_nb.pages.sheets import Sheet
from searchos_nb.pages.webpage import read_html
from searchos_nb.pages.word import read_docx
from searchos_nb.pages.workbook import read_workbook
from searchos_nb.values import identity

Format = Literal["html", "pdf", "csv", "xlsx", "docx", "json", "jsonl", "xml", "markdown", "text"]

_NAMES: dict[Format, tuple[str, str]] = {  # file endings, and the ends of media types
    "html": (".html .htm .xhtml", "/html /xhtml+xml"),
    "pdf": (".pdf", "/pdf"),
    "csv": (".csv .tsv", "/csv /tab-separated-values"),
    "xlsx": (".xlsx .xlsm", "spreadsheetml.sheet"),
    "docx": (".docx", "wordprocessingml.document"),
    "jsonl": (".jsonl .ndjson", "ndjson /jsonl"),
    "json": (".json", "/json +json"),
    "xml": (".xml .atom .rss", "/xml +xml"),
    "markdown": (".md .markdown", "markdown"),
    "text": (".txt .text .rst", ""),
}
_BY_SUFFIX = {suffix: name for name, (suffixes, _) in _NAMES.items() for suffix in suffixes.split()}
SUFFIXES = frozenset(_BY_SUFFIX)

_GZIP = b"\x1f\x8b"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_HTML = re.compile(rb"\s*(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<(!doctype html|html|head|body)[\s>]", re.IGNORECASE)


def parse(body: bytes, url: str, content_type: str = "") -> Document:
    """Read a page or a file. Raises UnreadablePage, which names the cause."""
    name = one_line(unquote(re.split(r"[?#]", url)[0].rstrip("/").rpartition("/")[2]))
    with _naming(url):
        limits.check(len(body), limits.MAX_BYTES, "bytes")
        if body.startswith(_GZIP):
            body, name = _gunzip(body), name.removesuffix(".gz")
        if not body.strip():
            raise UnreadablePage("it is empty", "bad_reply")
        document = _read(_tell_format(body, name, content_type), body, url, content_type)
    return document if document.title else replace(document, title=name)


def read_sheet(path: str | Path, having: Sequence[str] = ()) -> Sheet:
    """A CSV, TSV or XLSX file's first table with these headers, else its first, as text. Raises BadInput."""
    path = Path(path).expanduser()
    try:
        with _naming(str(path)):
            limits.check(path.stat().st_size, limits.MAX_BYTES, "bytes")
            body = path.read_bytes()
            kind = _tell_format(body, path.name, "")
            if kind not in ("csv", "xlsx", "text"):
                raise UnreadablePage(f"it is {kind.upper()}, not a sheet; save it as CSV or XLSX")
            if not (sheets := [sheet for _, sheet in _read_sheets(kind, body, "")]):
                raise UnreadablePage("it is empty")
            wanted = set(map(identity, having))
            return next((sheet for sheet in sheets if wanted <= set(map(identity, sheet.headers))), sheets[0])
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error
    except UnreadablePage as error:
        raise BadInput(str(error)) from error


@contextmanager
def _naming(source: str) -> Iterator[None]:
    """Readers give only the cause."""
    try:
        yield
    except UnreadablePage as error:
        raise UnreadablePage(f"Cannot read {source}: {error}.", error.fault) from error
    except RecursionError as error:
        raise UnreadablePage(f"Cannot read {source}: its parts are nested too deeply.", "too_large") from error


@contextmanager
def _unpacking() -> Iterator[None]:
    """The Office libraries have no error of their own for a damaged file."""
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, SyntaxError, LookupError, ValueError, TypeError,
            AttributeError, NotImplementedError) as error:  # fmt: skip
        raise UnreadablePage("it is a damaged or incomplete Office file", "bad_reply") from error


def _gunzip(body: bytes) -> bytes:
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limits.MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UnreadablePage("it is a damaged or incomplete gzip file", "bad_reply") from error
    limits.check(len(unpacked), limits.MAX_BYTES, "bytes once unpacked")
    return unpacked


def _tell_format(body: bytes, name: str, content_type: str) -> Format:
    """The content decides where it can, since servers and file names are often wrong."""
    head = body[:1024].removeprefix(codecs.BOM_UTF8)
    media = content_type.partition(";")[0].strip().lower()
    by_type = next((kind for kind, (_, ends) in _NAMES.items() if media.endswith(tuple(ends.split()))), None)
    stated = by_type or _BY_SUFFIX.get(PurePosixPath(name).suffix.lower())
    if head.lstrip().startswith(b"%PDF-") or (stated == "pdf" and b"%PDF-" in head):
        return "pdf"
    if head.startswith(b"PK\x03\x04"):
        return _office_format(body)
    if head.startswith(_OLD_OFFICE):
        raise UnreadablePage("it is an old or password-protected Office file; save it as XLSX or DOCX", "bad_reply")
    if _HTML.match(head):
        return "html"
    if stated in ("pdf", "xlsx", "docx"):
        raise UnreadablePage(f"it is named as {stated.upper()} but its content is not", "bad_reply")
    if stated:
        return stated
    if head.lstrip().startswith((b"<?xml", b"<rss", b"<feed")):
        return "xml"
    if head.lstrip().startswith(b"<") and media != "text/plain":
        return "html"
    return "json" if re.match(rb'\s*(\[\s*)?\{\s*"', head) else "text"


def _office_format(body: bytes) -> Format:
    with _unpacking(), zipfile.ZipFile(io.BytesIO(body)) as archive:
        limits.check(sum(entry.file_size for entry in archive.infolist()), limits.MAX_BYTES, "bytes once unpacked")
        folders = {name.partition("/")[0] for name in archive.namelist()}
    if not folders & {"xl", "word"}:
        raise UnreadablePage("it is an archive, and neither XLSX nor DOCX", "bad_reply")
    return "xlsx" if "xl" in folders else "docx"


def _read(kind: Format, body: bytes, url: str, content_type: str) -> Document:
    match kind:
        case "html":
            return read_html(_refuse_binary(html_to_unicode(content_type, body)[1]), url)
        case "markdown":
            return read_html(markdown_to_html(_decode(body, content_type)), url)
        case "pdf":
            from searchos_nb.pages.pdf import read_pdf

            tree = read_pdf(body)
        case "docx":
            with _unpacking():
                tree = read_docx(body)
        case "csv" | "xlsx":
            tree = Tree([])
            for name, sheet in _read_sheets(kind, body, content_type):
                tree.nodes += [*blocks(name, "heading", 1), *sheets.to_nodes(sheet)]
                tree.decimal = sheet.decimal
            return replace(compose(tree, url), title="")  # the file's name says more than "Sheet1"
        case "json" | "jsonl":
            tree = _read_json(_decode(body, content_type), by_line=kind == "jsonl")
        case "xml":
            try:
                tree = read_xml(body)
            except etree.XMLSyntaxError as error:
                raise UnreadablePage(f"it is not well-formed XML ({error.msg})", "bad_reply") from error
        case "text":
            tree = read_text(_decode(body, content_type))
    return compose(tree, url)


def _read_sheets(kind: Format, body: bytes, content_type: str) -> Iterator[tuple[str, Sheet]]:
    if kind == "xlsx":
        with _unpacking():
            found = list(read_workbook(body))
    else:
        found = [("", delimited.split(_decode(body, content_type)))]
    for name, rows in found:
        if sheet := sheets.find_table(rows, is_delimited=kind != "xlsx"):
            yield name, replace(sheet, decimal=delimited.decimal_mark(rows, "." if kind == "xlsx" else None))


def _read_json(text: str, by_line: bool) -> Tree:
    values: list[records.Value] = []
    for number, part in enumerate(text.split("\n") if by_line else [text]):
        try:
            values.append(records.load(part) if part.strip() else None)
        except json.JSONDecodeError as error:
            cause = f"it is not valid JSON ({error.msg} in line {number + error.lineno})"
            raise UnreadablePage(cause, "bad_reply") from error
    return Tree(records.to_nodes(values if by_line else values[0]), decimal=".")


def _decode(body: bytes, content_type: str) -> str:
    import chardet

    encoding = http_content_type_encoding(content_type) or chardet.detect(body, max_bytes=len(body) + 1)["encoding"]
    return _refuse_binary(body.decode(encoding, "replace").removeprefix("\ufeff") if encoding else "\x00")


def _refuse_binary(text: str) -> str:
    if 50 * len(re.findall("[\x00-\x08]", text[:2000])) > len(text[:2000]):
        raise UnreadablePage("it is not text, nor in a format that can be read", "bad_reply")
    return text
