"""The tables that an export is made from, and the conversion of their cells to plain values."""

import datetime
import math
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from searchos_nb.report.citations import at_page
from searchos_nb.report.sharing import Sharing, printable, unused_name
from searchos_nb.state import Finding, State


class OriginalCell(NamedTuple):
    """A cell of the user's own sheet, as it went in."""

    text: str  # for CSV
    value: Any  # for XLSX
    number_format: str = ""


class ExportTables(NamedTuple):
    """A session's table at one moment, with the findings behind each cell."""

    state: State
    table: pd.DataFrame  # as the user has it, so it may hold columns and duplicates that the state does not
    findings: Mapping[Hashable, Sequence[Sequence[Finding]]]  # by column name: those that each row's value rests on
    evidence: Callable[[], pd.DataFrame]  # it is slow to make, and only some formats hold it
    unsought: Mapping[Hashable, Collection[int]]  # by column name: the places of blanks that may yet have a value
    originals: Mapping[tuple[int, int], OriginalCell] = {}  # by the positions of their row and column in `table`

    def shared(self, sharing: Sharing) -> "ExportTables":
        """Return a copy whose quotes, addresses and found values are cut to what others may see."""
        table = self.table.copy()
        for place, name in enumerate(table.columns):
            shown = self.findings.get(name, ())
            if any(sharing.value(finding.value) != finding.value for grounds in shown for finding in grounds):
                cells = zip(table.iloc[:, place], shown, strict=True)
                table.isetitem(place, pd.array([sharing.value(v) if f else v for v, f in cells], dtype=object))
        return self._replace(table=table, evidence=partial(self._shared_evidence, sharing))

    def _shared_evidence(self, sharing: Sharing) -> pd.DataFrame:
        evidence = self.evidence()
        every = [self.state.coverage.findings[number] for number in evidence["finding"].tolist()]
        is_shown = list(map(sharing.shows, every))
        evidence = evidence.loc[is_shown].reset_index(drop=True)
        findings = list(compress(every, is_shown))
        return evidence.assign(
            value=pd.Series(map(sharing.value, evidence["value"].tolist()), dtype=object),
            raw=list(map(sharing.raw, findings)),
            quote=list(map(sharing.quote, findings)),
            url=converted_cells(evidence["url"], sharing.address),
            title=converted_cells(evidence["title"], sharing.text),
            reason=converted_cells(evidence["reason"], sharing.text),
            other_quotes=[other_quotes(self.state, finding, sharing) for finding in findings],
        )

    def cited_table(self, sharing: Sharing) -> pd.DataFrame:
        """Return the table, followed by a source column and a quote column for each column that has any."""
        extra: dict[str, list[str | None]] = {}
        for name, findings in self.findings.items():
            if any(findings):
                sources = ([at_page(sharing.source(f), f.page) for f in own] for own in findings)
                extra[f"{name} [source]"] = list(map(_joined, sources))
                extra[f"{name} [quote]"] = [_joined(map(sharing.quote, own)) for own in findings]
        table = self.table.reset_index(drop=True)
        return with_unique_names(pd.concat([table, pd.DataFrame(extra, index=table.index, dtype="string")], axis=1))


def other_quotes(state: State, finding: Finding, sharing: Sharing | None = None) -> str:
    """Write the further quotes that a finding rests on, one to a line, each with its address."""
    lines = []
    for other in finding.supporting_findings if finding.other_quotes else ():
        quote = other.quote
        url = state.coverage.sources[other.source].url
        quote, url = (sharing.quote(other), sharing.address(url)) if sharing else (quote, url)
        lines.append(f"“{' '.join(quote.split())}” ({at_page(url, other.page)})")
    return "\n".join(lines)


def _joined(texts: Iterable[str]) -> str | None:
    """Put distinct texts on lines of their own. A computed cell has a source and a quote for each input."""
    return "\n".join(dict.fromkeys(texts)) or None


def with_unique_names(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a frame whose columns are named by text, with no name twice, as files need them."""
    names: list[str] = []
    for label in frame.columns:
        names.append(unused_name(printable(str(label)), names))
    return frame.set_axis(names, axis=1)


def plain(value: Any) -> Any:
    """Convert a cell to Python's own types, with no control character.

    A gap becomes None, and a date without a day becomes text.
    """
    if isinstance(value, str):
        return printable(value)
    if value is None or type(value) in (int, bool):
        return value
    if type(value) is float:
        return None if math.isnan(value) else value
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {printable(str(name)): plain(inner) for name, inner in value.items()}
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    if isinstance(value, pd.Timestamp):
        if not datetime.MINYEAR <= value.year <= datetime.MAXYEAR:
            return str(value)
        return value.date() if value.tz is None and value == value.normalize() else value.to_pydatetime(warn=False)
    if isinstance(value, np.generic) and not isinstance(value, np.datetime64 | np.timedelta64):
        value = value.item()
    is_kept = isinstance(value, int | float | bytes | Decimal | datetime.date | datetime.time)
    return value if is_kept else printable(str(value))


def flat(value: Any) -> Any:
    """Convert a cell as `plain` does, and join a list into one text."""
    value = plain(value)
    return "; ".join(map(str, value)) if isinstance(value, list) else value


def converted_rows(frame: pd.DataFrame, convert: Callable[[Any], Any]) -> Iterator[tuple[Any, ...]]:
    """Yield each row of a frame, with `convert` applied to its cells."""
    return zip(*(converted_cells(column, convert) for _, column in frame.items()), strict=True)


def converted_cells(column: "pd.Series[Any]", convert: Callable[[Any], Any]) -> list[Any]:
    """Apply `convert` to a column's cells. A text, a time or a whole number that stands often is converted once."""
    if not (isinstance(column.dtype, pd.StringDtype) or column.dtype.kind in "Mib"):
        return [convert(value) for value in column]
    places, distinct = column.factorize(use_na_sentinel=False)
    results = [convert(value) for value in distinct.tolist()]
    return [results[place] for place in places.tolist()]
