"""What may leave a session in a report, an export or a saved notebook.

That is no other column of a quoted row, no local path, no API key and no control character.
"""

import re
from collections.abc import Container, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from searchos_nb.errors import BadInput
from searchos_nb.pages.document import CELL_BREAK
from searchos_nb.settings import Settings, keys
from searchos_nb.state import Finding, Row, State
from searchos_nb.values import show
from searchos_nb.web import read_sources
from searchos_nb.web.source_config import file_name_of

SHARED_FOLDER = "/sources"  # where local files seem to lie in a ZIP

_FILE_URL = re.compile(r"file://[^\s\"'<>]*")
_ENDS_A_CELL = re.compile(r" \| |\n")

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")  # all but tab and line feed
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")  # invisible, and they can make 123 read as 321


class Sharing:
    """Rewrites quotes, addresses and messages so that others may see them.

    The session keeps whole rows and paths, for the user to check. They are cut only on the way out, so sessions of
    earlier releases are cut too.
    """

    def __init__(
        self, state: State, settings: Settings | None = None, own: Mapping[tuple[int, str], str] | None = None
    ) -> None:
        """Share a state. `own` has the text of the cells that the user wrote, by row id and column."""
        self._state = state
        self._settings = settings
        self._own = own or {}
        self._keys: dict[tuple[int, str, int], str] = {}  # by row, page and line
        self._quotes: dict[Finding, str] = {}
        self._addresses: dict[str, str] = {}  # by page

    def shows(self, finding: Finding) -> bool:
        """Whether others may see a finding. A suggestion that was not accepted may be another column's value."""
        return not finding.suggested or self._state.coverage.finding_status(finding) == "active"

    def quote(self, finding: Finding) -> str:
        """Return a finding's quote. A table's row is cut down to the row's key, the cell and its header."""
        if (quote := self._quotes.get(finding)) is None:
            quote = self._quotes[finding] = self._cut_quote(finding)
        return quote

    def _cut_quote(self, finding: Finding) -> str:
        if not _is_table_row(finding):
            return self.text(finding.quote)
        cell = self._cell(finding)
        labelled = f"{finding.label}: {cell}" if finding.label else cell
        row = self._state.coverage.rows[finding.row]
        is_key = finding.column in self._state.plan.table(row.table).key
        return self.text(labelled if is_key else f"{self._key_on_the_page(row, finding)}{CELL_BREAK}{labelled}")

    def raw(self, finding: Finding) -> str:
        """Return the words that a finding's value was read from, without any other cell of their row."""
        return self.text(self._cell(finding) if _spans_cells(finding) else finding.raw)

    def source(self, finding: Finding) -> str:
        """Return the address of the page that a finding quotes, cut as in `address`."""
        if finding.source not in self._addresses:
            self._addresses[finding.source] = self.address(self._state.coverage.sources[finding.source].url)
        return self._addresses[finding.source]

    def address(self, url: str) -> str:
        """Return a web address without its API key, or a local file's name without the path to its source."""
        if url.startswith("file:"):
            return self._names.get(url) or self._name(url)
        return keys.hide_in_url(url, self.secrets)

    def value(self, value: Any) -> Any:
        """Return a found value, cut as in `address` if it is one."""
        is_address = isinstance(value, str) and value.startswith(("file:", "http://", "https://"))
        return self.address(value) if is_address else value

    def cell_text(self, row: Row, column: str) -> str:
        """Return a cell as a report writes it. The user's own wording of it comes first."""
        value = self.value(self._state.coverage.value(row, column))
        if value is None:
            text = self._state.coverage.cell_text(row, column)
        else:
            text = show(value, self._state.plan.columns[column])
        return self._own.get((row.id, column)) or text

    def text(self, text: str) -> str:
        """Return any text without API keys and local paths."""
        text = keys.redact(text, self.secrets)
        if "/" not in text and "\\" not in text:
            return text
        text = _FILE_URL.sub(lambda match: self.address(match[0]), text)
        return self._paths.sub(self._shorten, text)

    @cached_property
    def secrets(self) -> list[str]:
        """The API keys to hide, leaving out any that could be an ordinary word.

        Some are found in URLs, where sessions of earlier releases stored them.
        """
        state = self._state
        urls = [*state.request.options.get("sources", ()), *(s.url for s in state.coverage.sources.values())]
        in_urls = keys.keys_in(" ".join(url for url in urls if "?" in url))
        known = self._settings.secrets() if self._settings else []
        return keys.spellings(filter(keys.looks_random, [*in_urls, *known]))

    def _cell(self, finding: Finding) -> str:
        """The one cell of a quoted row that holds the finding's value."""
        if _spans_cells(finding):  # a model may point at a whole row
            column = self._state.plan.columns.get(finding.column)
            value = (show(finding.value, column) if column else str(finding.value)).casefold()
            return next((cell for cell in _ENDS_A_CELL.split(finding.raw) if cell.casefold() == value), "…")
        before = finding.quote[: finding.offset]
        after = finding.quote[finding.offset + len(finding.raw) :]
        return _ENDS_A_CELL.split(before)[-1] + finding.raw + _ENDS_A_CELL.split(after)[0]

    def _key_on_the_page(self, row: Row, finding: Finding) -> str:
        """The row's key, in the page's own spelling if that is known, so that a wrong match can be seen."""
        coverage = self._state.coverage
        place = (row.id, finding.source, finding.start)
        if place not in self._keys:
            names = (
                name for column in coverage.plan.table(row.table).key for name in coverage.all_findings(row, column)
            )
            here = [self.raw(name) for name in names if (name.source, name.start) == (finding.source, finding.start)]
            self._keys[place] = CELL_BREAK.join(dict.fromkeys(here)) or coverage.row_name(row)
        return self._keys[place]

    @cached_property
    def _roots(self) -> list[Path]:
        """The folders and files that were named as sources, when the session began and now."""
        roots = [Path(far) for far, _ in self._state.request.options.get("paths", ())]
        with suppress(BadInput):  # they may be gone by now
            if self._settings:
                given = read_sources(self._settings)
                roots += [*given.folders, *given.files]
        return list(dict.fromkeys(roots))

    @cached_property
    def _names(self) -> dict[str, str]:
        """For each stored file, a name that no other has."""
        urls: dict[str, str] = {}
        for url in dict.fromkeys(source.url for source in self._state.coverage.sources.values()):
            if url.startswith("file:"):
                urls[unused_name(self._name(url), urls)] = url
        return {url: name for name, url in urls.items()}

    def _name(self, url: str) -> str:
        path = _path_of(url)
        for root in self._roots:
            if path != root and path.is_relative_to(root):
                return self._prefix(root) + path.relative_to(root).as_posix()
        return path.relative_to(SHARED_FOLDER).as_posix() if path.is_relative_to(SHARED_FOLDER) else path.name

    def _prefix(self, root: Path) -> str:
        """What a file's name begins with: its source folder's name if there are several sources, or nothing."""
        return f"{root.name}/" if len({other.name for other in self._roots}) > 1 else ""

    @cached_property
    def _places(self) -> dict[str, tuple[str, str]]:
        """Local paths that messages may name, each with what replaces it before a file's name and alone."""
        places = {Path.home(): ("~/", "~"), Path.cwd(): ("", ".")}
        strays = {_path_of(url).parent for url in self._names}
        places |= {path: ("", path.name) for path in strays if not any(map(path.is_relative_to, self._roots))}
        if self._settings:
            places[self._settings.home] = (f"{self._settings.home.name}/", self._settings.home.name)
        places |= {root: (self._prefix(root), root.name) for root in self._roots}
        return {str(path): names for path, names in places.items() if path.name}

    @cached_property
    def _paths(self) -> re.Pattern[str]:
        longest_first = "|".join(map(re.escape, sorted(self._places, key=len, reverse=True)))
        return re.compile(rf"(?<![\w/.])({longest_first or '(?!)'})(?![\w-])([/\\])?")

    def _shorten(self, path: re.Match[str]) -> str:
        inside, itself = self._places[path[1]]
        return inside if path[2] else itself


def unused_name(name: str, taken: Container[str]) -> str:
    """Return the name, or the first of "name (2)", "name (3)" and so on that is not taken."""
    choice = name
    number = 1
    while choice in taken:
        number += 1
        choice = f"{name} ({number})"
    return choice


def _is_table_row(finding: Finding) -> bool:
    return CELL_BREAK in finding.quote and (finding.quote != finding.raw or _spans_cells(finding))


def _spans_cells(finding: Finding) -> bool:
    return finding.method in ("inferred", "computed") and CELL_BREAK in finding.raw


def _path_of(url: str) -> Path:
    return Path(file_name_of(url))


def printable(text: str) -> str:
    """Return a text with no control character but tab and line feed.

    A terminal would obey such characters, and XML and Excel refuse them.
    """
    if text.isprintable():
        return text
    return mark_controls(_REORDERING.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))


def mark_controls(text: str) -> str:
    """Replace each control character with U+FFFD. The length stays, and so do offsets into the text."""
    return _REORDERING.sub("\ufffd", _CONTROLS.sub("\ufffd", text))
